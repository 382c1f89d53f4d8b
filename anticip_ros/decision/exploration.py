"""Which action to try, and when: each one at each of a few times after each kind of event.

This keeps count of tries and holds no values. What an action brings is for the model to learn.
"""

import math
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from random import Random
from typing import Any, NamedTuple

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.results import Rule
from anticip_ros.decision.leads import SLACK, Lead, Leads

BANDS = (0.0, 1.0, 2.0, 3.0, 4.5, 6.5, 9.0, 13.0, 18.0)
"""Seconds after an event. An action may pay in one of these stretches and in no other."""
ANY_TIME = ""
"""The situation that always holds."""
PROMPT_TRIES = 3
"""Tries of each action straight after each event. Later bands get one, to begin with."""
WATCHED_FIRST = 2
"""Occurrences of an event that are only watched, to see what happens by itself."""
HOPEFUL = 40
"""Occurrences of a threat in which an answer straight after it should have been found."""
LATE_ANSWERS = 20
"""Tries of a known answer just after its window."""
PAUSE = 1.0
LUCK_LASTS, LUCKY_ACTIONS, MOST_LUCK = 20.0, 3, 4
"""Good news within so many seconds earns each of the last few tries two more, a few times over."""


class Appetite(Enum):
    """How many more tries there are to be."""

    SATED = auto()
    """A fair answer is known here, so only what was never tried properly."""
    USUAL = auto()
    HOPEFUL = auto()
    """A reward is on offer, and has never come."""
    HUNGRY = auto()
    """A reward has come, and nothing is known to bring it."""


class Try(NamedTuple):
    action: str
    situation: str
    number: int
    watch_for: float = 0.0

    @property
    def reason(self) -> str:
        when = f" after {self.situation}" if self.situation else ""
        return f"{self.action}: exploring, try {self.number}{when}"


class Cell(NamedTuple):
    """A recent event, and the seconds since it."""

    situation: str
    lag: float

    @property
    def band(self) -> int:
        return bisect_right(BANDS, self.lag) - 1


class Explorer:
    def __init__(self, model: Anticipator, seed: int) -> None:
        self._model, self._random = model, Random(seed)
        self._record, self._restarts = model.tries.counts, model.tries.restarts
        self._recent: deque[tuple[float, str, list[Cell]]] = deque(maxlen=LUCKY_ACTIONS)
        self._leads = Leads(self._model.counts)
        self._late_answers: Counter[str] = Counter()
        self._dependable: dict[tuple[str, str], str] = {}
        self._salt = self._random.random()

    def suggest(
        self,
        now: float,
        actions: Sequence[str],
        settled: set[str],
        urgent: set[str],
        appetite: Appetite,
    ) -> Try | None:
        """The least tried pair that is due now. `urgent` situations come before all others."""
        is_hunting = appetite is Appetite.HUNGRY and not urgent
        if is_hunting and (lead := self._leads.due(self._situations(now), actions)):
            tries, _ = self._counts(lead.situation, lead.action, Cell("", lead.lag).band)
            return Try(lead.action, lead.situation, tries + 1, lead.wait + SLACK)
        pausing = bool(self._recent) and now - self._recent[-1][0] < PAUSE
        best, best_rank = None, math.inf
        for cell in self._situations(now):
            (situation, lag), band = cell, cell.band
            if situation not in urgent and (urgent or pausing or situation in settled):
                continue
            if self._recent and self._recent[-1][0] >= now - lag + BANDS[band] and situation:
                continue  # This stretch has had its action.
            seen = self._seen(situation)
            if seen <= WATCHED_FIRST:
                continue
            allowed = self._allowance(band, seen, situation in urgent, appetite)
            for action in actions:
                tries, luck = self._counts(situation, action, band)
                luck *= appetite is not Appetite.SATED
                if tries < allowed + 2 * luck and lag >= self._moment(band, tries):
                    rank: float = tries - 2 * luck + 2 * bool(band)
                    rank += (not situation) + self._random.random() / 2
                    if rank < best_rank:
                        best, best_rank = Try(action, situation, tries + 1), rank
        return best

    def is_following_a_lead(self, now: float, actions: Sequence[str]) -> bool:
        return self._leads.is_under_way(self._situations(now), actions)

    def may_answer_late(self, sequence: str) -> bool:
        """Each time that it is asked counts as a try."""
        self._late_answers[sequence] += 1
        return self._late_answers[sequence] <= LATE_ANSWERS

    def is_novel(self, situation: str, actions: Sequence[str]) -> bool:
        """Whether there is still something to try straight after this event."""
        if self._seen(situation) > WATCHED_FIRST + 2 * PROMPT_TRIES * len(actions):
            return False  # It has had its chances.
        counts = (self._counts(situation, action, 0) for action in actions)
        return any(tries < PROMPT_TRIES + 2 * luck for tries, luck in counts)

    def has_given_up(self, situation: str) -> bool:
        return self._seen(situation) > HOPEFUL

    def note_action(self, action: str, time: float) -> None:
        cells = list(self._situations(time))
        for cell in cells:
            self._row(cell.situation, action)[0][cell.band] += 1
        self._recent.append((time, action, cells))
        self._leads.note_action(action, cells, time)

    def note_reward(self, reward: str, time: float) -> None:
        if self._leads.confirm(time):
            return  # The tries around a repeat get no credit, or they would make a ritual.
        leads = (
            Lead(situation, action, lag, time - done, self._model.counts[situation])
            for done, action, cells in self._recent
            for situation, lag in cells
            if situation != ANY_TIME and time - done < LUCK_LASTS
        )
        self._leads.add(reward, leads)
        self.note_good_news(time)

    def note_good_news(self, time: float, rarer_than: float = 0) -> None:
        """Give the last tries another go, in the situations seen more often than `rarer_than`."""
        for done, action, cells in self._recent:
            likely = [
                cell for cell in cells if cell.situation and self._seen(cell.situation) > rarer_than
            ]
            # The event just before the action is the likeliest reason that it worked.
            nearest = min((cell.band for cell in likely), default=0)
            for cell in likely or cells[:1]:
                if cell.band == nearest and time - done < LUCK_LASTS:
                    luck = self._row(cell.situation, action)[1]
                    luck[nearest] = min(luck[nearest] + 1, MOST_LUCK)
            cells.clear()

    def follow_changes(self, rules: list[Rule], actions: Sequence[str]) -> None:
        """Start afresh in a situation whose dependable answer has stopped working."""
        changes = {(rule.cause, rule.effect): rule for rule in rules}
        for key, situation in list(self._dependable.items()):
            rule = changes.get(key)
            if rule is None or abs(rule.chance - rule.otherwise) < 0.15:
                del self._dependable[key]
                self._record.pop(situation, None)
                self._leads = Leads(self._model.counts)
                self._restarts[situation] = self._model.counts.get(situation, 0)
        for key, rule in changes.items():
            if rule.trials >= 6 and abs(rule.chance - rule.otherwise) > 0.5:
                if rule.sequence and rule.sequence.second in actions:
                    self._dependable[key] = rule.sequence.first
                elif rule.cause in actions and rule.trials >= 20:
                    self._dependable[key] = ANY_TIME

    def new_episode(self) -> None:
        self._recent.clear()
        self._leads.new_episode()

    def _situations(self, now: float) -> Iterator[Cell]:
        yield Cell(ANY_TIME, 0.0)
        observed, actions = self._model.counts, self._model.method.actions
        for name, trace in self._model.method.memory.traces.items():
            lag = now - trace.time
            if lag < BANDS[-1] and name in observed and name not in actions:
                yield Cell(name, lag)

    def _seen(self, situation: str) -> int:
        if situation == ANY_TIME:
            return WATCHED_FIRST + 1
        return self._model.counts.get(situation, 0) - self._restarts.get(situation, 0)

    @staticmethod
    def _allowance(band: int, seen: int, urgent: bool, appetite: Appetite) -> float:
        """It keeps growing, ever more slowly, since the world may come to offer something new."""
        if appetite is Appetite.SATED:
            return 0 if band else PROMPT_TRIES
        if urgent or (appetite is Appetite.HUNGRY and band < 3):
            return (0.5 if band else PROMPT_TRIES) + math.log2(1 + seen / 8)
        hope = min(seen, 64) / 16 if appetite is Appetite.HOPEFUL else 0
        if band:
            return 1 + int(hope / 2)  # One try may miss a window that is only a part of its band.
        return PROMPT_TRIES + int(hope + math.log(1 + seen / 64, 4))

    def _moment(self, band: int, tries: int) -> float:
        """When in the band to act: at once in the first, and elsewhere at a new point each try."""
        share = (self._salt + 0.618 * (tries + band)) % 1 * 0.6 if band else 0.0
        return BANDS[band] + share * (BANDS[band + 1] - BANDS[band])

    def _counts(self, situation: str, action: str, band: int) -> tuple[int, int]:
        row = self._record.get(situation, _NONE).get(action)
        return (row[0][band], row[1][band]) if row else (0, 0)

    def _row(self, situation: str, action: str) -> list[list[int]]:
        rows = self._record.setdefault(situation, {})
        return rows.setdefault(action, [[0] * (len(BANDS) - 1) for _ in range(2)])


_NONE: dict[str, Any] = {}
