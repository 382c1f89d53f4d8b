"""The interlock and the reflexes, against a plain account of when a robot may move."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from anticip_ros.runtime.arbiter import Arbiter
from anticip_ros.runtime.clocks import Clock
from anticip_ros.runtime.interlock import Fault
from anticip_ros.runtime.reports import Inputs
from anticip_ros.storage.acting_config import ActingConfig, Action, Call, Step, Velocity

TICK = 0.05
CRUISE, CHOSEN = Velocity(linear=0.1), Velocity(angular=1.0)
BACK, ASIDE, AHEAD = Velocity(linear=-0.1), Velocity(angular=-0.5), Velocity(linear=0.05)
TURN = Action((Step(CHOSEN, 1.0),))
CONFIG = ActingConfig(
    cruise=CRUISE,
    reflexes={
        "bump": Action((Step(BACK, 0.2), Step(ASIDE, 0.2))),
        "cliff": Action((Step(BACK, 0.3),)),
        "behind": Action((Step(AHEAD, 0.3),)),
    },
)
FAULTS = ("lost", "awaited", "override", "no base", "perception dead", "learner dead")


class Robot:
    """`holds` is what is the case in the world. The arbiter hears of it as a node tells it."""

    def __init__(self, config=CONFIG):
        self.clock, self.holds = Clock(), set()
        self.clock.reading = 100.0
        self.arbiter = Arbiter(config, self.clock)

    def tick(self, fired=(), seconds=TICK):
        self.clock.reading += seconds
        holds, arbiter = self.holds, self.arbiter
        if "perception dead" not in holds:
            inputs = Inputs(
                self.clock.now(),
                overriding=("joy",) * ("override" in holds),
                lost="lost" * ("lost" in holds),
                awaited="awaited" * ("awaited" in holds),
                hazards=tuple(name for name in CONFIG.reflexes if name in holds),
                unknown=("bump",) * ("unknown" in holds),
                fired=fired,
            )
            arbiter.hear_perception(inputs)
        if "learner dead" not in holds:
            arbiter.interlock.hear_anticipation()
        arbiter.update([Fault("no base")] * ("no base" in holds))
        return arbiter.velocity

    def run(self, seconds):
        return [self.tick() for _ in range(round(seconds / TICK))]


@pytest.mark.parametrize("seed", range(10))
def test_no_motion_but_a_reflexs_at_a_hazard_and_none_at_a_fault_or_until_armed_again(seed):
    chance, robot, seen = random.Random(seed), Robot(), Counter()
    arbiter, timeout = robot.arbiter, CONFIG.safety.node_timeout
    permitted = has_moved = False
    alive, told = {"perception dead": 0.0, "learner dead": 0.0}, set()
    for _ in range(20_000):
        fired, seconds, leapt = (), TICK, False
        match chance.choices(range(9), [30, 4, 0.3, 0.7, 1.5, 4, 0.3, 1, 3])[0]:
            case 1:
                chance.choice([arbiter.interlock.arm] * 9 + [arbiter.interlock.arm_when_well])()
                has_moved &= permitted and not arbiter.reason.startswith("disarmed")
                permitted = True
            case 2:
                arbiter.interlock.disarm()
                permitted = False
            case 3:
                robot.holds.add(chance.choice(FAULTS))
            case 4:
                robot.holds.add(chance.choice([*CONFIG.reflexes, "unknown"]))
            case 5:
                robot.holds.discard(chance.choice(sorted(robot.holds) or [""]))
            case 6:
                seconds, leapt = chance.choice([-1000, -1, 1, 1000]), True
                if abs(seconds) > 1 or seconds < 0:
                    arbiter.interlock.on_jump()
                    alive = dict.fromkeys(alive, -1e9)
            case 7:
                fired = (chance.choice(list(CONFIG.reflexes)),)
            case 8 if arbiter.ready:
                arbiter.executor.start("turn", TURN, robot.clock.now())
        velocity, now = robot.tick(fired, seconds), robot.clock.now()

        alive |= {node: now for node in alive if node not in robot.holds}
        if "perception dead" not in robot.holds:
            told = set(robot.holds)
        faults = told & {"lost", "awaited", "override"} | robot.holds & {"no base"}
        faults |= {node for node, heard in alive.items() if now - heard > timeout + 1e-6}
        if "override" in faults or (has_moved and (faults or leapt)):
            permitted = False
        if not permitted or faults or "unknown" in told:
            assert velocity is None
        elif told & CONFIG.reflexes.keys():
            assert velocity in (None, BACK, ASIDE, AHEAD)
            assert velocity != AHEAD or not told & {"bump", "cliff"}
            assert velocity != BACK or "behind" not in told
        has_moved |= velocity is not None
        seen[velocity] += 1
    assert min(seen[each] for each in (None, CRUISE, CHOSEN, BACK, ASIDE, AHEAD)) > 50


def armed(config=CONFIG):
    robot = Robot(config)
    robot.arbiter.interlock.arm()
    assert robot.tick() == config.cruise
    return robot


def test_a_hazard_that_stays_is_tried_three_times_and_afresh_after_arming():
    robot = armed()
    robot.holds.add("bump")
    for _ in range(2):
        assert robot.run(2) == ([BACK] * 4 + [ASIDE] * 4) * 3 + [None] * 16
        assert "stuck" in robot.arbiter.interlock.fault
        robot.arbiter.interlock.arm()


@pytest.mark.parametrize(("pause", "is_stuck"), [(0.05, True), (0.6, True), (0.9, False)])
def test_a_hazard_that_keeps_coming_straight_back_is_being_stuck_too(pause, is_stuck):
    robot = armed()
    for _ in range(30):
        robot.tick(fired=("bump",))
        robot.run(pause)
    assert robot.arbiter.interlock.armed != is_stuck


def test_a_bouncing_switch_does_not_use_up_the_tries():
    robot = armed()
    for _ in range(6):
        robot.tick(fired=("bump",))
    assert robot.run(1)[-1] == CRUISE


def test_a_reflex_that_an_unknown_state_held_up_still_runs():
    robot = armed()
    robot.holds.add("unknown")
    assert robot.tick(fired=("cliff",)) is None
    robot.holds.clear()
    assert robot.tick() == BACK


def test_a_robot_with_no_base_answers_an_event_once_however_long_it_holds():
    beep = Action((Step(Call("beep"), 0.2),))
    robot = armed(replace(CONFIG, cruise=None, reflexes={"bump": beep}))
    robot.holds.add("bump")
    robot.tick(fired=("bump",))
    robot.run(5)
    assert robot.arbiter.executor.starts == 1 and robot.arbiter.ready
