"""Acts for expected reward, by what an `Anticipator` has learned."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import Event, missed_event
from anticip_ros.core.results import Rule
from anticip_ros.decision import drives as intrinsic
from anticip_ros.decision.empowerment import FreeEnergyPolicy, free_energy_policy
from anticip_ros.decision.exploration import ANY_TIME, Explorer
from anticip_ros.decision.planner import Planner, Prospect
from anticip_ros.errors import InputError, not_found

# These are shares of the largest reward or punishment.
WORTH_DOING = 0.02
NOVELTY = 0.3
"""The worth of bringing about an event after which something is still untried."""
GOOD_ENOUGH = 0.7
"""With an answer worth this much, a situation is no longer explored."""
HARMFUL = 0.3
NEW_EVENT = 4
"""An event is news for so many occurrences."""


@dataclass(frozen=True, slots=True)
class Decision:
    action: str
    value: float
    """The reward that it is expected to add, less its cost."""
    reason: str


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
        if isinstance(actions, str):
            raise InputError(f"`actions` is a list of names: write [{actions!r}].")
        self.actions = tuple(dict.fromkeys(actions))
        self.rewards = _numbers("reward", rewards)
        """May be changed at any time, and counts from the next decision on."""
        self.durations = _numbers("duration", durations, known=self.actions)
        self.drives = _numbers("drive", drives, known=intrinsic.DRIVES)
        self.model = Anticipator() if model is None else model
        self.model.declare(self.actions, self.rewards)
        self.explore = explore
        self._explorer = Explorer(self.model, seed)
        self._busy_until = self._watching_until = -math.inf
        self._planned: tuple[str, float] | None = None

    @property
    def explore(self) -> tuple[str, ...]:
        """The actions that may be tried without being expected to pay."""
        return self._explorable

    @explore.setter
    def explore(self, allowed: bool | Iterable[str]) -> None:
        if isinstance(allowed, bool):
            allowed = self.actions if allowed else ()
        names = (allowed,) if isinstance(allowed, str) else tuple(allowed)
        for name in names:
            if name not in self.actions:
                raise not_found("action", name, self.actions, where="explore")
        self._explorable = names

    def observe(self, event: str, time: float) -> tuple[Event, ...]:
        """Take in an event, which may be an action that anyone has carried out."""
        derived = self.model.observe(event, time)
        self._note_news(derived)
        if event in self.actions:
            self._note_action(event, time)
        elif self.model.counts[event] <= NEW_EVENT or self.rewards.get(event, 0) > 0:
            self._note_news([Event(event, time)], news=True)
        return derived

    def advance(self, time: float) -> tuple[Event, ...]:
        derived = self.model.advance(time)
        self._note_news(derived)
        return derived

    def new_episode(self) -> None:
        self.model.new_episode()
        self._explorer.new_episode()
        self._busy_until = self._watching_until = -math.inf

    def decide(self, time: float) -> Decision | None:
        """The best action now, if any is worth its cost. It counts as done."""
        decision = self.propose(time)
        if decision:
            self.observe(decision.action, time)
        return decision

    def propose(self, time: float, without: Collection[str] = ()) -> Decision | None:
        """As `decide`, but it counts only once it is observed. `without` are unavailable now."""
        self.advance(time)
        self._planned = None
        if time < self._busy_until:
            return None
        self.model.declare(rewarded=self.rewards)
        rules, stake = self.model.method.rules(), self._stake()
        explorable = [each for each in self.explore if each not in without and self.model.learning]
        self._explorer.follow_changes(rules, self.actions)
        planner = self._planner(rules, self._reward)
        prospects = {a: planner.prospect(a, time) for a in self.actions if a not in without}
        best = max(prospects, key=lambda action: prospects[action].value, default=None)
        value = prospects[best].value if best else 0.0

        harmless = [a for a in explorable if self._is_harmless(a, prospects[a].value, stake)]
        if value < GOOD_ENOUGH * stake and time >= self._watching_until:
            if trial := self._try_something(time, planner, rules, harmless, prospects, value):
                return trial
        if best and value > WORTH_DOING * stake:
            return self._plan(best, prospects[best], planner, time)
        return self._follow_curiosity(time, rules, harmless, prospects)

    def empowerment(self, situation: str = ANY_TIME, steps: int = 1) -> float:
        """The bits of control that the learned links give over `steps` actions after an event."""
        control = intrinsic.control_of(
            self.model.method.rules(), self.model.method.sequences, self.actions
        )
        return intrinsic.learned_empowerment(control, situation, steps)

    def policy(self, beta: float) -> dict[str, dict[str | None, float]]:
        """For each event, the chance of each answer under the free-energy policy; None is to wait.

        A low `beta` prefers answers that need not tell the situations apart; a high one, reward.
        """
        planner = self._planner(self.model.method.rules(), self._reward)
        situations = [name for name in self.model.counts if name not in self.actions]
        if not situations:
            return {}
        values = [
            [planner.answers(name).get(a, planner.worth(a)) for a in self.actions] + [0.0]
            for name in situations
        ]
        counts = [self.model.counts[name] + 1 for name in situations]
        found: FreeEnergyPolicy = free_energy_policy(
            values, beta, [n / sum(counts) for n in counts]
        )
        return {
            name: dict(zip((*self.actions, None), row, strict=True))
            for name, row in zip(situations, found.probabilities, strict=True)
        }

    def _try_something(
        self,
        time: float,
        planner: Planner,
        rules: list[Rule],
        actions: list[str],
        prospects: dict[str, Prospect],
        known_value: float,
    ) -> Decision | None:
        if not actions:
            return None
        stake, causes = self._stake(), {rule.anchor for rule in rules}
        openers = {sequence.first for sequence in self.model.method.sequences}
        settled = {
            name
            for name in openers
            if max(planner.answers(name).values(), default=0) >= GOOD_ENOUGH * stake
        }
        urgent = {
            name for name in causes if planner.worth(name) - self._reward(name) < -HARMFUL * stake
        }
        # A way on to something untried is worth more than trying the rest of this situation.
        if known_value <= WORTH_DOING * stake and (lead := self._lead_on(time, rules, actions)):
            return lead
        trial = self._explorer.suggest(time, actions, settled, urgent)
        if trial is None:
            return None
        when = f" after {trial.situation}" if trial.situation else ""
        reason = f"{trial.action}: exploring, try {trial.number}{when}"
        return Decision(trial.action, prospects[trial.action].value, reason)

    def _lead_on(self, time: float, rules: list[Rule], actions: list[str]) -> Decision | None:
        """An action that leads to an event after which something is still untried."""
        stake = self._stake()
        controlled = {
            rule.effect for rule in rules if rule.chance > 0.5 and not self._reward(rule.effect)
        }
        novel = {name for name in controlled if self._explorer.is_novel(name, actions)}
        if not novel:
            return None
        planner = self._planner(rules, lambda e: self._reward(e) + NOVELTY * stake * (e in novel))
        action, prospect = max(
            ((a, planner.prospect(a, time)) for a in actions), key=lambda p: p[1].value
        )
        if prospect.rule is None or prospect.value < NOVELTY * stake / 3:
            return None
        goal = planner.goal(prospect.rule.effect)
        self._planned = (action, prospect.rule.delay)
        return Decision(action, prospect.value, f"{action}: exploring, on the way to {goal}")

    def _follow_curiosity(
        self, time: float, rules: list[Rule], actions: list[str], prospects: dict[str, Prospect]
    ) -> Decision | None:
        weight = self.drives.get("predictive_information", 0)
        if not weight or time < self._watching_until:
            return None
        planner, best = self._planner(rules, self._reward), None
        for action in actions:
            tested = set(planner.completed(action, time))
            rule = min(
                (r for r in rules if r.cause in tested), key=lambda r: r.trials, default=None
            )
            if rule is None:
                continue
            value = prospects[action].value + weight * intrinsic.information_gain(rule)
            if value > (best.value if best else WORTH_DOING * self._stake()):
                best = Decision(
                    action, value, f"{action}: curious if {rule.cause} brings {rule.effect}"
                )
                self._planned = (action, rule.latest)
        return best

    def _plan(self, action: str, prospect: Prospect, planner: Planner, time: float) -> Decision:
        rule = prospect.rule
        if rule is None:
            return Decision(action, prospect.value, f"{action}: leads to {planner.goal(action)}")
        sequence = self.model.method.sequences.get(rule.cause)
        anchor = self.model.method.memory.traces.get(rule.anchor)
        passed = time - anchor.time if anchor and rule.anchor not in (action, rule.cause) else 0.0
        expected = f"{action}: {rule.effect} expected in {max(rule.delay - passed, 0):.1f} s"
        after = f" after {sequence.first}" if sequence else ""
        if rule.chance < rule.otherwise:
            reason = f"{expected} ({rule.otherwise:.2f}){after}, {rule.chance:.2f} with it"
        else:
            reason = f"{expected} ({rule.chance:.2f}) with it{after}"
        if (goal := planner.goal(rule.effect)) != rule.effect:
            reason += f", which leads to {goal}"
        if abs(rule.chance - rule.otherwise) > 0.5:
            self._planned = (action, rule.delay - passed)
        return Decision(action, prospect.value, reason)

    def _planner(self, rules: list[Rule], reward: Callable[[str], float]) -> Planner:
        method, weight = self.model.method, self.drives.get("empowerment", 0)
        if not weight:
            return Planner(method, rules, self.actions, reward)
        control = intrinsic.control_of(rules, method.sequences, self.actions)
        situations = {situation for situation, *_ in control}

        @cache
        def with_empowerment(event: str) -> float:
            if event not in situations:
                return reward(event)
            here, usual = (intrinsic.learned_empowerment(control, s, 1) for s in (event, ANY_TIME))
            return reward(event) + weight * (here - usual)

        return Planner(method, rules, self.actions, with_empowerment)

    def _reward(self, event: str) -> float:
        return self.rewards.get(event, 0.0)

    def _stake(self) -> float:
        sizes = [abs(value) for name, value in self.rewards.items() if name not in self.actions]
        return max(sizes, default=0.0) or 1.0

    def _is_harmless(self, action: str, value: float, stake: float) -> bool:
        cost = min(self._reward(action), 0)
        return cost > -stake and value - cost > -HARMFUL * stake

    def _note_action(self, action: str, time: float) -> None:
        self._busy_until = time + self.durations.get(action, 0)
        if self._planned and self._planned[0] == action:
            # Exploring now could spoil the result, or take the credit for it.
            self._watching_until = time + 0.9 * self._planned[1]
        if self.model.learning:
            self._explorer.note_action(action, time)

    def _note_news(self, events: Iterable[Event], news: bool = False) -> None:
        for name, time in events:
            if self.model.learning and (news or self._reward(missed_event(name) or "") < 0):
                self._explorer.note_good_news(time)


def _numbers(
    kind: str, values: Mapping[str, float] | None, known: Collection[str] | None = None
) -> dict[str, float]:
    for name, value in (values or {}).items():
        if known is not None and name not in known:
            raise not_found("action" if kind == "duration" else kind, name, known)
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"The {kind} of {name!r} must be a finite number, not {value!r}.")
    return dict(values or {})
