"""Each reason to stop, against real nodes that drive a base over DDS.

A moving robot repeats its command every 50 ms, so the commands are a stopwatch that a busy machine
can only slow down. The time to stop is told by counting them, and each test has one attempt.
"""

import signal
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TwistStamped
from ros_support import scan, wait_for
from rosgraph_msgs.msg import Clock

from anticip_ros.nodes import messages

REPEAT, DEADLINE, TIMEOUT = 0.05, 0.2, 1.0
SABOTAGE = f"""
import os, sys, time
from anticip_ros.nodes import main
from anticip_ros.runtime import pipeline
observe, wall, sync = pipeline.Pipeline.take, time.time, os.fsync
def sabotaged(self, event):
    print("sabotage at", wall(), flush=True)
    if event.name == "raise":
        raise RuntimeError("a fault of our own")
    if event.name == "hang":
        for _ in range({round((TIMEOUT + DEADLINE) / REPEAT)}):
            time.sleep({REPEAT})
        print("woke at", wall(), flush=True)
    if event.name == "set_clock":
        time.time = lambda: wall() + 3600
    return observe(self, event)
pipeline.Pipeline.take = sabotaged
os.fsync = lambda file: print("saving at", wall(), flush=True) or sync(file)
sys.exit(main.nodes())
"""


def config(sensor=30, node=30, clock=30):
    """Only the timeout under test is short, so that no other can stop the robot first."""
    return f"""
events: {{near: {{topic: scan, signal: range, below: 0.5}}}}
perception: {{reorder: 0}}
cruise: {{linear: 0.1}}
safety:
  sensors: {{scan: {sensor}}}
  node_timeout: {node}
  clock_timeout: {clock}
  yield_to: [joy_vel]
"""


def printed(program, words):
    return float(wait_for(lambda: program.output.partition(f"{words} at ")[2].split()[:1])[0])


class Robot:
    def __init__(self, ros):
        self._ros = ros
        self.lidar = ros.stream("scan", scan(3.0))
        self.acting = ros.reports(messages.ACTING)
        self.commands = []
        """The stamp and the speed of each."""
        self.plug_in()

    def plug_in(self):
        def keep(command):
            stamp = messages.from_stamp(command.header.stamp)
            self.commands.append((stamp, command.twist.linear.x))

        self.base = self._ros.node.create_subscription(TwistStamped, "cmd_vel", keep, 1000)

    def wait_until_moving(self):
        seen = len(self.commands)
        wait_for(lambda: len(self.commands) > seen + 1 and self.commands[-1][1], "movement")

    def arm(self):
        assert self._ros.call("anticip/arm", True).success
        self.wait_until_moving()

    def wait_for_zeros(self):
        """Returns the stamp of the first of them."""
        wait_for(lambda: [speed for _, speed in self.commands[-3:]] == [0, 0, 0], "three zeros")
        return self.commands[-3][0]

    def assert_stops(self, cause_at, timeout=0.0):
        stopped_at = self.wait_for_zeros()
        moving = [stamp for stamp, speed in self.commands if speed and stamp > cause_at]
        assert len(moving) <= round((timeout + DEADLINE) / REPEAT)
        return stopped_at

    def assert_stays_still(self, reason):
        """For a second of the action node's own beats, it sends at most the rest of its zeros."""
        wait_for(lambda: reason in self.acting[-1].value.reason, reason)
        commands, beats = len(self.commands), len(self.acting)
        wait_for(lambda: len(self.acting) > beats + 10)
        late = [speed for _, speed in self.commands[commands:]]
        assert len(late) <= 4 and not any(late[1:]) and reason in self.acting[-1].value.reason


@pytest.fixture
def robot(ros):
    return Robot(ros)


def test_it_only_observes_until_armed_and_stops_when_disarmed(ros, robot):
    ros.start(config=config())
    wait_for(lambda: len(robot.acting) > 10)
    assert not robot.commands and not ros.node.count_publishers("cmd_vel")
    robot.arm()
    assert ros.call("anticip/arm", False).success
    answered = time.time()
    assert robot.wait_for_zeros() < answered
    robot.assert_stays_still("disarmed")


def test_a_dead_sensor_disarms_it_and_its_return_does_not_move_it(ros, robot):
    health = ros.health()
    ros.start(config=config(sensor=TIMEOUT), armed=True)
    robot.wait_until_moving()
    robot.lidar.message = None
    last_scan = time.time()
    robot.lidar.publisher.publish(scan(3.0))
    assert robot.assert_stops(time.time(), TIMEOUT) > last_scan + TIMEOUT - REPEAT
    wait_for(lambda: "silent: scan" in health("inputs").text)
    assert health("acting").level == "error" and "scan" in health("acting").text
    robot.lidar.message = scan(3.0)
    wait_for(lambda: health("inputs").level == "ok")
    robot.assert_stays_still("disarmed: nothing new on scan")
    robot.arm()


def test_a_call_to_arm_lapses_if_all_is_not_well_soon(ros, robot):
    robot.lidar.message = None
    ros.start(config=config())
    wait_for(lambda: robot.acting)
    assert "waiting: nothing new on scan" in ros.call("anticip/arm", True).message
    wait_for(lambda: robot.acting[-1].value.reason == "disarmed: nothing new on scan")
    robot.lidar.message = scan(3.0)
    robot.assert_stays_still("disarmed")
    assert not robot.commands


@pytest.mark.parametrize("victim", ["perception", "anticipation"])
def test_a_dead_node_disarms_it_and_can_be_restarted_alone(ros, robot, victim):
    others = [name for name in ("perception", "anticipation", "action") if name != victim]
    beats = ros.reports(messages.INPUTS if victim == "perception" else messages.DECISIONS)
    ros.start(*others, config=config(node=TIMEOUT), armed=True)
    program = ros.start(victim, config=config())
    robot.wait_until_moving()
    program.kill()
    robot.assert_stops(time.time(), TIMEOUT)
    seen = len(beats)
    ros.start(victim, config=config())
    wait_for(lambda: len(beats) > seen + 2)
    robot.assert_stays_still(f"disarmed: the {victim} node is silent")
    robot.arm()


def test_a_killed_action_node_comes_back_disarmed(ros, robot):
    ros.start("perception", "anticipation", config=config())
    first = ros.start("action", config=config(), armed=True)
    robot.wait_until_moving()
    first.kill()
    ros.start("action", config=config())
    robot.assert_stays_still("disarmed")
    robot.arm()


def test_a_base_that_goes_away_disarms_it(ros, robot):
    ros.start(config=config(), armed=True)
    robot.wait_until_moving()
    ros.node.destroy_subscription(robot.base)
    wait_for(lambda: not robot.acting[-1].value.armed)
    robot.plug_in()
    robot.assert_stays_still("/cmd_vel")
    robot.arm()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_it_before_it_saves_and_exits_with_0(ros, robot, tmp_path, number):
    model = tmp_path / "model"
    program = ros.start(python=["-c", SABOTAGE], config=config(), armed=True, model=model)
    robot.wait_until_moving()
    program.signal(number)
    assert robot.assert_stops(time.time()) < printed(program, "saving")
    assert program.wait() == 0 and model.exists()


def test_an_exception_stops_it_and_saves_nothing(ros, robot, tmp_path):
    model = tmp_path / "model"
    program = ros.start(python=["-c", SABOTAGE], config=config(), armed=True, model=model)
    robot.wait_until_moving()
    ros.inject("raise")
    robot.assert_stops(printed(program, "sabotage"))
    assert program.wait() == 1 and "a fault of our own" in program.output
    assert not model.exists()


def test_a_hang_stops_it_before_it_wakes_and_disarms_it(ros, robot):
    program = ros.start(python=["-c", SABOTAGE], config=config(node=TIMEOUT), armed=True)
    robot.wait_until_moving()
    ros.inject("hang")
    assert robot.wait_for_zeros() < printed(program, "woke")
    robot.assert_stays_still("stalled")
    robot.arm()


def test_a_system_clock_that_is_set_disarms_it(ros, robot):
    program = ros.start(python=["-c", SABOTAGE], config=config(), armed=True)
    robot.wait_until_moving()
    ros.inject("set_clock")
    robot.assert_stops(printed(program, "sabotage"))
    robot.assert_stays_still("disarmed: the clock jumped")
    robot.arm()


def test_a_machine_that_was_frozen_wakes_with_a_stop_and_disarmed(ros, robot):
    program = ros.start(config=config(node=TIMEOUT), armed=True)
    robot.wait_until_moving()
    program.signal(signal.SIGSTOP)
    time.sleep(1.5 * TIMEOUT)
    woken = time.time()
    program.signal(signal.SIGCONT)
    robot.assert_stops(woken)
    robot.assert_stays_still("stalled")


@pytest.mark.parametrize("jump", [-500, 10, 1000])
def test_simulated_time_that_jumps_disarms_it_at_the_first_reading(ros, robot, jump):
    clock = ros.clock(start=5000.0)
    ros.start(config=config(node=5), armed=True, use_sim_time=True)
    robot.wait_until_moving()
    clock.offset += jump
    robot.wait_for_zeros()
    assert all(abs(stamp - 5000) < abs(stamp - 5000 - jump) for stamp, v in robot.commands if v)
    robot.assert_stays_still("disarmed: the clock")


def test_a_paused_simulation_stops_it_and_a_reflex_goes_on_afterwards(ros, robot):
    reflex = "reflexes: {bump: {velocity: {linear: -0.1}, duration: 600}}"
    clock = ros.clock()
    ros.start(config=config(clock=TIMEOUT) + reflex, armed=True, use_sim_time=True)
    robot.wait_until_moving()
    ros.inject("bump")
    wait_for(lambda: robot.commands[-1][1] == -0.1)
    reading, clock.message = clock.message, None
    clock.publisher.publish(Clock(clock=messages.to_stamp(clock.offset + 0.01)))
    beats = len(robot.acting)
    robot.wait_for_zeros()
    running = [state for _, state in robot.acting[beats:] if state.time > clock.offset]
    assert sum(not state.reason for state in running) <= 1 + (TIMEOUT + DEADLINE) / 0.1
    robot.assert_stays_still("/clock stands still")
    clock.message = reading
    robot.wait_until_moving()
    assert robot.commands[-1][1] == -0.1


def test_it_yields_to_a_joystick_and_goes_on_unless_a_fault_came_meanwhile(ros, robot):
    joystick = ros.stream("joy_vel", None, kind=TwistStamped)
    ros.start(config=config(sensor=TIMEOUT), armed=True)
    robot.wait_until_moving()
    wait_for(joystick.publisher.get_subscription_count)
    joystick.message = TwistStamped()
    wait_for(lambda: joystick.last_sent)
    robot.assert_stops(time.time())
    robot.assert_stays_still("someone else drives on joy_vel")
    joystick.message = None
    robot.wait_until_moving()

    joystick.message = TwistStamped()
    robot.wait_for_zeros()
    robot.lidar.message = None
    robot.assert_stays_still("disarmed: nothing new on scan")
