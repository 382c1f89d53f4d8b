import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros.sim.approaches import ApproachReferee
from anticip_ros.sim.arena import ROBOT_RADIUS, Arena, Pose
from anticip_ros.sim.scenarios import HALL

TICK = 0.1


def drive(driver, seed=0, start=None, seconds=200):
    """Moves a robot by `driver(pose) -> (metres, radians)` a tick. A wall stops it."""
    referee = ApproachReferee(HALL, seed)
    pose = start or referee.starting_pose()
    for tick in range(round(seconds / TICK)):
        way, turn = driver(pose)
        yaw = pose.yaw + turn
        ahead = Pose(pose.x + way * math.cos(yaw), pose.y + way * math.sin(yaw), yaw)
        touching = HALL.gap(ahead) <= 0
        pose = pose._replace(yaw=yaw) if touching else ahead
        referee.watch(tick * TICK, pose, {"bumper"} if touching else set())
    return [trial.outcome for trial in referee.trials]


def turning_at(gap):
    def driver(pose):
        ahead = pose._replace(
            x=pose.x + 0.04 * math.cos(pose.yaw), y=pose.y + 0.04 * math.sin(pose.yaw)
        )
        return 0.04, math.pi * (HALL.gap(ahead) < gap)

    return driver


def test_the_gap_is_from_the_shell_to_the_face_of_the_nearest_wall():
    room = Arena(((0, 0), (4, 0), (4, 2), (0, 2)))
    assert room.gap(Pose(3.5, 1.0, 0.0)) == pytest.approx(0.5 - 0.05 - ROBOT_RADIUS)


def test_turning_back_before_each_wall_succeeds():
    outcomes = drive(turning_at(0.3), start=Pose(0, 0, 0))
    assert set(outcomes) == {"turned away"}
    assert len(outcomes) == 24  # 3.3 m from turn to turn, at 0.4 m/s.


@given(st.integers(0, 1000))
def test_driving_straight_on_bumps_once_and_never_succeeds(seed):
    first, *rest = drive(lambda pose: (0.04, 0), seed, seconds=80)
    assert (first, set(rest)) == ("bumped", {"got nowhere"})


def test_the_way_back_from_a_bump_is_no_success():
    def bounce(pose):
        bounce.touched, was_touching = HALL.gap(pose) < 0.045, bounce.touched
        bounce.turned = bounce.touched and was_touching and not bounce.turned
        return 0.04, math.pi * bounce.turned

    bounce.touched = bounce.turned = False
    outcomes = drive(bounce, start=Pose(0, 0, 0))
    assert len(outcomes) > 15
    assert set(outcomes) == {"bumped"}


@pytest.mark.parametrize("x", [0.0, 0.9, 1.2, 1.5])
@pytest.mark.parametrize(
    "move", [(0, 0), (0, 0.2), (0.04, 0.2)], ids=["standing", "spinning", "circling"]
)
def test_going_nowhere_fails(move, x):
    assert set(drive(lambda pose: move, start=Pose(x, 0, 0))) == {"got nowhere"}


def test_shuttling_in_the_open_fails():
    assert set(drive(turning_at(1.0), start=Pose(0, 0, 0))) == {"got nowhere"}
