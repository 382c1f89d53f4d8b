"""A replay decodes a bag by the bag's distro, and not by the one that it runs on."""

import struct

import pytest

pytest.importorskip("rclpy")

from bag_support import humble_bag

from anticip_ros import Anticipator


def test_humbles_range_is_replayed(ros, tmp_path):
    def reading(distance):  # Later distros have a variance after the range.
        fields = struct.pack("<iII4sB3x4f", 0, 0, 4, b"ir0\0", 1, 0.5, 0.1, 4.0, distance)
        return "/ir", "sensor_msgs/msg/Range", b"\0\1\0\0" + fields

    bag = humble_bag(tmp_path / "bag", *map(reading, ([2.0] * 5 + [0.3] * 5) * 3))
    replay = ros.start(python=("-m", "anticip_ros.nodes.replay"), bag=bag, model=tmp_path / "model")
    assert replay.wait() == 0
    assert Anticipator.load(tmp_path / "model").counts == {"ir/near": 3, "ir/clear": 2}
