"""Acts for expected reward, by what an `Anticipator` has learned."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping

from anticip_ros.checks import checked_count, checked_names, checked_number
from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.results import Rule
from anticip_ros.decision import choices
from anticip_ros.decision.assessment import SERIOUS, Assessment
from anticip_ros.decision.choices import Choice
from anticip_ros.decision.drives import DRIVES, control_of, learned_empowerment
from anticip_ros.decision.empowerment import free_energy_policy
from anticip_ros.decision.exploration import ANY_TIME, Appetite, Explorer
from anticip_ros.decision.planner import Planner
from anticip_ros.decision.reasons import Decision
from anticip_ros.errors import InputError, not_found

__all__ = ["Agent", "Decision"]

NEW_EVENT = 4
"""An event is good news for so many occurrences."""
LARGEST_REWARD = 1e12


class Agent:
    """Learns which action, in which situation, brings a reward or averts a punishment.

    An action is an event like any other, so its cost is its entry in `rewards`. `explore` is a
    flag, or the actions that may be tried. `durations` are the seconds for which an action
    occupies the robot. `drives` weighs "empowerment" and "predictive_information", per bit.

    >>> agent = Agent(["press", "pull"], rewards={"food": 1.0, "press": -0.05, "pull": -0.05})
    >>> for trial in range(30):
    ...     start = 30.0 * trial + trial**2 % 11
    ...     _ = agent.observe("light", start)
    ...     decision = agent.decide(start + 0.2)
    ...     if decision and decision.action == "press":
    ...         _ = agent.observe("food", start + 2.2)
    >>> decision.action
    'press'
    """

    def __init__(
        self,
        actions: Iterable[str],
        rewards: Mapping[str, float] | None = None,
        seed: int = 0,
        *,
        model: Anticipator | None = None,
        explore: bool | Iterable[str] = True,
        durations: Mapping[str, float] | None = None,
        drives: Mapping[str, float] | None = None,
    ) -> None:
        if not isinstance(model, Anticipator | None):
            raise InputError(f"`model` is an Anticipator, not {model!r:.60}. See Anticipator.load.")
        self.actions = checked_names("actions", actions)
        self.rewards = _numbers("reward", rewards)
        """May be changed at any time, and counts from the next decision on."""
        self.durations = _numbers("duration", durations, self.actions, least=0)
        self.drives = _numbers("drive", drives, known=DRIVES)
        self.explore = explore
        seed = checked_count("seed", seed, -(2**64), 2**64)
        self.model = model or Anticipator()
        self.model.declare(self.actions, self.rewards)
        self._explorer = Explorer(self.model, seed)
        self._busy_until = self._watching_until = -math.inf
        self._threat: str | None = None
        """The announced punishment against which a try is being watched."""
        self._proposed: Choice | None = None

    @property
    def explore(self) -> tuple[str, ...]:
        """The actions that may be tried without being expected to pay."""
        return self._explorable

    @explore.setter
    def explore(self, allowed: bool | Iterable[str]) -> None:
        if isinstance(allowed, bool):
            allowed = self.actions if allowed else ()
        names = (allowed,) if isinstance(allowed, str) else checked_names("explore", allowed)
        for name in names:
            if name not in self.actions:
                raise not_found("action", name, self.actions, where="explore")
        self._explorable = names

    def observe(self, event: str, time: float) -> tuple[Event, ...]:
        """Take in an event, which may be an action that anyone has carried out."""
        derived = self.model.observe(event, time)
        self._note_event(event, time)
        return derived

    def set_state(
        self, name: str, value: str, time: float, *, quietly: bool = False
    ) -> tuple[Event, ...]:
        """As `Anticipator.set_state`. A change can carry a reward, like any event."""
        event = None if quietly else self.model.event_of_change(name, value)
        derived = self.model.set_state(name, value, time, quietly=quietly)
        self._note_event(event, time) if event else self._note_escape(time)
        return derived

    def measure(self, name: str, value: float, time: float) -> tuple[Event, ...]:
        derived = self.model.measure(name, value, time)
        self._note_escape(time)
        return derived

    def _note_event(self, event: str, time: float) -> None:
        self._note_escape(time)
        if event in self.actions:
            self._note_action(event, time)
        elif (reward := self.rewards.get(event, 0)) > 0:
            self._explorer.note_reward(event, time)
        elif reward < 0 or event == self._threat:
            self._threat = None
        elif (count := self.model.counts.get(event, 0)) <= NEW_EVENT:
            self._explorer.note_good_news(time, rarer_than=2 * count)

    def advance(self, time: float) -> tuple[Event, ...]:
        derived = self.model.advance(time)
        self._note_escape(time)
        return derived

    def new_episode(self) -> None:
        self.model.new_episode()
        self._explorer.new_episode()
        self._busy_until = self._watching_until = -math.inf
        self._threat = self._proposed = None

    def decide(self, time: float) -> Decision | None:
        """The best action now, if any is worth its cost. It counts as done."""
        decision = self.propose(time)
        if decision:
            self.observe(decision.action, time)
        return decision

    def propose(self, time: float, without: Collection[str] = ()) -> Decision | None:
        """As `decide`, but it counts only once it is observed. `without` are unavailable now."""
        without = checked_names("without", without)
        _numbers("reward", self.rewards)  # They may have been changed.
        self.advance(time)
        is_free = time >= self._busy_until and self._threat is None
        self._proposed = self._choose(time, without) if is_free else None
        return self._proposed.decision if self._proposed else None

    def empowerment(self, situation: str = ANY_TIME, steps: int = 1) -> float:
        """The bits of control that the learned links give over `steps` actions after an event."""
        control = control_of(self.model.method.rules(), self.actions)
        return learned_empowerment(control, situation, steps)

    def policy(self, beta: float) -> dict[str, dict[str | None, float]]:
        """For each event, the chance of each answer under the free-energy policy; None is to wait.

        A low `beta` prefers answers that need not tell the situations apart; a high one, reward.
        """
        rules = self.model.method.rules()
        planner = Planner(self.model.method, rules, self.actions, self._rewards_with_drives(rules))
        counts = {name: n + 1 for name, n in self.model.counts.items() if name not in self.actions}
        if not counts:
            return {}
        answers = (planner.answers(name) for name in counts)
        values = [[*(each.get(a, planner.worth(a)) for a in self.actions), 0] for each in answers]
        occupancy = [count / sum(counts.values()) for count in counts.values()]
        rows = free_energy_policy(values, beta, occupancy).probabilities
        return {
            name: dict(zip((*self.actions, None), row, strict=True))
            for name, row in zip(counts, rows, strict=True)
        }

    def _choose(self, time: float, without: Collection[str]) -> Choice | None:
        self.model.declare(rewarded=self.rewards)
        rules = self.model.method.rules()
        available = [action for action in self.actions if action not in without]
        stakes = [abs(value) for name, value in self.rewards.items() if name not in self.actions]
        stake = max(stakes, default=0.0) or 1.0
        now = Assessment(self.model, rules, available, self._rewards_with_drives(rules), stake)
        self._explorer.follow_changes(rules, self.actions)
        trial = self._try_something(now, watching=time < self._watching_until)
        if trial or self._keeps_still_for_a_lead(now):
            return trial
        return choices.exploit(now, self.durations)

    def _keeps_still_for_a_lead(self, now: Assessment) -> bool:
        """A slight gain is not worth blurring which try it is that pays."""
        is_hunting = self.model.learning and now.appetite is Appetite.HUNGRY
        if not is_hunting or now.best_value >= SERIOUS * now.stake or any(now.threats.values()):
            return False
        return self._explorer.is_following_a_lead(self.model.now, self.explore)

    def _try_something(self, now: Assessment, watching: bool) -> Choice | None:
        allowed = (name for name in self.explore if name in now.prospects and now.is_harmless(name))
        durations = {name: self.durations.get(name, 0.0) for name in allowed}
        if not durations or not self.model.learning or now.has_good_answer:
            return None
        if not now.is_worth_acting and (
            late := choices.answer_late(now, self._explorer, durations)
        ):
            return late
        unsettled = now.threats.keys() - now.settled
        facing = {name for name in unsettled if now.threats[name] > 0}
        if watching:
            # Only a threat that has had no answer is worth spoiling what is being watched for.
            facing = set(filter(now.is_unanswered, facing))
        if facing:
            return choices.face_threat(now, self._explorer, durations, facing)
        if watching or self._has_nothing_to_gain(now, unsettled):
            return None
        curiosity = self.drives.get("predictive_information")
        inquiry = choices.inquire(now, durations, curiosity) if curiosity else None
        return inquiry or choices.explore(now, self._explorer, durations)

    def _has_nothing_to_gain(self, now: Assessment, unsettled: set[str]) -> bool:
        """With only punishments at stake, it keeps to its threats while that is hopeful."""
        if self.drives or any(reward > 0 for reward in self.rewards.values()):
            return False
        return (
            not any(map(self._explorer.has_given_up, unsettled)) if now.threats else now.is_puzzled
        )

    def _rewards_with_drives(self, rules: list[Rule]) -> Callable[[str], float]:
        rewards = dict(self.rewards)
        if weight := self.drives.get("empowerment"):
            control = control_of(rules, self.actions)
            usual = learned_empowerment(control, ANY_TIME, 1)
            for situation in {situation for situation, *_ in control}:
                gain = learned_empowerment(control, situation, 1) - usual
                rewards[situation] = rewards.get(situation, 0.0) + weight * gain
        return lambda event: rewards.get(event, 0.0)

    def _note_action(self, action: str, time: float) -> None:
        self._busy_until = time + self.durations.get(action, 0)
        choice = self._proposed
        if choice and choice.decision.action == action:
            self._watching_until = time + choice.watch_for
            self._threat = choice.threat
        if self.model.learning:
            self._explorer.note_action(action, time)

    def _note_escape(self, time: float) -> None:
        if self._threat and time > self._watching_until:
            self._explorer.note_good_news(self._watching_until)
            self._threat = None


def _numbers(
    kind: str,
    values: Mapping[str, float] | None,
    known: Collection[str] | None = None,
    least: float = -LARGEST_REWARD,
) -> dict[str, float]:
    values = {} if values is None else values
    if not isinstance(values, Mapping) or not all(isinstance(name, str) for name in values):
        raise InputError(f"`{kind}s` is a dict from names to numbers, not {values!r:.60}.")
    for name in values:
        if known is not None and name not in known:
            raise not_found("action" if kind == "duration" else kind, name, known)
    return {
        name: checked_number(f"The {kind} of {name!r}", value, least, LARGEST_REWARD)
        for name, value in values.items()
    }
