"""The checks that every detector must pass, and then what each is for."""

import math
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from perception_support import config_of, feed_all, make, names

from anticip_ros.errors import InputError
from anticip_ros.perception.detectors import DETECTORS, detector_type
from anticip_ros.perception.perception import Perception

EXAMPLES = [
    "above: 2, hysteresis: 0.5, dwell: 0.25, ends: over",
    "below: 2, hysteresis: 0.5, denoise: true, ends: over",
    "bands: [low, -2, middle, 2, high], hysteresis: 1, dwell: 0.15",
    "detector: command, bands: [back, -1, stop, 1, ahead], hysteresis: 0.5, creep: 0.2",
    "edge: rising, ends: over, dwell: 0.15",
    "edge: rising, ends: over, release_after: 0.3",
    "detector: flag, ends: over",
    "change: value, most: 3",
    "jump: 6, down: fall",
    "detector: number",
    "silent_after: 0.5, ends: over",
    "detector: message, rest: 0.2",
]
every_detector = pytest.mark.parametrize("keys", EXAMPLES)

values = st.sampled_from([0.0, 0.0, 1.0, 5.0, -5.0, math.inf, -math.inf, math.nan, 1e308])
gaps = st.sampled_from([0.0, 0.01, 0.1, 0.1, 2.0])
streams = st.lists(st.tuples(gaps, values, st.integers(1, 12)), max_size=8)


def entry(keys):
    return f"events: {{it: {{topic: t, {keys}}}}}"


def number(value):
    return make("std_msgs/Float64", data=value)


def timed(stream):
    time = 100.0
    for gap, value, repeats in stream:
        for _ in range(repeats):
            yield (time := time + gap), "t", number(value)


def test_every_detector_has_an_example():
    covered = {config_of(entry(keys)).rules[0].detector_type for keys in EXAMPLES}
    assert covered == set(DETECTORS.values())


@every_detector
@given(stream=streams)
def test_events_are_ordered_named_as_declared_and_alike_however_time_is_told(keys, stream):
    config = config_of(entry(keys))
    plain, ticking, events = Perception(config), Perception(config), []
    expected = feed_all(plain, timed(stream), end=400.0) if stream else []
    for time, topic, message in timed(stream):
        settled = ticking.settled
        if settled > -math.inf:
            events += ticking.advance(min(ticking.due, time)) + ticking.advance(time)
        events += (new := ticking.feed(topic, message.__msgtype__, message, time))
        assert all(event.time >= settled for event in new)
    events += ticking.advance(400.0) + ticking.flush()
    assert events == expected == sorted(expected, key=lambda event: event.time)
    assert not plain.skipped
    detector = config.rules[0].new_detector()
    assert all(name in detector.events or name.startswith("it/") for name, _ in events)
    states = [
        name
        for name, _ in events
        if name in detector.values.values() and all(detector.values.values())
    ]
    assert "command" in keys or all(a != b for a, b in pairwise(states))
    plain.reset()
    assert not stream or feed_all(plain, timed(stream), end=400.0) == expected


@every_detector
def test_a_real_change_is_an_event(keys):
    stream = [(0.1, 0.0, 30), (0.1, 5.0, 30), (1.0, 0.0, 1), (0.1, 0.0, 30)]
    assert feed_all(Perception(config_of(entry(keys))), timed(stream))


@every_detector
@pytest.mark.parametrize("value", [0.0, 5.0])
def test_a_latched_value_is_no_event(keys, value):
    latched = [(0.0, "other", number(0)), (2.0, "t", number(value), True)]
    assert feed_all(Perception(config_of(entry(keys))), latched) == []


def events_of(keys, readings, period=0.1):
    return names(map(number, readings), entry(keys), period=period)


def test_hysteresis_stops_chatter():
    wobble = [0, 2.1, 1.9, 2.1, 1.6, 2.1, 1.4]
    assert events_of("above: 2, hysteresis: 0.5, ends: over", wobble) == ["it", "over"]
    assert events_of("above: 2", wobble) == ["it"] * 3


def test_dwell_passes_over_a_blip_and_needs_no_second_message():
    stream = [(1, 0, 1), (1, 5, 1), (0.4, 0, 1), (1, 5, 1)]
    perception = Perception(config_of(entry("above: 2, dwell: 0.5")))
    assert feed_all(perception, timed(stream), end=110) == [("it", pytest.approx(103.9))]


def test_bands_name_where_the_value_ends_up():
    keys = "bands: [cold, 10, mild, 25, hot], hysteresis: 2"
    assert events_of(keys, [5, 30, 24, 22, 9, 7]) == ["hot", "mild", "cold"]


def test_the_edges_of_a_flag():
    pulse = [0, 1, 1, 0]
    assert events_of("edge: falling", pulse) == ["it"]
    assert events_of("edge: both", pulse) == ["it", "it"]


def test_a_rate_of_change():
    assert events_of("per_second: true, above: 5", [0, 0, 0.1, 0.2, 1.2, 1.3]) == ["it"]


@pytest.mark.parametrize("noise", [1e-6, 0.1, 100])
def test_a_jump_is_measured_against_the_learned_noise(noise):
    gauss = random.Random(0).gauss
    levels = [0] * 3000 + [15] * 100 + [0] * 100
    readings = [noise * gauss(level, 1) for level in levels]
    assert events_of("jump: 8, down: fall", readings) == ["it", "fall"]


@pytest.mark.parametrize("level", [0.0, 0.99, 1.0, 0.95, 0.9])
@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_denoising_is_quiet_even_on_the_edge_and_quick_on_a_step(level, noise):
    gauss = random.Random(1).gauss
    readings = [gauss(level, noise) for _ in range(600)] + [gauss(-2, noise), gauss(4, noise)]
    keys = "above: 1, hysteresis: 0.1, denoise: true"
    settling = events_of(keys, readings[:-2])
    assert len(settling) <= (abs(level - 1) < noise / 2)
    assert events_of(keys, readings) == [*settling, "it"]


def test_a_creeping_command_is_none_for_a_fast_robot():
    keys = "detector: command, bands: [back, -1, stop, 1, ahead], hysteresis: 0.5, creep: 0.2"
    assert events_of(keys, [1.5, 0, 50, 0, 1.5, 0, 2.5]) == ["ahead", "stop"] * 2 + ["ahead"]


PLUGIN = """
from dataclasses import dataclass
from anticip_ros.perception.detectors import Detector

@dataclass
class Multiple(Detector):
    of: int = 2

    def update(self, value, time):
        return None if value % self.of else self.name
"""


def test_an_installed_package_adds_a_detector(tmp_path, monkeypatch):
    (tmp_path / "my_detectors.py").write_text(PLUGIN)
    (info := tmp_path / "my_detectors-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_detectors\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[anticip_ros.detectors]\nmultiple = my_detectors:Multiple\n"
        "gone = my_detectors:Gone\nother = math:sin\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert events_of("detector: multiple, of: 3", range(1, 8)) == ["it", "it"]
    for name, problem in [("multiples", "Did you mean"), ("gone", "load"), ("other", "subclass")]:
        with pytest.raises(InputError, match=problem):
            detector_type(name)
