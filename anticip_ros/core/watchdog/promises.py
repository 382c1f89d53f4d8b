"""Which of a model's links to hold a robot to, and by which norms."""

from collections import defaultdict
from collections.abc import Iterable

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import is_derived, missed_event
from anticip_ros.core.results import Link
from anticip_ros.core.states import States, is_command, is_echo, is_motion, source_of
from anticip_ros.core.watchdog.norms import Norm, Promise, Record
from anticip_ros.errors import InputError

Key = tuple[str, str, str]
"""A cause, an effect, and the state that held in the effect's place."""


class Promises:
    """A snapshot of a model: its links, and the pairs on record or named in `also`."""

    def __init__(
        self, model: Anticipator, states: States, also: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.records = _saved_records(model)
        self.of_cause: dict[str, list[Promise]] = defaultdict(list)
        self.averted_by: dict[str, list[tuple[str, float]]] = defaultdict(list)
        """The effects that an event averts, and for how long."""
        self._norms: dict[Key, Norm] = {}
        self._links: dict[str, list[Link]] = defaultdict(list)
        links = model.links()
        for link in links:
            self._links[link.cause].append(link)
        pairs = {(a, b): Promise(a, b) for a, b, *_ in (*self.records, *also)}
        for link in links:
            if averted := missed_event(link.effect):
                if not is_motion(averted):  # There, the states say more.
                    self.averted_by[link.cause].append((averted, link.latest))
            elif link.effect in model.counts and not self._is_habit(link, states, model):
                delays = model.delay_distribution(link.cause, link.effect)
                pairs[link.cause, link.effect] = Promise.of(link, delays)
        for promise in pairs.values():
            self.of_cause[promise.cause].append(promise)

    def norm(self, promise: Promise, state: str) -> Norm:
        key = (promise.cause, promise.effect, state)
        if key not in self._norms:
            self._norms[key] = Norm(promise, self.records.get(key), self._kin(promise), bool(state))
        return self._norms[key]

    def _is_habit(self, link: Link, states: States, model: Anticipator) -> bool:
        """How long a state lasts, and what someone chooses to do next and when, promise nothing."""
        follows_motion = is_motion(link.cause) or is_derived(link.cause)
        if link.effect in model.method.actions or (follows_motion and is_command(link.effect)):
            return True
        if link.cause in states.groups.get(link.effect, (link.effect,)):
            return True
        if is_command(link.cause) and is_motion(link.effect):
            return not is_echo(link.cause, link.effect)  # Any other motion is only on the way.
        return self._is_wait_for_next_round(link)

    def _is_wait_for_next_round(self, link: Link) -> bool:
        """Whether it is the slowest link of a cycle."""
        reached = [link.effect]
        for name in reached:
            quicker = {each.effect for each in self._links[name] if each.delay < link.delay}
            reached.extend(quicker.difference(reached))
        return link.cause in reached

    def _kin(self, promise: Promise) -> Record | None:
        if not is_echo(promise.cause, promise.effect):
            return None
        records = [
            record
            for (cause, effect, _), record in self.records.items()
            if source_of(effect) == source_of(promise.effect) and is_echo(cause, effect)
        ]
        trials, misses = sum(each.trials for each in records), sum(each.misses for each in records)
        return Record(trials, misses) if records else None


def _saved_records(model: Anticipator) -> dict[Key, Record]:
    try:
        return {
            (cause, effect, state): Record.from_json(*rest)
            for cause, effect, state, *rest in model.metadata.get("watchdog", ())
        }
    except (TypeError, ValueError):
        raise InputError("The model's watchdog records are damaged. Learn it again.") from None
