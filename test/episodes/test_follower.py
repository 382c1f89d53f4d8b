import numpy as np
import pytest

from anticip_ros import EpisodeModel, InputError
from anticip_ros.episodes.follower import UNFAMILIAR, Follower, begins
from benchmarks.motion import streams

NAMES = np.array(["hip", "knee", "ankle", "elbow", "wrist", "neck"])
BEHAVIOURS = [np.r_[each, each[::-1]] for each in streams.generated(seed=4, count=3, joints=6)]


class Robot:
    """Reports its joints at 125 Hz, in any order."""

    def __init__(self):
        model = EpisodeModel(4)
        model.metadata["period"] = 0.04
        self.follower = Follower(model, rest=1.5)
        self.time, self.random = 100.0, np.random.default_rng(0)

    def move(self, path):
        news = []
        for pose in path + self.random.normal(0, 0.002, path.shape):
            self.time += 0.008
            order = self.random.permutation(len(NAMES))
            news.append(self.follower.feed(self.time, NAMES[order].tolist(), pose[order]))
        return news

    def perform(self, behaviour):
        rest = np.repeat(behaviour[:1], 220, axis=0)
        news = self.move(np.r_[rest, behaviour, rest])
        events = [event for each in news for event in each.events]
        return events, [each.bits for each in news if each.bits is not None]


@pytest.fixture
def robot():
    return Robot()


def test_a_motion_is_unfamiliar_once_and_announced_from_then_on(robot):
    rounds = [[robot.perform(behaviour)[0] for behaviour in BEHAVIOURS] for _ in range(3)]
    assert rounds[0] == [[UNFAMILIAR]] * 3
    assert rounds[1] == rounds[2] == [[begins(f"motion_{number}")] for number in (1, 2, 3)]


def test_it_predicts_each_joint_by_name(robot):
    for _ in range(3):
        robot.perform(BEHAVIOURS[0])
    began = robot.time + 0.008
    robot.move(BEHAVIOURS[0][:100])
    time, frames = robot.follower.time, robot.follower.prediction(steps=5)
    truth = BEHAVIOURS[0][round((time + 0.2 - began) / 0.008)]
    assert robot.follower.joints == sorted(NAMES)
    assert frames[-1] == pytest.approx(truth[np.argsort(NAMES)], abs=0.02)


def test_with_learning_off_it_still_scores(robot):
    robot.perform(BEHAVIOURS[0])
    robot.follower.learning = False
    _, [bits] = robot.perform(BEHAVIOURS[0])
    assert bits > 3
    assert robot.follower.model.episodes == 1


@pytest.mark.parametrize("time", [np.nan, np.inf, 1e300])
def test_a_reading_at_no_time_is_refused_and_breaks_nothing(robot, time):
    robot.perform(BEHAVIOURS[0])
    before = robot.follower.prediction(steps=5)
    with pytest.raises(InputError, match="time of a reading"):
        robot.follower.feed(time, NAMES.tolist(), np.zeros(6))
    assert np.array_equal(robot.follower.prediction(steps=5), before)


def test_too_many_joints_are_refused_at_once(robot):
    with pytest.raises(InputError, match="129 joints"):
        robot.follower.feed(0.0, [f"joint{number}" for number in range(129)], np.zeros(129))


def test_a_lost_joint_is_named_and_stops_the_predictions(robot):
    robot.perform(BEHAVIOURS[0])
    robot.move(BEHAVIOURS[0][:50] * [1, np.nan, 1, 1, 1, 1])
    assert robot.follower.silent_joints == ["knee"]
    assert robot.follower.prediction(steps=5) is None
    robot.move(BEHAVIOURS[0][:50])
    assert robot.follower.prediction(steps=5).shape == (5, 6)
