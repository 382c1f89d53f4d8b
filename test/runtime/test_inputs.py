"""What counts as a sensor that is alive, and as one that the robot relies on."""

import math
import socket
import time
from types import SimpleNamespace

import numpy as np
import pytest

from anticip_ros.core.variables import Variable
from anticip_ros.core.world import World
from anticip_ros.runtime.bandwidth import RETRY_AFTER, Meter
from anticip_ros.runtime.channel import Channel
from anticip_ros.runtime.inputs import SETTLED_AFTER, Cadence, InputWatch
from anticip_ros.runtime.punishments import Punishments
from anticip_ros.runtime.signs_of_life import Screen
from anticip_ros.storage.acting_config import Safety

SCAN, IMAGE = "sensor_msgs/msg/LaserScan", "sensor_msgs/msg/Image"


def cloud(*coordinates):
    fields = [SimpleNamespace(name=n, offset=4 * i, datatype=7) for i, n in enumerate("xyz")]
    layout = {"width": len(coordinates) // 3, "height": 1, "point_step": 12, "row_step": 0}
    data = np.array(coordinates, "<f4").tobytes()
    return SimpleNamespace(fields=fields, is_bigendian=False, data=data, **layout)


def depth(value):
    layout = {"width": 2, "height": 2, "step": 4, "is_bigendian": False}
    return SimpleNamespace(encoding="16UC1", data=np.full(4, value, "<u2").tobytes(), **layout)


@pytest.mark.parametrize(
    ("kind", "message", "is_blank"),
    [
        ("PointCloud2", cloud(*[math.nan] * 6), True),
        ("PointCloud2", cloud(1, 0, 0, *[math.nan] * 3), False),
        ("PointCloud2", cloud(), False),
        ("Image", depth(0), True),
        ("Image", depth(900), False),
        ("Range", SimpleNamespace(range=math.nan, min_range=0.1, max_range=2), True),
        ("Range", SimpleNamespace(range=math.inf, min_range=0.1, max_range=2), False),
    ],
)
def test_a_message_with_no_valid_reading_is_no_sign_of_life(kind, message, is_blank):
    assert bool(Screen(f"sensor_msgs/msg/{kind}").flaw(message, None)) == is_blank


def test_a_driver_that_goes_round_its_buffers_is_no_sign_of_life():
    screen = Screen("nav_msgs/msg/Odometry")
    flaws = [bool(screen.flaw(None, stamp)) for stamp in (1, 2, 3, 1, 2, 3, 4, None, None)]
    assert flaws == [False] * 3 + [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("kind", "seconds", "is_required"),
    [(SCAN, 2, False), (SCAN, SETTLED_AFTER, True), (IMAGE, 600, False)],
)
def test_a_topic_that_is_only_found_is_required_once_it_is_no_passing_one(
    kind, seconds, is_required
):
    watch = InputWatch([], [], {}, Safety())
    watch.note_acting(True, now=0.0)
    for moment in (1, 1 + seconds):
        watch.connect("found", kind).hear(moment)
    assert bool(watch.report(seconds + 2).lost) == is_required


def test_a_found_lidar_that_is_blind_from_the_start_keeps_it_from_setting_off():
    watch = InputWatch([], [], {}, Safety())
    watch.connect("scan", SCAN).hear(5.0, flaw="no valid reading")
    assert watch.report(5.1).lost == "nothing new on scan: no valid reading"


@pytest.mark.parametrize(
    ("times", "is_steady"),
    [
        (np.arange(0, 1, 0.02), True),
        (np.arange(0, 10, 1.0), True),
        (np.arange(0, 0.2, 0.01), False),
        (np.arange(0, 300, 7.0), False),
    ],
    ids=["fast", "slow", "burst", "now and then"],
)
def test_a_topic_is_steady_if_it_keeps_publishing(times, is_steady):
    cadence = Cadence()
    for moment in times:
        cadence.hear(100 + moment)
    assert (cadence.timeout < math.inf) == is_steady


def test_a_stream_of_small_messages_can_be_heavy_and_one_that_brings_nothing_is_tried_again():
    fast, slow, mute = Meter(0.0), Meter(0.0), Meter(0.0)
    assert not any(fast.admits(300_000, frame / 30) for frame in range(90)) and fast.is_heavy
    assert [slow.admits(300_000, frame / 2) for frame in range(4)] == [False, False, True, True]
    assert [mute.is_wanted(now) for now in (1, 10, RETRY_AFTER + 1)] == [True, False, True]


def test_a_punished_state_is_punished_for_as_long_as_an_armed_robot_stays_in_it():
    world, punishments = World(), Punishments({"close": -1, "docked": 1})
    for name in ("close", "docked"):
        world.declare(Variable(name, "state", values=("false", "true"), events=("", name)))
        world.set(name, "true")

    def punished(times, armed=True):
        return [event for now in times for event in punishments.due(world, now, armed)]

    assert not punished(range(10), armed=False)
    assert punished(range(10, 17)) == [("close", 12), ("close", 14), ("close", 16)]
    world.set("close", "false")
    assert not punished(range(17, 30))


def test_a_channel_never_waits_for_a_reader_and_keeps_whole_items_in_order():
    ends = socket.socketpair()
    with ends[0], ends[1]:
        sender, receiver = map(Channel, ends)
        kept = [number for number in range(100) if sender.send((number, bytes(100_000)))]
        assert 10 < len(kept) < 100
        receiver.listen(lambda: None)
        sender.send_last(("last", b""))
        received = []
        while "last" not in received:
            received += [number for number, _ in receiver.take()]
            time.sleep(0.001)
        receiver.stop_listening()
    assert received == [*kept, "last"]
