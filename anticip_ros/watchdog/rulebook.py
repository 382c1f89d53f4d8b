"""The pairs that are watched, each with its norm."""

from collections import defaultdict

from anticip_ros.core.states import is_echo, source_of
from anticip_ros.watchdog.norms import Norm, Promise, Record
from anticip_ros.watchdog.promises import Pair

Key = tuple[str, str, str]
"""A cause, an effect, and the state that held in the effect's place."""
Records = dict[Key, Record]


class Rulebook:
    def __init__(self, pairs: dict[Pair, Promise], records: Records) -> None:
        self.pairs, self.records = pairs, records
        self.of_cause: dict[str, list[Promise]] = defaultdict(list)
        for promise in pairs.values():
            self.of_cause[promise.cause].append(promise)
        self._norms: dict[Key, Norm] = {}

    def norm(self, key: Key) -> Norm:
        if key not in self._norms:
            cause, effect, state = key
            promise, kin = self.pairs[cause, effect], self._kin(cause, effect)
            self._norms[key] = Norm(promise, self.records.get(key), kin, bool(state))
        return self._norms[key]

    def _kin(self, command: str, motion: str) -> Record | None:
        if not is_echo(command, motion):
            return None
        records = [
            record
            for (cause, effect, _), record in self.records.items()
            if source_of(effect) == source_of(motion) and is_echo(cause, effect)
        ]
        trials, misses = sum(each.trials for each in records), sum(each.misses for each in records)
        return Record(trials, misses) if records else None
