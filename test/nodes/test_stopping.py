"""Each reason to stop, against real nodes that drive a base over DDS."""

import signal
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from ros_support import scan, wait_for

from anticip_ros.nodes import messages

TIMEOUT = 0.5
CONFIG = """
events: {near: {topic: scan, signal: range, below: 0.5}}
cruise: {linear: 0.1}
safety: {yield_to: [joy_vel], clock_timeout: 0.5}
"""
SABOTAGE = """
import sys, time
from anticip_ros.nodes import main, mind
observe, wall = mind.Mind.observe, time.time
def sabotaged(self, event):
    if event.name == "raise":
        raise RuntimeError("sabotage")
    if event.name == "hang":
        time.sleep(1.5)
    if event.name == "set_clock":
        time.time = lambda shift=time.time() - wall() - 3600: wall() + shift
    return observe(self, event)
mind.Mind.observe = sabotaged
sys.exit(main.nodes())
"""


class Base:
    def __init__(self, ros):
        self.commands = ros.record("cmd_vel", Twist, lambda twist: twist.linear.x)
        self.lidar = ros.stream("scan", scan(3.0))

    def wait_until_moving(self):
        seen = len(self.commands)
        wait_for(lambda: len(self.commands) > seen + 1 and self.commands[-1].value, "movement")

    def stop_after(self, moment):
        """When the first zero after this moment came."""
        zeros = lambda: [at for at, speed in self.commands if at > moment and not speed]  # noqa: E731
        return wait_for(zeros, "a stop")[0]

    def assert_zeros_then_silence(self):
        wait_for(lambda: [speed for _, speed in self.commands[-3:]] == [0, 0, 0], "three zeros")
        count = len(self.commands)
        time.sleep(0.3)
        assert len(self.commands) == count


def assert_stops_in_time(base, provoke, recover, detectable_after=0.0):
    """A busy machine can only add delay, so one timely stop in a few shows what the nodes need."""
    delays = []
    while len(delays) < 5 and not (delays and -0.1 < delays[-1] < 0.2):
        if delays:
            recover()
        base.wait_until_moving()
        provoked = time.monotonic()
        provoke()
        delays.append(base.stop_after(provoked) - provoked - detectable_after)
    assert -0.1 < delays[-1] < 0.2, delays


@pytest.fixture
def base(ros):
    return Base(ros)


def test_it_only_observes_until_armed_and_stops_when_disarmed(ros, base):
    acting = ros.reports(messages.ACTING)
    ros.start(config=CONFIG)
    wait_for(lambda: len(acting) > 10)
    assert not base.commands and not ros.node.count_publishers("cmd_vel")
    assert ros.call("anticip/arm", True).success
    assert_stops_in_time(
        base, lambda: ros.call("anticip/arm", False), lambda: ros.call("anticip/arm", True)
    )
    base.assert_zeros_then_silence()


def test_a_dead_sensor_stops_it_until_the_sensor_is_back(ros, base):
    health = ros.health()
    ros.start(config=CONFIG, armed=True)

    def revive():
        base.lidar.message = scan(3.0)

    assert_stops_in_time(base, lambda: setattr(base.lidar, "message", None), revive, TIMEOUT)
    base.assert_zeros_then_silence()
    wait_for(lambda: "silent: scan" in health("inputs").text)
    assert "scan" in health("acting").text
    revive()
    base.wait_until_moving()


@pytest.mark.parametrize("victim", ["perception", "anticipation"])
def test_a_dead_node_stops_it_until_that_node_is_restarted(ros, base, victim):
    others = [name for name in ("perception", "anticipation", "action") if name != victim]
    ros.start(*others, config=CONFIG, armed=True)
    running = []

    def restart():
        running.append(ros.start(victim, config=CONFIG))

    restart()
    assert_stops_in_time(base, lambda: running[-1].kill(), restart, TIMEOUT)
    base.assert_zeros_then_silence()
    restart()
    base.wait_until_moving()


def test_a_restarted_action_node_is_disarmed(ros, base):
    ros.start("perception", "anticipation", config=CONFIG)
    first = ros.start("action", config=CONFIG)
    ros.call("anticip/arm", True)
    base.wait_until_moving()
    first.stop()
    acting = ros.reports(messages.ACTING)
    ros.start("action", config=CONFIG)
    assert wait_for(lambda: len(acting) > 5 and acting[-1].value).reason == "disarmed"
    base.assert_zeros_then_silence()
    ros.call("anticip/arm", True)
    base.wait_until_moving()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_saves_and_exits_with_0(ros, base, tmp_path, number):
    running = []

    def restart():
        for program in running:
            program.wait()
        running.append(ros.start(config=CONFIG, armed=True, model=tmp_path / "model"))

    restart()
    assert_stops_in_time(base, lambda: running[-1].signal(number), restart)
    assert running[-1].wait(5) == 0
    base.assert_zeros_then_silence()
    assert (tmp_path / "model").exists()


def test_an_exception_stops_it(ros, base):
    running = []

    def restart():
        for program in running:
            program.wait()
        config = CONFIG + "perception: {reorder: 0}"
        running.append(ros.start(python=["-c", SABOTAGE], config=config, armed=True))

    restart()
    assert_stops_in_time(base, lambda: ros.inject("raise"), restart)
    assert running[-1].wait() == 1 and "sabotage" in running[-1].output
    base.assert_zeros_then_silence()


@pytest.mark.parametrize(("event", "detectable"), [("hang", TIMEOUT), ("set_clock", 0.0)])
def test_a_hang_or_a_set_system_clock_stops_it_and_it_goes_on(ros, base, event, detectable):
    ros.start(python=["-c", SABOTAGE], config=CONFIG + "perception: {reorder: 0}", armed=True)
    assert_stops_in_time(base, lambda: ros.inject(event), lambda: None, detectable)
    base.wait_until_moving()


def test_after_a_hiccup_of_the_machine_it_stops_and_then_goes_on(ros, base):
    program = ros.start(config=CONFIG, armed=True)
    base.wait_until_moving()
    program.signal(signal.SIGSTOP)
    time.sleep(2 * TIMEOUT)
    seen = len(base.commands)
    program.signal(signal.SIGCONT)
    assert wait_for(lambda: base.commands[seen:])[0].value == 0
    base.wait_until_moving()


def test_simulated_time_that_jumps_or_pauses_stops_it(ros, base):
    clock = ros.clock(start=5000.0)
    ros.start(config=CONFIG, armed=True, use_sim_time=True)
    for jump in (-500, 10, 1000):

        def provoke(jump=jump):
            clock.offset += jump

        assert_stops_in_time(base, provoke, lambda: None)
    reading = clock.message
    assert_stops_in_time(
        base,
        lambda: setattr(clock, "message", None),
        lambda: setattr(clock, "message", reading),
        TIMEOUT,
    )
    base.assert_zeros_then_silence()
    clock.message = reading
    base.wait_until_moving()


def test_it_yields_to_a_joystick(ros, base):
    joystick = ros.stream("joy_vel", None, kind=TwistStamped)
    ros.start(config=CONFIG, armed=True)

    def release():
        joystick.message = None

    assert_stops_in_time(base, lambda: setattr(joystick, "message", TwistStamped()), release)
    base.assert_zeros_then_silence()
    release()
    base.wait_until_moving()
