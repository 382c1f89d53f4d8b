"""Finds out how a model's links fare on the events in its journal.

A link's own figures include the trials from before it was found, and those whose effect held
already. These records leave both out, and keep the exact delays.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.journal import BREAK
from anticip_ros.watchdog.judge import Judge
from anticip_ros.watchdog.norms import Record
from anticip_ros.watchdog.promises import Promises
from anticip_ros.watchdog.rulebook import Key, Records, Rulebook

ENOUGH_TRIALS = 20
"""With fewer in a journal that has lost its start, a rare link is judged by its own figures."""


def note_resolutions(model: Anticipator, resolutions: Mapping[str, float] | None) -> None:
    """Keep how coarsely each sensor's events are timed: a delay may differ by that much."""
    for event, seconds in (resolutions or {}).items():
        known = model.metadata.setdefault("resolutions", {})
        known[event] = max(seconds, known.get(event, 0.0))


def note_change(model: Anticipator, effects: Iterable[str]) -> None:
    """What is in the journal so far no longer says what is normal for these events."""
    model.metadata.setdefault("changed_at", {}).update(dict.fromkeys(effects, model.journal.end))


class Calibration:
    """It can be worked on a little at a time, while the model goes on learning."""

    def __init__(self, model: Anticipator, promises: Promises) -> None:
        self.records: Records | None = None
        """None until the work is done."""
        self._promises = promises
        self._changed_at = dict(model.metadata.get("changed_at", {}))
        self._resolutions = dict(model.metadata.get("resolutions", {}))
        self._steps = self._run(model.journal.entries(), model.journal.entries())

    def work(self, most_events: int | None) -> None:
        for _ in islice(self._steps, most_events):
            pass

    def _run(self, *passes: Iterable[tuple[int, str, float]]) -> Iterator[None]:
        """The first pass finds the delays, and the second counts as the watchdog will count."""
        records: Records = {}
        for entries in passes:
            tally = _Tally(self._promises, records, self._changed_at, self._resolutions)
            for entry in entries:
                tally.read(*entry)
                yield
            records = tally.records
        is_whole = tally.events >= sum(self._promises.counts.values())
        self.records = records if is_whole else self._without_rare(records)

    def _without_rare(self, records: Records) -> Records:
        trials: Counter[tuple[str, str]] = Counter()
        for key, record in records.items():
            trials[key[:2]] += record.trials
        linked = self._promises.linked.items()
        rare = {pair for pair, link in linked if trials[pair] < min(ENOUGH_TRIALS, link.trials)}
        return {key: record for key, record in records.items() if key[:2] not in rare}


class _Tally(Judge):
    def __init__(
        self,
        promises: Promises,
        guide: Records,
        changed_at: Mapping[str, int],
        resolutions: Mapping[str, float],
    ) -> None:
        super().__init__(promises, Rulebook(promises.echoes | promises.linked, guide))
        self.records: Records = {}
        self.events = self._place = 0
        self._changed_at, self._resolutions = changed_at, resolutions

    def read(self, place: int, event: str, time: float) -> None:
        self._place = place
        if event == BREAK:
            self.new_episode()
        else:
            self.events += 1
            self.observe(event, time)

    def on_outcome(self, key: Key, delay: float | None) -> None:
        if self._place > self._changed_at.get(key[1], -1):
            if key not in self.records:
                sampling = sum(self._resolutions.get(name, 0.0) for name in key[:2])
                self.records[key] = Record(resolution=sampling)
            self.records[key].add(delay)
