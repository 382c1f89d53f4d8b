"""Which topics are found, pulled and relied on, with no config to name them."""

import shutil
import sys
import time
from array import array

import pytest

pytest.importorskip("rclpy")

from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import serialize_message
from ros_support import scan, wait_for
from sensor_msgs.msg import Image

from anticip_ros import InputError
from anticip_ros.nodes import isolation, messages

CRUISE = "cruise: {linear: 0.1}\nsafety: {node_timeout: 30}\n"
TALKER = """
import rclpy
from std_msgs.msg import Bool
rclpy.init()
node = rclpy.create_node("talker")
publisher = node.create_publisher(Bool, "door", 10)
while not publisher.get_subscription_count():
    rclpy.spin_once(node, timeout_sec=0.1)
print("found")
"""


def image(width, height):
    data = array("B", bytes(3 * width * height))
    return Image(width=width, height=height, step=3 * width, encoding="rgb8", data=data)


def test_passing_topics_neither_disarm_it_nor_block_arming_and_its_own_lidar_does(ros, robot):
    health = ros.health()
    robot.odometry.message = None
    ros.start(config=CRUISE)
    wait_for(lambda: "scan" in health("inputs").text)
    robot.arm()
    passing = ros.stream("debug/image", image(32, 24)), ros.stream("debug/scan", scan(1.0))
    wait_for(lambda: all(each.publisher.get_subscription_count() for each in passing))
    robot.let_time_pass(20)
    for each in passing:
        each.message = None
    robot.let_time_pass()
    assert all(robot.speeds)
    ros.call("anticip/arm", False)
    robot.wait_for_zeros()
    assert ros.call("anticip/arm", True).message == "Armed."
    robot.wait_until_moving()
    robot.lidar.message = None
    robot.assert_stops(time.time(), timeout=0.5)
    robot.assert_stays_still("disarmed: nothing new on scan")


def test_a_heavy_camera_is_left_out_and_named_and_a_light_one_never_held_up(ros):
    health, events = ros.health(), ros.events()
    heavy = ros.stream("camera", serialize_message(image(1920, 1080)), rate=5, kind=Image)
    light = ros.stream("preview", image(32, 24))
    ros.start("perception")
    wait_for(lambda: health(": camera").level == "warn")
    wait_for(lambda: not heavy.publisher.get_subscription_count())
    (reader,) = wait_for(lambda: ros.node.get_subscriptions_info_by_topic("preview"))
    assert reader.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    dark, bright = light.message, image(32, 24)
    bright.data = array("B", [255] * len(bright.data))
    light.message = lambda: bright if time.monotonic() % 2 < 1 else dark
    wait_for(lambda: "preview/brighter" in events())
    assert not [name for name in events() if name.startswith("camera")]


def test_a_heavy_camera_that_the_config_names_is_perceived(ros):
    states = ros.reports(messages.STATES)
    ros.stream("camera", serialize_message(image(800, 600)), rate=5, kind=Image)
    ros.start(
        "perception", config="events: {dark: {topic: camera, signal: brightness, below: 0.1}}"
    )
    wait_for(lambda: states and states[-1].value.values.get("dark") == "true")


@pytest.mark.skipif(not shutil.which("fast-discovery-server"), reason="needs Fast DDS's tools")
def test_topics_are_found_through_a_discovery_server(ros):
    port = 20_000 + ros.node.context.get_domain_id()
    ros.run("fast-discovery-server", "-i", 0, "-l", "127.0.0.1", "-p", port)
    # As under systemd on a TurtleBot 4. With a narrower range, ROS would not use the server.
    client = {
        "ROS_DISCOVERY_SERVER": f"127.0.0.1:{port}",
        "ROS_SUPER_CLIENT": "False",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    }
    talker = ros.run(sys.executable, "-c", TALKER, **client)
    ros.run(sys.executable, "-m", "anticip_ros.nodes", "perception", **client)
    assert talker.wait() == 0 and "found" in talker.output


def test_a_run_under_zenoh_changes_to_a_middleware_that_stays_here_or_is_refused(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    assert isolation.isolated_environment()["RMW_IMPLEMENTATION"] in isolation.CONFINABLE
    monkeypatch.setattr(isolation, "CONFINABLE", ("rmw_not_installed",))
    with pytest.raises(InputError, match="rmw_zenoh_cpp cannot be kept to this machine"):
        isolation.isolated_environment()
