"""Fits the thresholds of automatic rules to what a recording holds."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from anticip_ros.perception.config import Rule, topic_key
from anticip_ros.perception.perception import Perception
from anticip_ros.perception.topic_monitor import BAD_MESSAGE
from anticip_ros.perception.watch import Watch

MOST_SAMPLES = 8192
THINNING = 5
"""Neither 2 nor 3, so as to keep meeting each of the publishers that take turns on a topic."""
MOTION_SIGNALS = ("speed", "turn", "turning", "velocity", "position")
LEAST_SCALE = 0.2
"""A slow robot's edges shrink no further: below that lies the drift of one that stands still."""


class Fitted(NamedTuple):
    rule: Rule
    type_name: str
    usual: tuple[float, float] | None
    """What 98% of the finite values lay between."""


class Survey:
    """Is fed like `Perception`, and keeps an even sample of the values of every automatic rule."""

    def __init__(self) -> None:
        self.perception = Perception()
        self._types: dict[str, str] = {}
        self._watches: dict[str, list[Watch]] = defaultdict(list)
        self._samples: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._seen: Counter[str] = Counter()
        self._strides: dict[str, int] = defaultdict(lambda: 1)

    def feed(self, topic: str, type_name: str, message: Any, time: float, latched: bool) -> None:
        self.perception.feed(topic, type_name, message, time, latched)
        topic = topic_key(topic)
        self._types[topic] = type_name
        self._seen[topic] += 1
        watches = self._watches[topic]
        watches += map(Watch, self.perception.rules_of(topic)[len(watches) :])
        if self._seen[topic] == MOST_SAMPLES * self._strides[topic]:
            self._strides[topic] *= THINNING
            for watch in watches:
                samples = self._samples[topic, watch.rule.name]
                samples[:] = samples[::THINNING]
        if self._seen[topic] % self._strides[topic] == 0:
            for watch in watches:
                with suppress(*BAD_MESSAGE):
                    if isinstance(value := watch.value(message, time), float):
                        self._samples[topic, watch.rule.name].append(value)

    def fitted(self) -> list[Fitted]:
        found, blind = [], self.perception.blind
        for topic, watches in sorted(self._watches.items()):
            for rule in (watch.rule for watch in watches if watch.rule.name not in blind):
                values = np.array(self._samples[topic, rule.name])
                finite = values[np.isfinite(values)]
                usual = tuple(np.percentile(finite, [1, 99]).tolist()) if len(finite) else None
                options = {**rule.options, **(self._fit(rule, finite) if usual else {})}
                if rule.detector == "silence" and topic in self.perception.steady:
                    options["silent_after"] = self.perception.steady[topic]
                found.append(Fitted(replace(rule, options=options), self._types[topic], usual))
        return found

    def _fit(self, rule: Rule, values: Any) -> dict[str, Any]:
        options = rule.options
        if rule.signal in MOTION_SIGNALS:
            scale = self._motion_scale(rule, values)
            bands = tuple(
                at if isinstance(at, str) else _rounded(at * scale) for at in options["bands"]
            )
            return {"bands": bands, "hysteresis": _rounded(options["hysteresis"] * scale)}
        if rule.signal in ("range", "nearest", "depth"):
            nearest, near, far = np.percentile(values, [2, 20, 90]).tolist()
            crosses = nearest < options["below"] < far - options["hysteresis"]
            if not crosses and far > 1.5 * nearest > 0:
                limit = min(max(near, 1.15 * nearest), far / 1.3)
                return {"below": _rounded(limit), "hysteresis": _rounded(limit / 8)}
        return {}

    def _motion_scale(self, rule: Rule, values: Any) -> float:
        """Edges shrink for a robot so slow that it would never cross them."""
        top = float(np.percentile(np.abs(values), 98))
        noise = float(np.median(np.abs(np.diff(values)))) if len(values) > 1 else math.inf
        edge = float(rule.options["bands"][3])
        share = 0.45 if rule.detector == "command" else 0.3
        moves = top > max(10 * noise, LEAST_SCALE * edge / share)
        return min(1.0, share * top / edge) if moves else 1.0


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
