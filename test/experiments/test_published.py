"""Each claim of the paper's section 4.2, on fewer runs than its twenty."""

import numpy as np
import pytest

from anticip_ros.experiments.published import TIMELINE, after_training, extinction
from anticip_ros.experiments.skinner import FOOD, LIGHT, skinner_box

SEEDS = range(3)


def swept(name, values, seeds=SEEDS, **settings):
    """Tau and kappa at each value."""
    runs = [[after_training(seed, **{name: each}, **settings) for each in values] for seed in seeds]
    return np.mean(runs, axis=0).T


def test_long_delays_weaken_contingency_and_not_time_delay():
    tau, kappa = swept("delay", (1, 14, 40, 80))
    assert kappa[0] > 0.7 > kappa[1] > 0.5 > kappa[2] > 0.1 > kappa[3]
    assert tau.min() > 0.45
    assert np.ptp(tau) < 0.2


def test_variability_weakens_time_delay_and_not_contingency():
    tau, kappa = swept("variability", (0, 5, 20))
    assert tau[0] > 0.6 > tau[1] > 0.35 > tau[2]
    assert kappa.min() > 0.5
    assert np.ptp(kappa) < 0.15


def test_the_claims_survive_the_omissions_that_are_on_by_default():
    tau, kappa = swept("delay", (5, 80), seeds=[0], omissions=True)
    assert kappa[0] > 0.6 > 0.2 > kappa[1]
    assert tau.min() > 0.45


@pytest.fixture(scope="module")
def over_time():
    means = np.mean([extinction(seed) for seed in SEEDS[:2]], axis=0).T
    return [dict(zip(TIMELINE, values, strict=True)) for values in means]


def test_both_relationships_are_learned_quickly(over_time):
    assert all(confidence[5000] > 0.35 and confidence[40_000] > 0.6 for confidence in over_time)


def test_contingency_is_forgotten_completely_and_time_delay_in_part(over_time):
    tau, kappa = over_time
    assert kappa[60_000] < 0.05
    assert 0.25 < tau[60_000] < tau[40_000] - 0.1


def test_time_delay_recovers_at_once_and_contingency_slowly(over_time):
    tau, kappa = over_time
    assert tau[62_000] > 0.8 * tau[40_000]
    assert kappa[62_000] < kappa[70_000] < 0.7 * kappa[40_000]
    assert kappa[100_000] > 0.9 * kappa[40_000]


def times_of(name, events):
    return np.array([time for each, time in events if each == name])


@pytest.mark.parametrize("overlapping", [False, True])
def test_a_light_waits_for_the_last_food_unless_trials_overlap(overlapping):
    events = skinner_box(20_000, 0, delay=60, variability=0, overlapping=overlapping)
    lights, foods = times_of(LIGHT, events), times_of(FOOD, events)
    assert set(foods - lights[: len(foods)]) == {60}
    assert (np.diff(lights).min() <= 60) == overlapping
    assert len(times_of("N1", events)) == pytest.approx(4000, rel=0.05)
