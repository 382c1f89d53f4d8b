import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import InputError
from anticip_ros.episodes.movements import LONGEST_MOVEMENT, Movements
from anticip_ros.episodes.sampling import resample


def ramps(times):
    return np.outer(times, [1.0, -2.0, 0.5])


@given(st.integers(0, 10**6), st.sampled_from([0.0, 1.7e9]))
def test_uneven_readings_with_holes_give_even_frames(seed, epoch):
    random = np.random.default_rng(seed)
    times = np.r_[0, random.uniform(0, 0.02, 200).cumsum()]
    positions = ramps(times)
    positions[1:-1][random.random((199, 3)) < 0.2] = np.nan
    [frames] = resample(epoch + times, positions, 0.04)
    assert len(frames) == int(times[-1] / 0.04 + 0.001) + 1
    assert frames == pytest.approx(ramps(0.04 * np.arange(len(frames))), abs=1e-4)


def test_joints_may_come_from_publishers_that_lag_each_other():
    times = np.repeat(np.arange(100) * 0.01, 2) - np.tile([0, 0.033], 100)
    positions = ramps(times)
    positions[::2, 0] = positions[1::2, 1:] = np.nan
    [frames] = resample(times, positions, 0.04)
    assert len(frames) > 20
    assert frames == pytest.approx(ramps(frames[0, 0] + 0.04 * np.arange(len(frames))))


@pytest.mark.parametrize("fault", ["silence", "one joint lost", "clock reset"])
def test_no_motion_is_made_up_across_a_break(fault):
    times, positions = np.arange(300) * 0.01, np.repeat([[0.0, 0.0], [1.0, 1.0]], 150, axis=0)
    if fault == "one joint lost":
        positions[100:200, 1] = np.nan
    else:
        times[150:] += 5 if fault == "silence" else -1.5
    before, after = resample(times, positions, 0.04)
    assert (set(before[:, 1]), set(after[:, 1])) == ({0}, {1})


@pytest.mark.parametrize(
    ("times", "period", "message"),
    [
        ([0, 1, np.inf], 0.5, "time of a reading"),
        ([0, np.nan, 2], 0.5, "time of a reading"),
        ([0, 1e9, 2e9], 0.04, "in seconds"),
        ([0, 1, 2], 0, "period"),
        ([0, 1], 0.5, "not shapes"),
    ],
)
def test_bad_readings_are_refused(times, period, message):
    with pytest.raises(InputError, match=message):
        resample(times, [1.0, 2.0, 3.0], period)


def test_movements_are_cut_at_rests_and_not_at_pauses():
    up, down = np.linspace(0, 1, 25), np.linspace(1, 0, 25)
    path = np.r_[np.zeros(500), up, np.ones(10), down, np.zeros(100), up, np.ones(500)]
    noisy = path[:, None] + np.random.default_rng(0).normal(0, 0.003, (len(path), 20))
    movements = Movements(period=0.04)
    first, second = (ended for ended in map(movements.add, noisy) if ended is not None)
    assert (first[[0, -1], 0], first.max()) == (pytest.approx(0, abs=0.02), pytest.approx(1, 0.02))
    assert len(second) < len(first) < 100
    assert movements.cut() is None


def test_a_robot_that_never_rests_is_cut_too():
    movements = Movements(period=0.04)
    ended = [movements.add(np.array([np.sin(step / 5)])) for step in range(2000)]
    assert [len(each) for each in ended if each is not None] == [LONGEST_MOVEMENT] * 2
