"""Whoever else drives the robot wins, and it does not take over again by itself."""

import os
import signal
import sys
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from robot_support import REPEAT, shipped
from ros_support import ROS2_RUN, wait_for
from std_msgs.msg import Bool

from anticip_ros.nodes import messages

CRUISE = "cruise: {linear: 0.1}\nsafety: {node_timeout: 30}"


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_a_zero_from_someone_else_on_our_topic_disarms_it(ros, robot, qos):
    teleop = ros.node.create_publisher(TwistStamped, "cmd_vel", qos)
    ros.start(config=shipped("turtlebot3"), armed=True)
    robot.wait_until_moving()
    robot.let_time_pass()
    assert robot.speeds[-1] and all(robot.speeds)  # A publisher that says nothing is no rival.
    teleop.publish(TwistStamped())
    robot.assert_stops(time.time())
    robot.assert_stays_still("disarmed: someone else drives on /cmd_vel")
    robot.arm()


def test_it_is_not_armed_under_someone_who_drives_already(ros, robot):
    ros.stream("cmd_vel", TwistStamped(), rate=50)
    ros.start(config=shipped("turtlebot3"), armed=True)
    robot.assert_stays_still("disarmed: someone else drives on /cmd_vel")
    assert not robot.commands


def test_a_second_copy_that_sends_the_very_same_commands_is_noticed(ros):
    speeds = ros.record("cmd_vel", Twist, lambda twist: twist.linear.x)
    copies = [ros.start(config=CRUISE, armed=True) for _ in range(2)]
    wait_for(lambda: any("disarmed: someone else drives" in each.output for each in copies))
    time.sleep(0.5)
    seen, since = len(speeds), time.monotonic()
    time.sleep(2)
    assert len(speeds) - seen < 1.5 * (time.monotonic() - since) / REPEAT  # One drives, at most.


def test_a_joystick_disarms_it_and_letting_go_does_not_move_it(ros, robot):
    joystick = ros.stream("joy_vel", None, kind=TwistStamped)
    ros.start(config=shipped("turtlebot3", yield_to=["joy_vel"]), armed=True)
    robot.wait_until_moving()
    wait_for(joystick.publisher.get_subscription_count)
    joystick.message = TwistStamped()
    wait_for(lambda: joystick.last_sent)
    robot.assert_stops(time.time())
    robot.assert_cannot_be_armed("someone else drives on joy_vel")
    joystick.message = None
    robot.let_time_pass()
    robot.assert_stays_still("disarmed")
    robot.arm()


def test_the_other_inputs_and_the_locks_of_a_mux_need_no_listing(ros, robot):
    mux = ros.other_node("twist_mux")
    for topic, kind in (("cmd_vel", TwistStamped), ("key_vel", TwistStamped), ("pause", Bool)):
        mux.create_subscription(kind, topic, lambda _: None, 10)
    keys, lock = ros.publisher("key_vel", TwistStamped), ros.publisher("pause", Bool)
    ros.start(config=shipped("turtlebot3"), armed=True)
    robot.wait_until_moving()
    wait_for(lambda: keys.get_subscription_count() == lock.get_subscription_count() == 2)
    lock.publish(Bool(data=False))
    robot.let_time_pass(3)
    assert all(robot.speeds)
    wait_for(lambda: lock.publish(Bool(data=True)) or not robot.speeds[-1])
    robot.let_time_pass(12)
    robot.assert_cannot_be_armed("someone else drives on pause")
    lock.publish(Bool(data=False))
    robot.arm()
    keys.publish(TwistStamped())
    robot.assert_stops(time.time())
    wait_for(lambda: robot.reason == "disarmed: someone else drives on key_vel")


def test_a_recorder_is_not_taken_for_the_base(ros, robot):
    recorder = ros.other_node("rosbag2_recorder")
    recorder.create_subscription(TwistStamped, "cmd_vel", lambda _: None, 10)
    ros.start(config=shipped("turtlebot3"), armed=True)
    robot.wait_until_moving()
    ros.node.destroy_subscription(robot.base)
    wait_for(lambda: robot.reason.startswith("disarmed: no") and "cmd_vel" in robot.reason)
    robot.plug_in()
    robot.assert_stays_still("disarmed")


def test_yielding_to_our_own_output_under_another_name_is_refused(ros, tmp_path):
    (config := tmp_path / "robot.yaml").write_text(shipped("turtlebot3", yield_to=["joy_vel"]))
    arguments = "--ros-args", "-p", f"config:={config}", "-r", "joy_vel:=cmd_vel"
    program = ros.run(sys.executable, "-m", "anticip_ros.nodes", *arguments)
    assert program.wait() == 2 and "our own output, /cmd_vel" in program.output


def test_it_is_disarmed_when_the_process_that_started_it_is_killed(ros, robot):
    decisions = ros.reports(messages.DECISIONS)
    python = ["-c", ROS2_RUN, "-m", "anticip_ros.nodes"]
    starter = ros.start(python=python, config=shipped("turtlebot3"), armed=True)
    robot.wait_until_moving()
    _, nodes = starter.pids
    try:
        starter.stop(signal.SIGKILL)
        robot.assert_stops(time.time())
        decisions.clear()
        robot.assert_stays_still("disarmed: the process that started us is gone")
        wait_for(lambda: decisions, "it to go on observing")
    finally:
        os.kill(nodes, signal.SIGINT)
