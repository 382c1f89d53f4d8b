"""Fills a ROS message from a Gazebo one, or the other way, as ros_gz_bridge does."""

from array import array
from collections.abc import Callable
from typing import Any

Conversion = Callable[[Any, Any], None]


def _copy(source: Any, target: Any, fields: str = "xyz") -> None:
    for field in fields:
        setattr(target, field, getattr(source, field))


def _header(gz: Any, ros: Any) -> dict[str, str]:
    """Returns what else the Gazebo header holds."""
    extras = {
        entry.key: entry.value[0].replace("::", "/") for entry in gz.header.data if entry.value
    }
    ros.header.stamp.sec = gz.header.stamp.sec
    ros.header.stamp.nanosec = gz.header.stamp.nsec
    ros.header.frame_id = extras.get("frame_id", "")
    return extras


def _data(source: Any, target: Any) -> None:
    target.data = source.data


def _twist(source: Any, target: Any) -> None:
    _copy(source.linear, target.linear)
    _copy(source.angular, target.angular)


def _odometry(gz: Any, ros: Any) -> None:
    ros.child_frame_id = _header(gz, ros).get("child_frame_id", "")
    _copy(gz.pose.position, ros.pose.pose.position)
    _copy(gz.pose.orientation, ros.pose.pose.orientation, "xyzw")
    _twist(gz.twist, ros.twist.twist)


def _scan(gz: Any, ros: Any) -> None:
    _header(gz, ros)
    ros.angle_min, ros.angle_max, ros.angle_increment = gz.angle_min, gz.angle_max, gz.angle_step
    ros.range_min, ros.range_max = gz.range_min, gz.range_max
    ros.ranges = array("f", gz.ranges)


def _image(gz: Any, ros: Any) -> None:
    _header(gz, ros)
    ros.width, ros.height, ros.step = gz.width, gz.height, gz.step
    ros.encoding = "rgb8"  # The only format that our worlds use.
    ros.data = array("B", gz.data)


def _imu(gz: Any, ros: Any) -> None:
    _header(gz, ros)
    _copy(gz.orientation, ros.orientation, "xyzw")
    _copy(gz.angular_velocity, ros.angular_velocity)
    _copy(gz.linear_acceleration, ros.linear_acceleration)


# By direction and Gazebo type: the module that defines the type, and the conversion.
CONVERSIONS: dict[tuple[str, str], tuple[str, Conversion]] = {
    ("GZ_TO_ROS", "gz.msgs.Boolean"): ("boolean_pb2", _data),
    ("GZ_TO_ROS", "gz.msgs.IMU"): ("imu_pb2", _imu),
    ("GZ_TO_ROS", "gz.msgs.Image"): ("image_pb2", _image),
    ("GZ_TO_ROS", "gz.msgs.LaserScan"): ("laserscan_pb2", _scan),
    ("GZ_TO_ROS", "gz.msgs.Odometry"): ("odometry_pb2", _odometry),
    ("ROS_TO_GZ", "gz.msgs.Empty"): ("empty_pb2", lambda ros, gz: None),
    ("ROS_TO_GZ", "gz.msgs.StringMsg"): ("stringmsg_pb2", _data),
    ("ROS_TO_GZ", "gz.msgs.Twist"): ("twist_pb2", _twist),
}
