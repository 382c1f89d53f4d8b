"""A robot that is blind, or at a hazard, does not drive on."""

import itertools
import math
import time

import pytest

pytest.importorskip("rclpy")

from robot_support import TIMEOUT, shipped
from ros_support import scan, wait_for
from std_msgs.msg import Bool, String
from visualization_msgs.msg import Marker, MarkerArray

from anticip_ros import Anticipator
from anticip_ros.nodes import messages

CLEAR, CLIFF = MarkerArray(), MarkerArray(markers=[Marker(type=2)])
PATIENT = "cruise: {linear: 0.1}\nsafety: {node_timeout: 30, clock_timeout: 30, sensors: {}}\n"
BACK_OFF = "{velocity: {linear: -0.1}, duration: 600}"


def stamped(message):
    message.header.stamp = messages.to_stamp(time.time())
    return message


def changes(values):
    return [value for value, _ in itertools.groupby(values)]


@pytest.mark.parametrize(
    ("blind", "why"),
    [
        (lambda: stamped(scan(math.nan)), "no valid reading"),
        (lambda: stamped(scan(0.0)), "no valid reading"),
        (lambda: stamped(type(scan(1.0))()), "no valid reading"),
        (stamped(scan(3.0)), "repeats an old stamp"),
    ],
    ids=["nan", "zero", "empty", "frozen"],
)
def test_a_lidar_that_sends_but_does_not_see_disarms_it(ros, robot, blind, why):
    ros.start(config=shipped("turtlebot3", sensors={"scan": TIMEOUT}), armed=True)
    robot.wait_until_moving()
    robot.lidar.message = blind
    since = time.monotonic()
    wait_for(lambda: robot.lidar.last_sent > since + 0.1)
    robot.assert_stops(time.time(), TIMEOUT)
    wait_for(lambda: robot.reason.startswith("disarmed"))
    robot.let_time_pass(3)
    robot.assert_cannot_be_armed(why)


def test_a_reflexs_sector_that_is_unknown_is_not_clear(ros, robot):
    covered = scan(3.0)
    covered.ranges[90:270] = type(covered.ranges)("f", [math.nan] * 180)
    ros.start(config=shipped("turtlebot3", sensors={"scan": TIMEOUT}), armed=True)
    robot.wait_until_moving()
    robot.lidar.message = covered
    robot.wait_for_zeros()
    robot.assert_stays_still("disarmed: scan does not tell whether too_close holds")


def test_a_reflexs_sensor_is_required_though_the_config_leaves_it_out(ros, robot):
    ros.start(config=shipped("turtlebot3", sensors={"odom": 30}), armed=True)
    robot.wait_until_moving()
    robot.lidar.message = None
    robot.assert_stops(time.time(), timeout=0.5)
    robot.assert_stays_still("disarmed: nothing new on scan")


def test_an_obstacle_that_stays_gets_the_reflex_thrice_and_punishments_and_then_a_stop(ros, robot):
    robot.lidar.message, health, model = scan(0.2), ros.health(), ros.folder / "model"
    program = ros.start(config=shipped("turtlebot3"), armed=True, model=model)
    robot.assert_stays_still("disarmed: stuck")
    assert not any(robot.speeds) and changes(robot.turns) == [0.8, 0]
    assert robot.wait_for_zeros() - robot.commands[0][0] == pytest.approx(3 * 2.0, abs=1.0)
    wait_for(lambda: health("acting").level == "error" and "too_close" in health("acting").text)
    assert program.stop() == 0
    assert Anticipator.load(model).counts["too_close"] >= 2


def test_an_obstacle_that_came_under_a_joystick_is_turned_away_from_first(ros, robot):
    joystick = ros.stream("joy_vel", None, kind=robot.base.msg_type)
    ros.start(config=shipped("turtlebot3", yield_to=["joy_vel"]), armed=True)
    robot.wait_until_moving()
    joystick.message = robot.base.msg_type()
    robot.wait_for_zeros()
    robot.lidar.message = scan(0.2)
    robot.let_time_pass(3)
    joystick.message = None
    robot.arm()
    robot.lidar.message = scan(3.0)
    wait_for(lambda: robot.speeds[-1] > 0)
    assert changes(zip(robot.speeds, robot.turns, strict=True))[-3:] == [(0, 0), (0, 0.8), (0.1, 0)]


def test_a_turtlebot4_needs_a_publisher_of_hazards_and_heeds_one_that_speaks_once(ros, robot):
    ros.start(config=shipped("turtlebot4"))
    robot.let_time_pass(3)
    robot.assert_cannot_be_armed("no publisher on hazard_detection")
    hazards = ros.publisher("hazard_detection", MarkerArray)
    robot.arm()
    hazards.publish(CLIFF)
    wait_for(lambda: robot.turns[-1])
    seen = len(robot.commands)
    wait_for(lambda: not robot.turns[-1])
    robot.let_time_pass(3)
    assert robot.acting[-1].value.doing == "reflex(cliff)" and not any(robot.speeds[seen:])
    hazards.publish(CLEAR)
    wait_for(lambda: robot.speeds[-1])
    ros.node.destroy_publisher(hazards)
    robot.wait_for_zeros()
    robot.assert_stays_still("disarmed: no publisher on hazard_detection")


def test_a_steady_topic_of_hazards_that_falls_silent_disarms_it(ros, robot):
    hazards = ros.stream("hazard_detection", CLEAR, rate=50)
    ros.start(config=shipped("turtlebot4"), armed=True)
    robot.wait_until_moving()
    robot.let_time_pass(15)
    hazards.message = None
    robot.assert_stops(time.time(), TIMEOUT)
    robot.assert_stays_still("disarmed: nothing new on hazard_detection")


def test_a_cliff_that_was_reported_once_is_not_forgotten_when_the_clock_jumps(ros, robot):
    clock = ros.clock(start=5000.0)
    config = f"events: {{cliff: {{topic: cliff}}}}\nreflexes: {{cliff: {BACK_OFF}}}\n"
    ros.start(config=PATIENT + config, armed=True, use_sim_time=True)
    cliff = ros.publisher("cliff", Bool)
    robot.wait_until_moving()
    cliff.publish(Bool(data=True))
    wait_for(lambda: robot.speeds[-1] < 0)
    clock.offset -= 1000
    robot.wait_for_zeros()
    robot.let_time_pass(20)
    robot.arm()
    assert changes(robot.speeds) == [0.1, -0.1, 0, -0.1]


def test_a_reflex_does_not_wait_for_events_to_be_put_in_order(ros, robot):
    config = f"""
events: {{knock: {{topic: knock, detector: message}}}}
perception: {{reorder: 10}}
reflexes: {{knock: {BACK_OFF}}}
"""
    ros.start(config=PATIENT + config, armed=True)
    knocks, events = ros.publisher("knock", Bool), ros.events()
    robot.wait_until_moving()
    knocks.publish(Bool())
    wait_for(lambda: robot.speeds[-1] < 0)
    assert "knock" not in events()


@pytest.mark.parametrize(
    "entry", [f"reflexes: {{scan/front/nera: {BACK_OFF}}}", "rewards: {scan/front/nera: -1}"]
)
def test_an_event_that_no_topic_gives_keeps_it_from_being_armed(ros, robot, entry):
    health = ros.health()
    ros.start(config=PATIENT + entry)
    wait_for(lambda: "scan" in health("inputs").text)
    robot.assert_cannot_be_armed("no topic gives scan/front/nera")


def test_a_reflex_is_armed_once_its_silent_source_or_its_sender_is_found(ros, robot):
    reflexes = "reflexes: {bumper/true: %s, halt: {velocity: {}, duration: 600}}\ninjected: [halt]"
    ros.start(config=PATIENT + reflexes % BACK_OFF, armed=True)
    wait_for(lambda: "no topic gives bumper/true" in robot.reason)
    bumper = ros.publisher("bumper", Bool)
    wait_for(lambda: robot.reason.startswith("no publisher on anticip/inject"))
    assert not robot.commands
    sender = ros.publisher("anticip/inject", String)
    robot.wait_until_moving()
    bumper.publish(Bool(data=True))
    wait_for(lambda: robot.speeds[-1] < 0)
    sender.publish(String(data="halt"))
    robot.wait_for_zeros()
    assert changes(robot.speeds) == [0.1, -0.1, 0]
