"""Each reason to stop, against real nodes that drive a base over DDS."""

import os
import signal
import time

import pytest

pytest.importorskip("rclpy")

from robot_support import DEADLINE, REPEAT, SABOTAGE, TIMEOUT, printed, sabotage
from ros_support import is_running, scan, wait_for
from rosgraph_msgs.msg import Clock

from anticip_ros.nodes import messages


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
"""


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
    assert "on scan" in ros.call("anticip/arm", True).message
    wait_for(lambda: robot.reason == "disarmed: nothing new on scan")
    assert not ros.call(
        "anticip/arm", True
    ).success  # The start is over, and nothing is waited for.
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


@pytest.mark.parametrize("in_learner", [True, False])
def test_an_exception_stops_it_and_saves_nothing(ros, robot, tmp_path, in_learner):
    model = tmp_path / "model"
    program = ros.start(python=["-c", SABOTAGE], config=config(), armed=True, model=model)
    robot.wait_until_moving()
    ros.inject("raise") if in_learner else sabotage(ros, "raise")
    robot.assert_stops(printed(program, "sabotage"))
    assert program.wait() == 1 and "a fault of our own" in program.output
    assert not model.exists()


def test_a_hang_stops_it_before_it_wakes_and_disarms_it(ros, robot):
    program = ros.start(python=["-c", SABOTAGE], config=config(node=TIMEOUT), armed=True)
    robot.wait_until_moving()
    sabotage(ros, "hang")
    assert robot.wait_for_zeros() < printed(program, "woke")
    robot.assert_stays_still("stalled")
    robot.arm()


def test_a_system_clock_that_is_set_disarms_it(ros, robot):
    program = ros.start(python=["-c", SABOTAGE], config=config(), armed=True)
    robot.wait_until_moving()
    sabotage(ros, "set_clock")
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


def test_a_paused_simulation_disarms_it(ros, robot):
    clock = ros.clock()
    ros.start(config=config(clock=TIMEOUT), armed=True, use_sim_time=True)
    robot.wait_until_moving()
    reading, clock.message = clock.message, None
    clock.publisher.publish(Clock(clock=messages.to_stamp(clock.offset + 0.01)))
    beats = len(robot.acting)
    robot.wait_for_zeros()
    running = [state for _, state in robot.acting[beats:] if state.time > clock.offset]
    assert sum(not state.reason for state in running) <= 1 + (TIMEOUT + DEADLINE) / 0.1
    clock.message = reading
    robot.assert_stays_still("disarmed: /clock stands still")
    robot.arm()


def test_a_learner_deep_in_thought_delays_neither_commands_nor_a_stop(ros, robot):
    program = ros.start(python=["-c", SABOTAGE], config=config(node=TIMEOUT), armed=True)
    robot.wait_until_moving()
    ros.inject("think")
    began = printed(program, "sabotage")
    wait_for(lambda: robot.commands[-1][0] > began + 1.5 * TIMEOUT)
    assert all(robot.speeds)
    ros.call("anticip/arm", False)
    assert robot.wait_for_zeros() < printed(program, "woke")


def test_a_learner_on_its_own_may_be_busy_for_longer_than_a_node_may_be_silent(ros, robot):
    ros.start("perception", "action", config=config(node=TIMEOUT), armed=True)
    program = ros.start("anticipation", python=["-c", SABOTAGE], config=config())
    robot.wait_until_moving()
    ros.inject("hang")
    printed(program, "woke")
    robot.wait_until_moving()
    assert all(robot.speeds)


def test_a_learner_that_hangs_disarms_it(ros, robot):
    impatient = config(node=TIMEOUT) + f"  learner_timeout: {TIMEOUT}"
    program = ros.start(python=["-c", SABOTAGE], config=impatient, armed=True)
    robot.wait_until_moving()
    ros.inject("think")
    assert robot.wait_for_zeros() < printed(program, "woke")
    robot.assert_stays_still("disarmed: the anticipation node is silent")


@pytest.mark.parametrize("victim", [0, 1], ids=["nodes", "learner"])
def test_neither_process_outlives_the_other(ros, robot, victim):
    program = ros.start(config=config(), armed=True)
    robot.wait_until_moving()
    pids = program.pids
    os.kill(pids[victim], signal.SIGKILL)
    if victim:
        robot.assert_stops(time.time())
    assert program.wait() != 0
    wait_for(lambda: not any(map(is_running, pids)))
