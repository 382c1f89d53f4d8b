"""Decides which effects are reviewed and when, and spreads that work over events.

The agenda is plain data and moves only with events, so a run depends on no clock and goes on
exactly after a save.
"""

from collections import deque
from typing import Any

from anticip_ros.core.default.effects import Effect
from anticip_ros.core.default.network import Network
from anticip_ros.core.default.review import Review
from anticip_ros.core.default.screening import Lead
from anticip_ros.core.events import missed_event
from anticip_ros.core.information import entropy, self_information
from anticip_ros.core.method import Method

TYPES_PER_STEP = 64
FEW_TYPES = 16
"""Up to so many types, every one of them can be given full attention."""
ATTENTIVE_GROWTH, ATTENTIVE_LONGEST = 0.12, 48
CASUAL_GROWTH, CASUAL_LONGEST = 0.6, 192
"""An effect is reviewed when its data has grown by that share, or by that many occurrences."""

Step = list[Any]
"""The name of a method of `Agenda` that does it, an effect's name, and arguments."""


class Agenda:
    def __init__(self, method: Method, network: Network) -> None:
        self._method, self._network = method, network
        self.steps: deque[Step] = deque()
        self._waiting: dict[str, int] = {}

    def consider(self, effect: Effect) -> None:
        """Plan a review of an effect that has enough news, unless one is under way."""
        if effect.news < effect.review_at or effect.name in self._waiting:
            return
        effect.news = 0.0
        if effect.name in self._method.actions:
            return  # The robot chooses its actions, and has no need to foresee them.
        effect.reviews += 1
        steps: list[Step] = []
        for name, cause in effect.causes.items():
            steps.append(["tune", effect.name, name, cause.plain.established])
        steps += [["discover", effect.name, start] for start in self._chunks()]
        self._plan(steps, first=False)
        self._schedule(effect)

    def work(self, now: float, most: int) -> None:
        for _ in range(most):
            if not self.steps:
                return
            kind, name, *arguments = self.steps.popleft()
            effect = self._network.effects[name]
            if kind == "discover" or arguments[0] in effect.causes:
                review = Review(self._method, self._network, effect, now)
                self._plan(getattr(self, f"_{kind}")(review, effect, *arguments), first=True)
            self._waiting[name] -= 1
            if not self._waiting[name]:
                del self._waiting[name]
                self._schedule(effect)

    def _discover(self, review: Review, effect: Effect, start: int) -> list[Step]:
        known = len(effect.causes)
        review.discover(self._rows(start), self._is_salient(effect))
        if len(effect.causes) == known:
            return []
        newest = list(effect.causes)[-1]
        return [["tune", effect.name, newest, False], ["discover", effect.name, start]][
            : 2 if known < 4 else 1
        ]

    def _tune(self, review: Review, effect: Effect, name: str, routine: bool) -> list[Step]:
        review.tune(name)
        cause = effect.causes.get(name)
        if cause is None or cause.lean < 0.5:
            return []
        steps: list[Step] = []
        if routine and not self._is_salient(effect) and effect.reviews % 2:
            return steps
        turns = (effect.reviews // 2,) if routine else (0, 1)
        steps += [["rival", effect.name, name, start, t] for start in self._chunks() for t in turns]
        if self._method.settings.sequences and name != effect.name:
            steps += [["verify", effect.name, name, each.name] for each in cause.contexts[1:]]
            # A sequence has at most three events.
            parents = [each for each in cause.contexts if each.parent in (None, name)]
            steps += [
                ["extend", effect.name, name, parent.name, start]
                for parent in parents
                if 0.001 < parent.fitted < 0.98
                for start in self._chunks()
            ]
        return steps

    def _rival(
        self, review: Review, effect: Effect, name: str, start: int, turn: int
    ) -> list[Step]:
        lead = review.rival(name, self._rows(start), turn)
        return [["contest", effect.name, name, list(lead)]] if lead else []

    def _contest(self, review: Review, effect: Effect, name: str, lead: list[Any]) -> list[Step]:
        if not review.contest(name, Lead(*lead)):
            return []
        return [["tune", effect.name, list(effect.causes)[-1], True]]

    def _extend(
        self, review: Review, effect: Effect, name: str, parent: str, start: int
    ) -> list[Step]:
        before = {each.name for each in effect.causes[name].contexts}
        review.extend(name, parent, self._rows(start))
        added = {each.name for each in effect.causes[name].contexts} - before
        return [["verify", effect.name, name, sequence] for sequence in added]

    def _verify(self, review: Review, effect: Effect, name: str, sequence: str) -> list[Step]:
        chunks = self._chunks()
        review.verify(name, sequence, self._rows(chunks[effect.reviews % len(chunks)]))
        return []

    def _plan(self, steps: list[Step], first: bool) -> None:
        for step in steps:
            self._waiting[step[1]] = self._waiting.get(step[1], 0) + 1
        if first:
            self.steps.extendleft(reversed(steps))
        else:
            self.steps.extend(steps)

    def _schedule(self, effect: Effect) -> None:
        if missed_event(effect.name):
            return
        sizes = [effect.count]
        for cause in effect.causes.values():
            sizes.append(cause.delays.support)
            sizes += [c.reliability.trials for c in cause.contexts[1:] if not c.established]
        if self._is_salient(effect):
            effect.review_at = min(max(ATTENTIVE_GROWTH * min(sizes), 1), ATTENTIVE_LONGEST)
        else:
            effect.review_at = min(max(CASUAL_GROWTH * min(sizes), 4), CASUAL_LONGEST)

    def _is_salient(self, effect: Effect) -> bool:
        """Equation 12 with a margin, as a matter of attention: no event is ever dropped."""
        totals = self._network.history.totals
        if len(totals) <= FEW_TYPES or not self._method.settings.saliency:
            return True
        if effect.name in self._method.rewarded:
            return True
        return self_information(totals[effect.row], sum(totals)) > entropy(totals) + 2

    def _chunks(self) -> range:
        return range(0, len(self._network.effects), TYPES_PER_STEP)

    def _rows(self, start: int) -> range:
        return range(start, min(start + TYPES_PER_STEP, len(self._network.effects)))

    def state(self) -> list[Step]:
        return list(self.steps)

    def restore(self, state: list[Step]) -> None:
        self._plan(state, first=False)
