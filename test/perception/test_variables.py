"""What perception declares, and what it makes of sensors that are slow, spiky and always moving."""

import math
import random

import numpy as np
import pytest
from perception_support import config_of, feed_all, flag, joints, make, odometry, scan, twist

from anticip_ros.core.events import Event
from anticip_ros.core.variables import Declaration, State
from anticip_ros.perception.perception import Perception

NEAR = "events: {near: {topic: t, signal: range, below: 1}}"


def observed(perception, timed, end=None):
    """The states and events, as (name, value) and names."""
    declared = set(perception.world.variables) | set(perception.world.meanings)
    found = [
        each
        for time, topic, message in timed
        for each in perception.observe(topic, message.__msgtype__, message, time)
    ]
    found += (perception.observe_until(end) if end else []) + perception.observe_rest()
    for each in found:
        if isinstance(each, Declaration):
            declared.update([each.name, *each.variable.events])
        assert each.name in declared
    return [
        (each.name, each.value) if isinstance(each, State) else each.name
        for each in found
        if not isinstance(each, Declaration)
    ]


def stream(messages, topic="t", period=0.1):
    return [(100 + period * index, topic, each) for index, each in enumerate(messages)]


def test_a_variable_says_what_it_is_whatever_its_topic_is_called():
    perception = Perception(keep_samples=True)
    timed = stream([odometry(0.3)] * 30, "donkey/cmd") + stream([twist(0.3)] * 30, "odom")
    observed(perception, sorted(timed, key=lambda each: each[0]))
    measured, asked = (perception.world.meaning(f"{t}/forward") for t in ("donkey/cmd", "odom"))
    assert (asked.is_command, measured.is_command, asked.is_like(measured)) == (True, False, True)
    assert (measured.variable.period, asked.variable.period) == (0.1, 0.0)
    assert perception.world.signals["odom:linear.x"].unit == "m/s"
    times, values = perception.take_samples()["donkey/cmd:twist.twist.linear.x"]
    assert (times[0], list(values)) == (100, [0.3] * 30)
    assert not perception.take_samples()


def test_a_joints_signal_has_its_name():
    perception = Perception()
    observed(perception, stream([joints(["elbow"], velocity=[0.5])] * 3))
    assert list(perception.world.signals) == ["t:velocity[elbow]"]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([flag(True), flag(False)], [("t", "true"), "t/false"]),
        ([make("std_msgs/String", data=each) for each in "ab"], [("t", "a"), "t/b"]),
        ([make("std_msgs/Int32", data=each) for each in (0, 1)], [("t", "0"), "t/1"]),
    ],
)
def test_a_state_starts_with_a_value_that_is_no_event(messages, expected):
    assert observed(Perception(), stream(messages, period=2)) == expected


def test_a_way_back_that_has_no_name_is_passed_on_and_so_is_blindness():
    distances = [5, 5, 0.5, 5, 5, math.nan, math.nan, math.nan, 5, 5, 0.0, 0.0, 0.0, 0.5]
    assert observed(
        Perception(config_of(NEAR)), stream(scan([each] * 8) for each in distances)
    ) == [
        ("near", "false"),
        "near",
        ("near", "false"),
        ("near", "unknown"),
        ("near", "false"),
        ("near", "unknown"),
        "near",
    ]


def test_the_states_of_a_silent_sensor_are_unknown_until_it_is_back():
    perception = Perception()
    observed(perception, stream([odometry(0.3)] * 20), end=110)
    assert perception.world.holds("t/forward") is None
    assert ("t/speed", "forward") in observed(perception, [(111, "t", odometry(0.3))])


def test_a_motion_is_unknown_until_its_noise_can_be_told_from_it():
    speeds = np.random.default_rng(0).normal(0.3, 0.02, 12)
    found = observed(Perception(), stream(map(odometry, speeds)))
    assert [value for name, value in found if name == "t/speed"] == ["unknown", "forward"]


def test_joints_that_take_turns_stay_known():
    messages = [joints([name], velocity=[0.0]) for name in "abbbb" * 40]
    found = observed(Perception(), stream(messages, period=0.05))
    assert [value for name, value in found if name == "t/a"] == ["unknown", "stop"]


def turns(values, period):
    return feed_all(Perception(), stream((odometry(0, each) for each in values), period=period))


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_sensor_that_is_always_turning_has_every_turn_on_time(seed):
    chance, values, expected = random.Random(seed), [0.0] * 3, []
    for number in range(60):
        side = (-1) ** number
        expected.append(Event("t/left" if side > 0 else "t/right", 100 + 0.2 * len(values)))
        size = side * chance.uniform(0.3, 1.5)
        values += [chance.gauss(size, 0.03) for _ in range(chance.randint(2, 5))]
    assert turns(values, 0.2) == [(name, pytest.approx(time)) for name, time in expected]


@pytest.mark.parametrize("level", [0.0, 0.5])
@pytest.mark.parametrize("period", [0.02, 0.2])
def test_lone_spikes_are_no_events(level, period):
    values = np.random.default_rng(0).normal(level, 0.005, 600)
    values[30::17], values[38::17] = 15.0, -15.0
    assert turns(values, period) == []


def test_a_velocity_that_comes_in_pulses_between_exact_zeros_is_one_motion():
    events = turns([0.0] * 20 + [2.0, 0.0, 0.0, 0.0] * 20 + [0.0] * 20, 0.05)
    assert events == [("t/left", 101), ("t/straight", pytest.approx(105, abs=0.25))]


def test_a_change_that_takes_long_to_confirm_is_dated_from_its_start_and_keeps_its_place():
    noise = np.random.default_rng(0).normal(0, 0.04, 200)
    values = noise + np.repeat([0, 0.5, 0], [100, 50, 50])
    bell = [(100.0, "bell", flag(False)), (115.15, "bell", flag(True))]
    timed = sorted(stream(odometry(0, each) for each in values) + bell, key=lambda each: each[0])
    events = feed_all(Perception(), timed)
    assert events == [("t/left", 110), ("t/straight", pytest.approx(115)), ("bell/true", 115.15)]


def test_a_change_that_a_slow_sensor_catches_half_way_began_with_that_sample():
    assert turns([1.0] * 20 + [0.4, -1, -1, -1], 0.2) == [("t/right", pytest.approx(104))]
