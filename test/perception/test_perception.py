import math
import pickle
import tracemalloc

import numpy as np
import pytest
from perception_support import (
    config_of,
    feed_all,
    flag,
    image,
    joints,
    make,
    names,
    odometry,
    scan,
    twist,
)

from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.perception.perception import MAX_NAMES, Perception

MOVES = """
events:
  cause: {topic: a, signal: speed, above: 0.5}
  effect: {topic: b, signal: speed, above: 0.5}
"""


def stamped(speed, stamp):
    seconds, fraction = divmod(stamp, 1)
    return odometry(
        speed, header={"stamp": {"sec": int(seconds), "nanosec": round(fraction * 1e9)}}
    )


def test_a_latched_message_is_starting_state_and_later_ones_are_news():
    timed = [(0, "a", flag(False)), (5, "b", flag(True), True), (9, "b", flag(False), True)]
    assert feed_all(Perception(), [*timed, (12, "c", flag(True))]) == [
        ("b/false", 9),
        ("c/true", 12),
    ]


@pytest.mark.parametrize("stamp", [0.0, 37.2, 1.7e9 + 500, 1.7e9 - 500])
def test_stamps_of_another_clock_are_not_used(stamp):
    now = 1.7e9
    timed = [(now + i, "a", stamped(i, stamp and stamp + i)) for i in (0, 1)]
    assert feed_all(Perception(config_of(MOVES)), timed) == [("cause", now + 1)]


def test_a_cause_that_arrives_after_its_effect_is_put_back_by_its_stamp():
    timed = [(9, "a", stamped(0, 9)), (9, "b", stamped(0, 9))]
    timed += [(10.03, "b", stamped(1, 10.02)), (10.08, "a", stamped(1, 10.0))]
    events = feed_all(Perception(config_of(MOVES)), timed)
    assert events == [("cause", pytest.approx(10.0)), ("effect", pytest.approx(10.02))]


def test_times_of_arrival_out_of_order_are_sorted_as_far_as_reorder_allows():
    start = [(0, topic, flag(False)) for topic in "abc"]
    timed = [(5.05, "b", flag(True)), (5.0, "a", flag(True)), (3.0, "c", flag(True))]
    events = feed_all(Perception(), start + timed)
    assert events == [("c/true", pytest.approx(4.95)), ("a/true", 5.0), ("b/true", 5.05)]


@pytest.mark.parametrize("reorder", [0.0, 0.1])
def test_an_event_comes_out_as_soon_as_it_is_due(reorder):
    perception = Perception(PerceptionConfig(reorder=reorder))
    events = perception.feed("cmd_vel", "geometry_msgs/msg/Twist", twist(1), 1.7e9 + 0.3)
    if reorder:
        assert (events, perception.due) == ([], 1.7e9 + 0.3 + reorder)
        events = perception.advance(perception.due)
    assert (events, perception.due) == ([("cmd_vel/forward", 1.7e9 + 0.3)], math.inf)


def test_silence_on_a_contact_topic_is_release():
    touches = [(start + tick / 100, "bump", flag(True)) for start in (5, 9) for tick in range(30)]
    config = config_of("events: {hit: {topic: bump, release_after: 0.2, ends: free}}")
    events = feed_all(Perception(config), touches, end=20)
    assert [name for name, _ in events] == ["hit", "free"] * 2
    assert events[1].time == pytest.approx(5.49)
    assert config.quiet_topics == ("bump",)
    automatic = feed_all(Perception(), [(0, "other", flag(False)), *touches], end=20)
    assert [name for name, _ in automatic] == ["bump/true", "bump/false"] * 2


def test_bumps_as_bits():
    config = "events: {left: {topic: t, field: data & 0x2}}"
    assert (
        names([make("std_msgs/UInt8", data=n) for n in (0, 1, 3, 2, 0, 2)], config) == ["left"] * 2
    )


def test_one_message_is_a_whole_command():
    commands = [twist(0.3), twist(0.2), twist(0, 1), twist()]
    expected = ["t/forward", "t/stop", "t/left", "t/straight"]
    assert names(commands, period=4.0) == expected


def test_a_stream_of_commands_that_starts_again_is_a_new_command():
    bursts = [(start + tick / 10, "cmd_vel", twist(0.3)) for start in (0, 5) for tick in range(10)]
    assert feed_all(Perception(), bursts) == [("cmd_vel/forward", 0), ("cmd_vel/forward", 5)]


def test_a_sensor_falls_silent_and_comes_back():
    timed = [(start + tick / 10, "odom", odometry()) for start in (0, 9) for tick in range(40)]
    events = feed_all(Perception(), timed)
    assert events == [("odom/silent", pytest.approx(4.45)), ("odom/back", 9)]


def test_a_steady_sensor_is_missed_even_if_it_never_began():
    healthy = Perception()
    sources = {"odom": odometry(), "cmd_vel": twist()}
    feed_all(healthy, [(tick / 10, *each) for tick in range(50) for each in sources.items()])
    assert healthy.steady == {"odom": 0.55}
    assert healthy.resolutions["odom/forward"] == 0.1
    later = Perception(PerceptionConfig(steady=healthy.steady))
    assert feed_all(later, [(0, "cmd_vel", twist())], end=9) == [("odom/silent", 5.55)]


def test_bad_messages_are_counted_and_the_next_ones_work():
    dark, lit = (image(np.full((4, 4), shade, np.uint8), "mono8") for shade in (10, 200))
    bad = image(np.zeros((4, 4), np.uint8), "mono8", step=3)
    perception = Perception()
    timed = [(tick / 10, "/cam", each) for tick, each in enumerate([bad, dark, dark, bad, lit])]
    assert feed_all(perception, [*timed, (math.nan, "/cam", dark)]) == [("cam/brighter", 0.4)]
    assert perception.skipped == {"/cam": 3}


def test_a_sector_that_loses_all_its_beams_is_not_clear():
    config = "events: {near: {topic: t, signal: range, below: 1, ends: clear}}"
    assert names([scan([each] * 8) for each in (5, 0.5, 0.0, math.nan, 0.5)], config) == ["near"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ("field: dat", "Did you mean 'data'"),
        ("signal: speed, above: 1", "use `field`"),
        ("above: 1", "cannot take 'hi'"),
    ],
)
def test_a_rule_that_does_not_fit_its_topic_is_an_error(keys, problem):
    with pytest.raises(InputError, match=problem):
        names([make("std_msgs/String", data="hi")], f"events: {{it: {{topic: t, {keys}}}}}")


def test_ever_new_strings_are_shed_and_reported_in_bounded_memory():
    perception, message = Perception(), make("std_msgs/String")

    def chatter(numbers):
        for number in numbers:
            message.data = f"{number} " * 50
            yield number + 2.0, "/chat", message

    assert len(feed_all(perception, [(0, "a", flag(False))])) == 0
    assert len(feed_all(perception, chatter(range(100)))) == 32
    tracemalloc.start()
    assert feed_all(perception, chatter(range(100, 5000))) == []
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert perception.shed == {"chat": 5000 - 32}
    assert grown < 20_000


def test_names_are_limited_over_all_topics():
    perception = Perception()
    timed = [(2 + n, f"t{n % 50}", make("std_msgs/String", data=str(n))) for n in range(1500)]
    assert len(feed_all(perception, [(0, "a", flag(False)), *timed])) == MAX_NAMES
    assert perception.shed.total() == 1500 - MAX_NAMES


def test_ever_new_joints_are_shed_and_reported():
    perception = Perception()
    feed_all(perception, [(n / 10, "/j", joints([f"j{n}"], velocity=[0])) for n in range(400)])
    assert len(perception.rules_of("/j")) == 256
    assert perception.shed["j"] >= 400 - 256


@pytest.mark.parametrize("time", [math.nan, math.inf, -math.inf, 1.7e12])
def test_an_impossible_time_changes_nothing(time):
    perception = Perception()
    feed_all(perception, [(0, "/t", flag(False)), (time, "/t", flag(True))], end=time)
    assert feed_all(perception, [(5, "/t", flag(True))]) == [("t/true", 5)]
    assert perception.skipped == {"/t": 1}


def test_which_topics_are_wanted():
    text = "events: {a: {topic: anticip/inject, change: any}}\nperception: {ignore: /debug/*, %s}"
    topics = ["/anticip/inject", "/r1/anticip/inject", "/debug/x", "/robot_description", "/mode"]
    for automatic, wanted in (("", topics[:1]), ("automatic: true", topics[::4])):
        perception = Perception(config_of(text % automatic))
        assert [each for each in topics if perception.wants(each, "std_msgs/msg/String")] == wanted
    assert perception.required_topics == ("anticip/inject",)


def test_a_config_survives_json_and_pickle_and_damage_is_named():
    config = config_of("events: {a: {topic: t, signal: range, sector: [0, 9], bands: [x, 1, y]}}")
    assert (
        PerceptionConfig.from_json(config.to_json()) == pickle.loads(pickle.dumps(config)) == config
    )
    with pytest.raises(InputError, match="damaged"):
        PerceptionConfig.from_json({"rules": [{"name": "a"}]})
