"""Tests the outcomes that a model hands on against each link's tolerance."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.outcomes import Prediction
from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.tolerances import Tolerance
from anticip_ros.watchdog.watched_links import Pair, WatchedLink, watched_links

USUAL_SILENCES = 3
"""A topic that fell silent so often in health is one that pauses."""


class Monitor:
    """A listener for `Outcomes`. It learns nothing and follows no trial itself."""

    def __init__(self) -> None:
        self.links: dict[Pair, WatchedLink] = {}
        self._tolerances: dict[tuple[str, str, str], Tolerance] = {}
        self._misses: dict[object, int] = defaultdict(int)
        self._suspicion: dict[str, tuple[float, float]] = {}
        """By part: the sum of its suspect delays in a row, and when the last of them ended."""
        self._reported: dict[str, Prediction] = {}
        """By effect: the latest that was reported missing, and may still come late."""
        self._unseen: set[str] = set()
        """The topics whose silence or blindness has been dealt with, until they are back."""

    def on_alarm(self, alarm: Alarm, prediction: Prediction | None) -> None:
        raise NotImplementedError

    def watch(
        self, model: Anticipator, keep: Collection[Pair] = (), most_trials: int | None = None
    ) -> None:
        """Take the links that a model has now. Those in `keep` stay as they were."""
        kept = {pair: self.links[pair] for pair in keep if pair in self.links}
        self.links = watched_links(model, most_trials) | kept
        self._tolerances.clear()

    def accept_change(self, model: Anticipator, effects: Collection[str]) -> None:
        """These events now come otherwise: judge them by what the model learns from here on."""
        for effect in effects:
            model.method.forget_trials(effect)
        for pair, link in self.links.items():
            if link.effect in effects:
                self.links[pair] = replace(link, records={})
        self._tolerances.clear()

    def new_episode(self) -> None:
        self._misses.clear()
        self._suspicion.clear()
        self._reported.clear()
        self._unseen.clear()

    def check_liveness(self, model: Anticipator, event: str, time: float) -> None:
        """Call it before the model has counted the event."""
        meaning, seen = model.world.meaning(event), model.counts.get(event, 0)
        if meaning.variable.role != "liveness" or meaning.is_rest:
            return
        self._unseen.add(meaning.variable.topic)
        if seen < USUAL_SILENCES:
            reason = f"{meaning.variable.topic} has stopped publishing"
            self.on_alarm(Alarm(time, event, "silent", "", 1 / (1 + seen), reason), None)

    def window(self, cause: str, effect: str, before: str) -> Tolerance | None:
        if (link := self.links.get((cause, effect))) is None:
            return None
        if (key := (cause, effect, before)) not in self._tolerances:
            echoes = (each for each in self.links.values() if each.is_echo and link.is_echo)
            siblings = [
                r for each in echoes if each.part == link.part for r in each.records.values()
            ]
            self._tolerances[key] = Tolerance(link, before, siblings)
        return self._tolerances[key]

    def on_blind(self, cause: str, effect: str, time: float) -> None:
        """A range may be unknown in open space, but a robot always knows how it moves."""
        link = self.links.get((cause, effect))
        if (
            link
            and link.target.is_motion
            and (topic := link.target.variable.topic) not in self._unseen
        ):
            self._unseen.add(topic)
            reason = f"{link.target.variable.name} has no value, though its topic is publishing"
            self.on_alarm(Alarm(time, effect, "silent", "", 1.0, reason), None)

    def on_arrival(self, answered: list[Prediction], time: float) -> None:
        self._unseen.discard(tolerance_of(answered[0]).link.target.variable.topic)
        is_explained = any(each.window.earliest <= time - each.time for each in answered)
        for prediction in answered:
            if not prediction.is_overdue:
                self._test_delay(prediction, time, is_explained)
            elif self._reported.get(prediction.effect) is prediction:
                self._raise_mistimed(prediction, time, time)

    def on_miss(self, prediction: Prediction, time: float) -> None:
        tolerance = tolerance_of(prediction)
        self._misses[tolerance.run] += 1
        if (misses := self._misses[tolerance.run]) < tolerance.misses_to_alarm:
            return
        if prediction.came_early is not None:
            self._raise_mistimed(prediction, time, prediction.came_early)
            return
        self._reported[prediction.effect] = prediction
        run = f", {misses} times in a row" if misses > 1 else ""
        reason = (
            f"{prediction.effect} did not come {tolerance.delay:.3g} s after {prediction.cause}"
        )
        self._raise(prediction, time, "missing", reason + run)

    def _test_delay(self, prediction: Prediction, time: float, is_explained: bool) -> None:
        """Another cause, for which it is on time, may explain why the effect came early."""
        tolerance, delay = tolerance_of(prediction), time - prediction.time
        self._misses[tolerance.run] = 0
        part = tolerance.link.part
        total, counted_until = self._suspicion.get(part, (0.0, -math.inf))
        is_excused = is_explained and delay < tolerance.earliest
        suspicion = 0.0 if is_excused else tolerance.suspicion(delay)
        # What one command moves counts as one piece of evidence.
        if suspicion and (prediction.time >= counted_until or abs(suspicion) == 1):
            total = suspicion + (total if total * suspicion > 0 else 0.0)
            self._suspicion[part] = (total if abs(total) < 1 else 0.0, time)
            if abs(total) >= 1:
                remark = "" if abs(suspicion) == 1 else ", like those before it"
                self._raise_mistimed(prediction, time, time, remark)
        elif not suspicion and tolerance.clears(delay):
            self._suspicion.pop(part, None)

    def _raise_mistimed(
        self, prediction: Prediction, time: float, came: float, remark: str = ""
    ) -> None:
        usual, delay = tolerance_of(prediction).delay, came - prediction.time
        reason = (
            f"{prediction.effect} came {delay:.3g} s after {prediction.cause}, not {usual:.3g} s"
        )
        self._raise(prediction, time, "late" if delay > usual else "early", reason + remark)

    def _raise(self, prediction: Prediction, time: float, kind: str, reason: str) -> None:
        tolerance, began = tolerance_of(prediction), prediction.time
        effect, cause, due = prediction.effect, prediction.cause, began + tolerance.delay
        alarm = Alarm(time, effect, kind, cause, tolerance.confidence, reason, began, due)
        self.on_alarm(alarm, prediction)


def tolerance_of(prediction: Prediction) -> Tolerance:
    """The one that held when its cause came."""
    assert isinstance(prediction.window, Tolerance)
    return prediction.window
