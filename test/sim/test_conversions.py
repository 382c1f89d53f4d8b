from importlib import import_module

import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, LaserScan

from anticip_ros.errors import InputError
from anticip_ros.sim.conversions import CONVERSIONS
from anticip_ros.sim.installation import bindings

HEADER = {
    "stamp": {"sec": 3, "nsec": 4},
    "data": [
        {"key": "frame_id", "value": ["robot::base"]},
        {"key": "child_frame_id", "value": ["wheel"]},
    ],
}


def converted(gz_name, ros, **fields):
    try:
        _, messages = bindings()
    except InputError:
        pytest.skip("Gazebo's Python bindings are not installed")
    module, convert = CONVERSIONS["GZ_TO_ROS", f"gz.msgs.{gz_name}"]
    convert(getattr(import_module(f"{messages}.{module}"), gz_name)(header=HEADER, **fields), ros)
    stamp = ros.header.stamp
    assert (stamp.sec, stamp.nanosec, ros.header.frame_id) == (3, 4, "robot/base")
    return ros


def test_odometry_keeps_its_pose_its_twist_and_its_frames():
    pose = {"position": {"x": 1, "y": 2}, "orientation": {"z": 0.6, "w": 0.8}}
    odometry = converted("Odometry", Odometry(), pose=pose, twist={"angular": {"z": 5}})
    assert odometry.child_frame_id == "wheel"
    assert (odometry.pose.pose.position.y, odometry.pose.pose.orientation.w) == (2, 0.8)
    assert odometry.twist.twist.angular.z == 5


def test_a_scan_keeps_its_angles_and_its_beams_without_a_return():
    scan = converted("LaserScan", LaserScan(), angle_min=-1, angle_step=2, ranges=[1, float("inf")])
    assert (scan.angle_min, scan.angle_increment, list(scan.ranges)) == (-1, 2, [1, float("inf")])


def test_an_imu_keeps_rates_and_accelerations_apart():
    imu = converted("IMU", Imu(), angular_velocity={"z": 1}, linear_acceleration={"z": 9.8})
    assert (imu.angular_velocity.z, imu.linear_acceleration.z) == (1, 9.8)
