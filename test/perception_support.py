"""Messages of the standard types, and the events that a config makes of them."""

import math
import tempfile
from functools import cache

import numpy as np

from anticip_ros.perception.perception import Perception
from anticip_ros.storage.bags import BagWriter
from anticip_ros.storage.config import parse_config
from anticip_ros.storage.settings import parse_settings


@cache
def _builder():
    with tempfile.TemporaryDirectory() as folder, BagWriter(f"{folder}/bag") as bag:
        return bag.message


def make(kind, /, **fields):
    """A message of a type such as `std_msgs/Bool`, zero but for the fields."""
    return _builder()(kind.replace("/", "/msg/"), **fields)


def config_of(text=""):
    return parse_config(parse_settings(text)).perception


def feed_all(perception, timed, end=None):
    """The events of (time, topic, message) triples."""
    events = []
    for time, topic, message, *latched in timed:
        events += perception.feed(topic, message.__msgtype__, message, time, *latched)
    return events + (perception.advance(end) if end else []) + perception.flush()


def names(messages, config="", topic="/t", period=0.1):
    """The names of the events of one topic's messages at a steady rate."""
    timed = ((100 + period * index, topic, each) for index, each in enumerate(messages))
    return [event.name for event in feed_all(Perception(config_of(config)), timed)]


def flag(value):
    return make("std_msgs/Bool", data=value)


def twist(linear=0.0, angular=0.0):
    return make("geometry_msgs/Twist", linear={"x": linear}, angular={"z": angular})


def odometry(linear=0.0, angular=0.0, **fields):
    return make("nav_msgs/Odometry", twist={"twist": twist(linear, angular)}, **fields)


def scan(ranges, start=-math.pi, increment=None, range_min=0.1):
    return make(
        "sensor_msgs/LaserScan",
        ranges=ranges,
        angle_min=start,
        angle_increment=increment or 2 * math.pi / max(len(ranges), 1),
        range_min=range_min,
        range_max=10.0,
    )


def imu(acceleration=(0, 0, 9.81), rates=(0, 0, 0), orientation=(0, 0, 0, 1), covariance=0.0):
    return make(
        "sensor_msgs/Imu",
        linear_acceleration=dict(zip("xyz", acceleration, strict=True)),
        angular_velocity=dict(zip("xyz", rates, strict=True)),
        orientation=dict(zip("xyzw", orientation, strict=True)),
        orientation_covariance=[covariance] + [0] * 8,
    )


def joints(name, **fields):
    return make("sensor_msgs/JointState", name=name, **fields)


def image(pixels, encoding, padding=0, **fields):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    layout = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1]}
    layout["is_bigendian"] = pixels.dtype.byteorder == ">"
    return make("sensor_msgs/Image", encoding=encoding, data=rows.ravel(), **layout | fields)


def cloud(points, **fields):
    data = np.array(points, "<f4").reshape(-1, 3)
    layout = {
        "height": 1,
        "width": len(data),
        "point_step": 12,
        "row_step": 12 * len(data),
        "fields": [{"name": n, "offset": 4 * i, "datatype": 7} for i, n in enumerate("xyz")],
        "data": data.view(np.uint8).ravel(),
    }
    return make("sensor_msgs/PointCloud2", **layout | fields)
