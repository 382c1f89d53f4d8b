"""Finding and connecting to a robot's topics."""

import time

import pytest

pytest.importorskip("rclpy")

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_support import scan, wait_for
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from anticip_ros import Anticipator
from anticip_ros.perception.perception import START

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEAR = "events: {near: {topic: /scan, signal: range, below: 0.5, ends: clear}}"


def approach(lidar, events):
    """Swing between far and near until both have been perceived anew."""
    wait_for(lidar.publisher.get_subscription_count)
    seen = len(events())
    lidar.message = lambda: scan(0.3 if time.monotonic() % 1 < 0.5 else 3.0)
    wait_for(lambda: {"near", "clear"} <= set(events()[seen:]))
    lidar.message = None


@pytest.mark.parametrize("known", ["scan/front/near", "robot1/scan/front/near"])
def test_with_no_config_it_finds_later_topics_and_names_events_as_the_model_does(ros, known):
    model = Anticipator()
    model.observe(known, 0.0)
    model.save(ros.folder / "model")
    events, health = ros.events("robot1"), ros.health()
    ros.start("perception", namespace="robot1", model=ros.folder / "model")
    wait_for(lambda: health("inputs"))
    lidar = ros.stream("/robot1/scan", scan(3.0), qos=qos_profile_sensor_data)
    wait_for(lambda: "scan" in health("inputs").text)
    lidar.message = scan(0.3)
    wait_for(lambda: known in events())


def test_it_names_a_missing_topic_and_matches_publishers_of_mixed_qos(ros):
    events, health = ros.events(), ros.health()
    program = ros.start("perception", config=NEAR)
    assert wait_for(lambda: health("inputs")).text == "no publisher yet on scan"
    reliable = ros.stream("scan", scan(3.0))
    approach(reliable, events)
    best_effort = ros.stream("scan", scan(3.0), qos=qos_profile_sensor_data)
    approach(best_effort, events)
    approach(reliable, events)
    assert "/scan has a new publisher whose reliability is best effort" in program.output


@pytest.mark.parametrize("with_volatile_publisher", [False, True])
def test_a_latched_message_is_state_and_no_event(ros, with_volatile_publisher):
    events, health = ros.events(), ros.health()
    ros.start("perception")
    wait_for(lambda: health("inputs"))
    time.sleep(START)  # Until then any first value is state, latched or not.
    door = ros.node.create_publisher(Bool, "door", LATCHED)
    door.publish(Bool(data=True))
    if with_volatile_publisher:
        ros.node.create_publisher(Bool, "door", 10)
    wait_for(lambda: "door" in health("inputs").text and door.get_subscription_count())
    assert door.wait_for_all_acked()
    wait_for(lambda: door.publish(Bool(data=False)) or "door/false" in events())
    assert [name for name in events() if name.startswith("door")] == ["door/false"]


def test_a_bad_message_is_counted_and_the_node_goes_on(ros):
    events, health = ros.events(), ros.health()
    ros.start("perception", config=NEAR)
    lidar = ros.stream("scan", scan(3.0))
    approach(lidar, events)
    broken = scan(3.0)
    broken.angle_increment = float("nan")
    lidar.message = broken
    assert wait_for(lambda: health("scan messages")).level == "warn"
    approach(lidar, events)


def test_a_mistyped_joint_is_named_with_the_joints_there_are(ros):
    health = ros.health()
    config = "events: {lifted: {topic: joints, signal: position, joint: elbwo, above: 1}}"
    ros.start("perception", config=config)
    ros.stream("joints", JointState(name=["elbow"], position=[0.0]))
    assert "'elbow'" in wait_for(lambda: health("lifted")).text


def test_two_robots_in_two_namespaces_do_not_mix(ros):
    events = {name: ros.events(name) for name in ("left", "right")}
    health = ros.health()
    outside = ros.stream("/scan", scan(0.3))
    ros.start(namespace="left", config=NEAR)
    ros.start(namespace="right")
    lidars = {name: ros.stream(f"/{name}/scan", scan(3.0)) for name in events}
    wait_for(lambda: lidars["right"].publisher.get_subscription_count())
    approach(lidars["left"], events["left"])
    ros.inject("hello", "right")
    wait_for(lambda: "hello" in events["right"]())
    wait_for(lambda: health("/right/anticip_perception: inputs").text == "listening to scan")
    assert set(events["left"]()) == {"near", "clear"}
    assert not [name for name in events["right"]() if "near" in name]
    assert outside.publisher.get_subscription_count() == 0
