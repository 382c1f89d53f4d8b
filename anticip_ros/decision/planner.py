"""What each action is worth now, by the learned rules and what is pending."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from anticip_ros.core.method import Method
from anticip_ros.core.results import Rule
from anticip_ros.core.sequences import Sequence

DEPTH = 6
"""How many links ahead a plan reaches."""
PATIENCE = 600.0
"""The seconds of delay over which a reward loses all but 1/e of its worth."""
RELIABLE = 0.8
WINDOW_INSET = 0.2
"""A window that opens late has an uncertain edge, so act this share of it further in."""


class Prospect(NamedTuple):
    value: float
    rule: Rule | None
    """The rule that adds most to the value, with what is pending as its `otherwise`."""


class Planner:
    """The values under one state of the model. Build a new one for each decision."""

    def __init__(
        self,
        method: Method,
        rules: list[Rule],
        actions: Collection[str],
        reward: Callable[[str], float],
    ) -> None:
        self._memory, self._sequences = method.memory, method.sequences
        self._probability = method.probability
        self._actions, self._reward = actions, reward
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._preparations: list[tuple[Sequence, Rule]] = []
        """The rules for an action that has to come before some event of the world."""
        for rule in rules:
            self._rules[rule.cause].append(rule)
            window = rule.sequence
            if window and window.first in actions and rule.anchor == window.second not in actions:
                self._preparations.append((window, rule))
        self._openings: dict[str, list[Sequence]] = defaultdict(list)
        for sequence in method.sequences:
            self._openings[sequence.first].append(sequence)
        self._worth: dict[tuple[str, int], float] = {}

    def prospect(self, action: str, now: float) -> Prospect:
        """The expected reward of doing this now, over that of not doing it."""
        value, best, best_gain = 0.0, None, 0.0
        for event in self._completed(action, now):
            value += self._reward(event)
            if not self._has_opened(event, now):
                value += self._follow_up(event, DEPTH)
        for known in self.tested_by(action, now):
            rule = self._given_pending(known)
            gain = self.gain(rule, DEPTH)
            if gain > 0 and rule.cause == action and self._awaits_result(rule, now):
                continue
            value += gain
            if gain > best_gain:
                best, best_gain = rule, gain
        for window, rule in self._preparations:
            if window.first == action and (gain := self._prepared_gain(window, rule, now)):
                value += gain
                if gain > best_gain:
                    best, best_gain = rule, gain
        return Prospect(value, best)

    def tested_by(self, action: str, now: float) -> Iterator[Rule]:
        """The rules whose cause would be complete if the action were done now."""
        for event in self._completed(action, now):
            for rule in self._rules.get(event, ()):
                if rule.sequence is None or self._is_open(rule.sequence, now):
                    yield rule

    def _completed(self, event: str, now: float) -> Iterator[str]:
        yield event
        for name, _ in self._sequences.completed_by(event, now):
            yield from self._completed(name, now)

    def _is_open(self, window: Sequence, now: float) -> bool:
        inset = min(WINDOW_INSET * (window.latest - window.earliest), window.earliest)
        return window.earliest + inset <= self._since(window.first, now) <= window.latest

    def worth(self, event: str, depth: int = DEPTH) -> float:
        """The event's reward, with what it brings and what can then be done about it."""
        if depth <= 0:
            return self._reward(event)
        if (event, depth) not in self._worth:
            brought = sum(self.gain(rule, depth) for rule in self._rules.get(event, ()))
            self._worth[event, depth] = (
                self._reward(event) + brought + self._follow_up(event, depth)
            )
        return self._worth[event, depth]

    def answers(self, situation: str, depth: int = DEPTH) -> dict[str, float]:
        """The worth of each action that is known to matter after this event."""
        return {
            sequence.second: self.worth(sequence.name, depth)
            + min(self.worth(sequence.second, depth - 1), self._reward(sequence.second))
            for sequence in self._openings.get(situation, ())
            if sequence.second in self._actions
        }

    def goal(self, event: str, depth: int = DEPTH) -> str:
        """The event at the end of the chain that gives this one most of its worth."""
        causes = [event, *(sequence.name for sequence in self._openings.get(event, ()))]
        rules = [rule for cause in causes for rule in self._rules.get(cause, ())]
        best = max(rules, key=lambda rule: abs(self.gain(rule, depth)), default=None)
        if depth <= 0 or best is None or abs(self.gain(best, depth)) <= abs(self._reward(event)):
            return event
        return self.goal(best.effect, depth - 1)

    def gain(self, rule: Rule, depth: int = DEPTH) -> float:
        """What the rule's cause adds to the expected reward through this effect."""
        if rule.effect in self._actions:
            return 0.0  # Our own habits are choices, and no consequences.
        discount = math.exp(-rule.delay / PATIENCE)
        worth = self.worth(rule.effect, depth - 1)
        # An event that is announced can be prepared for.
        ready = [
            self.gain(prepared, depth - 1) + self._reward(window.first)
            for window, prepared in self._preparations
            if window.second == rule.effect and window.earliest < rule.delay and depth > 1
        ]
        return (rule.chance - rule.otherwise) * discount * (worth + max([0.0, *ready]))

    def _prepared_gain(self, window: Sequence, rule: Rule, now: float) -> float:
        """The gain from acting now, by the chance that the other event then comes in time."""
        if self._since(window.first, now) < window.latest:
            return 0.0
        inset = WINDOW_INSET * (window.latest - window.earliest)
        too_soon, in_time = (
            self._probability(window.second, now, within)
            for within in (window.earliest, window.latest - inset)
        )
        # Short of that, it would be for ever preparing for what might come at any time.
        return (in_time - too_soon) * self.gain(rule) if in_time - too_soon > RELIABLE else 0.0

    def _follow_up(self, event: str, depth: int) -> float:
        if depth <= 0 or event not in self._openings:
            return 0.0
        return max([0.0, *self.answers(event, depth).values()])

    def _given_pending(self, rule: Rule) -> Rule:
        """If another answer to the same cue has been given, that one sets what is to be gained."""
        sequence = rule.sequence
        if sequence is None or rule.anchor in (sequence.second, rule.cause):
            return rule
        for other in self._openings[sequence.first]:
            if not self._memory.is_first_since(other.name, sequence.first):
                for answered in self._rules.get(other.name, ()):
                    if (answered.effect, answered.anchor) == (rule.effect, rule.anchor):
                        return rule._replace(otherwise=answered.chance)
        return rule

    def _has_opened(self, event: str, now: float) -> bool:
        """Whether the way that this event opens is open already. Again would only delay it."""
        windows = (each.latest for each in self._openings.get(event, ()))
        return self._since(event, now) < max(windows, default=0.0)

    def _awaits_result(self, rule: Rule, now: float) -> bool:
        """Only an action that surely pays by itself is repeated before its last result is in."""
        surely_pays = rule.chance >= RELIABLE and self._reward(rule.effect) > 0
        return not surely_pays and self._since(rule.cause, now) < rule.latest

    def _since(self, event: str, now: float) -> float:
        last = self._memory.traces.get(event)
        return now - last.time if last else math.inf
