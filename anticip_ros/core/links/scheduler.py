"""Plans the steps of each refit, and spreads that work over events.

Work is counted in fixed costs and not by a clock, so a run does not depend on the machine's speed.
A model file holds none of this: a new scheduler plans from the model alone.
"""

from collections import Counter, deque
from typing import Any

from anticip_ros.core.links.attention import Attention, may_hide_sequence
from anticip_ros.core.links.background_refit import BackgroundRefit
from anticip_ros.core.links.cause_search import CauseSearch
from anticip_ros.core.links.causes import Cause
from anticip_ros.core.links.cusum import Cusum
from anticip_ros.core.links.effects import Effect
from anticip_ros.core.links.network import Network
from anticip_ros.core.links.refit import WHOLE_HISTORY
from anticip_ros.core.links.screening import Candidate
from anticip_ros.core.links.sequence_search import SequenceSearch
from anticip_ros.core.links.swap_search import SwapSearch
from anticip_ros.core.method import Method

TYPES_PER_STEP = 64
BACKGROUND_WORTH_FITTING, CASUAL_BACKGROUND = 20, 240
MOST_ROUNDS = 4
MANY_HITS = 16
"""A cause that has beaten the other candidates on so many hits seldom loses later."""

COSTS = {
    "discover": 0.7,
    "tune": 1.4,
    "alternatives": 0.7,
    "swap": 1.8,
    "extend": 1.5,
    "verify": 2.2,
    "background": 2.2,
    "mixture": 2.2,
}
"""Roughly the milliseconds of each step."""
BUCKET_SIZE = 500.0
"""The size of the token bucket, in milliseconds of work, at 50 types."""
REFILL_PER_EVENT, REFILL_PER_SECOND = 0.012, 0.12
"""The rate at which it refills, and far faster with few types. It caps the cost of any stream."""

Step = list[Any]
"""A key of `COSTS`, an effect's name, and the arguments of the method that does the step."""


class Scheduler:
    def __init__(self, method: Method, network: Network) -> None:
        self._method, self._network = method, network
        self._attention = Attention(method, network)
        self._urgent: deque[Step] = deque()
        self._routine: deque[Step] = deque()
        self._waiting: dict[str, int] = {}
        """How many steps each effect has in the queues."""
        self.changed: list[tuple[Effect, bool]] = []
        """The states that have changed at this instant, each with whether its refit is due."""
        self._span: int | None = None
        self._spent = 0.0
        self._unpaid_events, self._paid_until = 0, network.history.lived
        for effect in network.effects.values():
            effect.salient, effect.cusum = self._attention.is_salient(effect), Cusum()
            effect.unfitted, effect.being_fitted = effect.new_data, 0.0
            self._plan_next(effect)
            for cause in effect.causes.values():
                cause.compared_at = sum(context.reliability.trials for context in cause.contexts)

    def consider(self, effect: Effect) -> None:
        """Plan a refit of an effect that has enough new data, unless one is under way."""
        if effect.name in self._waiting:
            return
        unfitted, effect.unfitted = effect.unfitted, 0.0
        # The robot chooses its actions, and an omission is foreseen through what it omits.
        if effect.name in self._method.actions or effect.is_omission:
            return
        effect.salient = self._attention.is_salient(effect)
        if self._attention.is_too_early(effect):
            effect.refit_at = self._attention.wait(effect)
            return
        effect.refits += 1
        steps: list[Step] = [
            ["tune", effect.name, name, False]
            for name, cause in effect.causes.items()
            if self._needs_tuning(effect, cause)
        ]
        steps += [["discover", effect.name, start] for start in self._chunks()]
        steps += self._background_steps(effect)
        effect.being_fitted = unfitted
        self._waiting[effect.name] = len(steps)
        (self._urgent if self._attention.is_urgent(effect) else self._routine).extend(steps)

    def _background_steps(self, effect: Effect, is_due: bool = False) -> list[Step]:
        background, chunks = effect.background, self._chunks()
        every, fewest = (2, BACKGROUND_WORTH_FITTING) if effect.salient else (3, CASUAL_BACKGROUND)
        if (effect.refits % every and not is_due) or background.count <= fewest:
            return []
        kinds = ["background"] if background.unexplained > BACKGROUND_WORTH_FITTING else []
        is_vague = effect.salient and not all(c.delays.is_sharp for c in effect.causes.values())
        if effect.mixture or is_vague or effect.name in effect.causes:
            kinds.append("mixture")
        start = chunks[effect.refits // every % len(chunks)]
        return [[kind, effect.name, start] for kind in kinds]

    def _needs_tuning(self, effect: Effect, cause: Cause) -> bool:
        is_turn = effect.refits % (4 if effect.salient else 8) == 0
        # The causes of a commonplace effect can wait until they have far more data.
        can_wait = not (effect.salient or may_hide_sequence(cause))
        return is_turn or not cause.is_settled(can_wait)

    def end_instant(self, now: float, allowed: float) -> None:
        """States that change together are searched once all are in, so their order is lost."""
        meaning, changed, self.changed = self._method.world.meaning, self.changed, []
        for effect, is_due in sorted(changed, key=lambda each: meaning(each[0].name).tie_break):
            if is_due:
                self.consider(effect)
        self.work(now, allowed * min(len(changed), 2), len(changed))

    def work(self, now: float, allowed: float, events: int = 1) -> None:
        """Called for each event. Does the steps that fit into `allowed` and into the budget."""
        self._unpaid_events += events
        while (queue := self._urgent or self._routine) and COSTS[queue[0][0]] <= allowed:
            if not self._can_afford():
                return
            kind, name, *arguments = queue.popleft()
            effect = self._network.effects[name]
            if (further := self._run(effect, now, kind, arguments)) is not None:
                self._spent, allowed = self._spent + COSTS[kind], allowed - COSTS[kind]
                queue.extendleft(reversed(further))
                self._waiting[name] += len(further)
            self._waiting[name] -= 1
            if not self._waiting[name]:
                del self._waiting[name]
                effect.being_fitted = 0.0
                self._plan_next(effect)

    def fit_everything(self, now: float) -> None:
        """Search every effect's causes on the whole kept history, until they stop changing."""
        self._span = WHOLE_HISTORY
        for effect in self._network.effects.values():
            if effect.is_omission or effect.name in self._method.actions:
                continue
            effect.salient, effect.unfitted, effect.being_fitted = True, 0.0, 0.0
            for _ in range(MOST_ROUNDS):
                before = _structure(effect)
                self._fit_once(effect, now)
                if _structure(effect) == before:
                    break

    def _fit_once(self, effect: Effect, now: float) -> None:
        effect.refits += 1
        for cause in effect.causes.values():
            cause.compared_at = 0
        steps: deque[Step] = deque(["tune", effect.name, name, False] for name in effect.causes)
        steps += [["discover", effect.name, start] for start in self._chunks()]
        steps += self._background_steps(effect, is_due=True)
        tuned: Counter[str] = Counter()
        while steps:
            kind, _, *arguments = steps.popleft()
            if kind == "tune":
                tuned[arguments[0]] += 1
            further = self._run(effect, now, kind, arguments) or ()
            # Two causes that are nearly equal could take each other's place for ever.
            if kind != "tune" or tuned[arguments[0]] <= 2:
                steps.extendleft(reversed(further))

    def _run(
        self, effect: Effect, now: float, kind: str, arguments: list[Any]
    ) -> list[Step] | None:
        """Do one step. Returns those that follow from it, or None if its cause has gone."""
        if kind not in ("discover", "background", "mixture") and arguments[0] not in effect.causes:
            return None
        further = getattr(self, f"_{kind}")(effect, now, *arguments)
        return [[step[0], effect.name, *step[1:]] for step in further]

    def _plan_next(self, effect: Effect) -> None:
        effect.cusum.renew(effect.background.usual_rate())
        effect.refit_at = self._attention.wait(effect)

    def _can_afford(self) -> bool:
        types = self._network.observed_types
        scale = max(types / 50, 1)
        refill = REFILL_PER_EVENT * max(scale, (50 / max(types, 11)) ** 3)
        # A robot that acts on what it learns has few events, and cannot wait.
        refill += 0.5 * bool(self._method.actions)
        lived = self._network.history.lived
        by_time = min(REFILL_PER_SECOND * (lived - self._paid_until), 0.4 * self._unpaid_events)
        earned = refill * self._unpaid_events + by_time
        self._spent = max(self._spent - earned, 0.0)
        self._unpaid_events, self._paid_until = 0, lived
        return self._spent < BUCKET_SIZE * scale

    def _discover(self, effect: Effect, now: float, start: int) -> list[Step]:
        refit = CauseSearch(self._method, self._network, effect, now, self._span)
        cause = refit.discover(self._rows(start))
        return [["tune", cause.name, True]] if cause else []

    def _background(self, effect: Effect, now: float, start: int) -> list[Step]:
        BackgroundRefit(self._method, self._network, effect, now, self._span).fit(self._rows(start))
        return []

    def _mixture(self, effect: Effect, now: float, start: int) -> list[Step]:
        BackgroundRefit(self._method, self._network, effect, now, self._span).fit_mixture(
            self._rows(start)
        )
        return []

    def _tune(self, effect: Effect, now: float, name: str, is_new: bool) -> list[Step]:
        cause = effect.causes[name]
        was_established = cause.plain.established
        CauseSearch(self._method, self._network, effect, now, self._span).tune(name)
        if name not in effect.causes or cause.inclusion < 0.5:
            return []
        if not (effect.salient or cause.plain.established):
            return []
        steps: list[Step] = []
        trials = sum(context.reliability.trials for context in cause.contexts)
        # A candidate that has lost a swap seldom wins later, so swaps are tried ever more rarely.
        growth = 2 if effect.salient or cause.compared_at * cause.plain.fitted < MANY_HITS else 4
        is_due = trials >= growth * cause.compared_at
        if is_due or (cause.plain.established and not was_established):
            turns = [effect.refits % 3] if was_established and not self._span else [0, 1]
            steps += [["alternatives", name, start, turns] for start in self._chunks()]
            cause.compared_at = trials
        elif effect.refits % (4 if effect.salient else 16) == 0:
            steps += [
                ["alternatives", name, start, [effect.refits // 4]] for start in self._chunks()
            ]
        if self._method.settings.sequences and (name != effect.name or cause.delays.is_sharp):
            search = effect.salient or bool(steps) or may_hide_sequence(cause)
            steps += self._sequence_steps(cause, search)
        if is_new and cause.plain.established and effect.salient:
            steps.append(["discover", cause.row - cause.row % TYPES_PER_STEP])
        return steps

    def _sequence_steps(self, cause: Cause, search: bool) -> list[Step]:
        steps: list[Step] = [["verify", cause.name, each.name] for each in cause.contexts[1:]]
        for context in cause.contexts if search else ():
            # A sequence has at most three events.
            if context.parent in (None, cause.name) and 0.001 < context.fitted < 0.98:
                steps += [["extend", cause.name, context.name, start] for start in self._chunks()]
        return steps

    def _alternatives(
        self, effect: Effect, now: float, name: str, start: int, turns: list[int]
    ) -> list[Step]:
        refit = SwapSearch(self._method, self._network, effect, now, self._span)
        candidates = refit.alternatives(name, self._rows(start))
        chosen = sorted({turn % len(candidates) for turn in turns}) if candidates else []
        return [["swap", name, list(candidates[index])] for index in chosen]

    def _swap(self, effect: Effect, now: float, name: str, candidate: list[Any]) -> list[Step]:
        winner = SwapSearch(self._method, self._network, effect, now, self._span).swap(
            name, Candidate(*candidate)
        )
        return [["tune", winner.name, False]] if winner else []

    def _extend(self, effect: Effect, now: float, name: str, parent: str, start: int) -> list[Step]:
        refit = SequenceSearch(self._method, self._network, effect, now, self._span)
        added = refit.extend(name, parent, self._rows(start))
        return [["verify", name, added.name]] if added else []

    def _verify(self, effect: Effect, now: float, name: str, sequence: str) -> list[Step]:
        chunks = self._chunks()
        rows = self._rows(chunks[effect.refits % len(chunks)])
        SequenceSearch(self._method, self._network, effect, now, self._span).verify(
            name, sequence, rows
        )
        return []

    def _chunks(self) -> range:
        return range(0, len(self._network.effects), TYPES_PER_STEP)

    def _rows(self, start: int) -> range:
        return range(start, min(start + TYPES_PER_STEP, len(self._network.effects)))


def _structure(effect: Effect) -> set[tuple[str, bool]]:
    contexts = (each for cause in effect.causes.values() for each in cause.contexts)
    return {(context.name, context.established) for context in contexts}
