"""How things stand for the robot: what it has answers to, what threatens it, and what it lacks."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.results import Rule
from anticip_ros.core.sequences import Sequence
from anticip_ros.decision.exploration import Appetite
from anticip_ros.decision.leads import SLACK
from anticip_ros.decision.planner import Planner

# These are shares of the stake, which is the largest reward or punishment.
WORTH_DOING = 0.02
SERIOUS = 0.3
FAIR = 0.45
GOOD = 0.7
"""With an answer worth this much, a situation is no longer explored."""

PUZZLING = 12
"""Occurrences of a punishment for which its cue is awaited, before anything else is tried."""
DISTRACTION = 0.15
"""The largest chance of being busy with something slight when an event that matters comes."""


class Assessment:
    """Holds for one moment, and for the `actions` that are available then."""

    def __init__(
        self,
        model: Anticipator,
        rules: list[Rule],
        actions: Collection[str],
        reward: Callable[[str], float],
        stake: float,
    ) -> None:
        self.model, self.rules, self.reward, self.stake = model, rules, reward, stake
        self.planner = Planner(model.method, rules, actions, reward)
        self.prospects = {action: self.planner.prospect(action, model.now) for action in actions}
        self.best_value = max((each.value for each in self.prospects.values()), default=0.0)

    @property
    def is_worth_acting(self) -> bool:
        return self.best_value > WORTH_DOING * self.stake

    @property
    def has_good_answer(self) -> bool:
        rules = (each.rule for each in self.prospects.values())
        return self.best_value > 0 and any(rule and self._is_good(rule) for rule in rules)

    @cached_property
    def settled(self) -> set[str]:
        """The situations that have a good answer."""
        return {
            rule.sequence.first
            for rule in self.rules
            if rule.sequence and rule.sequence.second in self.prospects and self._is_good(rule)
        }

    @cached_property
    def threats(self) -> dict[str, float]:
        """The events that announce a punishment, each with the seconds until that is over."""
        threats: dict[str, float] = {}
        for rule in self.rules:
            name, loss = rule.cause, -rule.chance * self.reward(rule.effect)
            if loss > SERIOUS * self.stake and name == rule.anchor and name not in self.prospects:
                threats[name] = max(threats.get(name, 0.0), self._left(name, rule.latest))
        return threats

    @property
    def appetite(self) -> Appetite:
        if self.best_value > FAIR * self.stake:
            return Appetite.SATED
        understood = {rule.effect for rule in self.rules if rule.chance > 0.5}
        wanted = [name for name in self._serious(sign=1) if name not in understood]
        if any(name in self.model.counts for name in wanted):
            return Appetite.HUNGRY
        return Appetite.HOPEFUL if wanted and not self.settled else Appetite.USUAL

    @property
    def is_puzzled(self) -> bool:
        """Whether a new punishment has come. Keeping still shows soonest what announces it."""
        counts = self.model.counts
        return any(0 < counts.get(name, 0) <= PUZZLING for name in self._serious(sign=-1))

    def just_missed(self) -> Iterator[tuple[Sequence, Rule]]:
        """The good answers whose window has closed, unused, since the last decision or so."""
        for rule in self.rules:
            window = rule.sequence
            if window and window.second in self.prospects and window.first in self.settled:
                has_just_closed = 0 < self._left(window.first, window.latest + SLACK) < SLACK
                if has_just_closed and self.is_unanswered(window.first) and self._is_good(rule):
                    yield window, rule

    def is_unanswered(self, event: str) -> bool:
        memory = self.model.method.memory
        return all(memory.is_first_since(action, event) for action in self.prospects)

    def is_harmless(self, action: str) -> bool:
        cost = min(self.reward(action), 0)
        side_effects = self.prospects[action].value - cost
        return cost > -self.stake and side_effects > -SERIOUS * self.stake

    def has_time_for(self, duration: float, important: Collection[str]) -> bool:
        chances = (self.model.probability(name, within=duration) for name in important)
        return not duration or all(chance < DISTRACTION for chance in chances)

    def wait(self, action: str, rule: Rule) -> float:
        """The seconds from now to the rule's effect, if the action is done now."""
        if rule.anchor in (action, rule.cause) or (rule.sequence and rule.sequence.first == action):
            return rule.delay
        return self._left(rule.anchor, rule.delay)

    def _is_good(self, rule: Rule) -> bool:
        # No answer can avert more than was coming.
        at_issue = max(rule.otherwise, 0.6) if rule.chance < rule.otherwise else 1
        return self.planner.gain(rule) >= GOOD * self.stake * at_issue

    def _serious(self, sign: int) -> list[str]:
        events = self.model.method.rewarded - self.model.method.actions
        return [name for name in events if sign * self.reward(name) > SERIOUS * self.stake]

    def _left(self, event: str, seconds: float) -> float:
        trace = self.model.method.memory.traces.get(event)
        return max(trace.time + seconds - self.model.now, 0.0) if trace else 0.0
