"""How the default method follows a world that changes."""

import numpy as np
import pytest

from anticip_ros import Anticipator
from anticip_ros.experiments.runs import feed, find_link
from benchmarks.learner import worlds
from benchmarks.learner.quality import learned, pairs
from benchmarks.learner.worlds import brought, merged, poisson

CHANGE = 4000.0


def crowd(seed, old_chance, trials_after):
    """Among 30 types, the light's food comes 1 s later from some moment on, and not 3 s."""
    random = np.random.default_rng(seed)
    old = poisson(random, 0.05, CHANGE)
    new = CHANGE + np.cumsum(random.exponential(20, trials_after))
    foods = [brought(random, old, old_chance, 3, 0.2), brought(random, new, 1, 1, 0.07)]
    times = worlds.background(random, 28, new[-1] + 60) | {"light": np.append(old, new)}
    times["food"] = np.concatenate([poisson(random, 0.03 - 0.02 * old_chance, new[-1]), *foods])
    return learned(merged(times))


@pytest.mark.parametrize("seed", range(3))
def test_a_new_cause_of_a_commonplace_effect_is_soon_listed(seed):
    assert find_link(crowd(seed, 0, 60), "light", "food").delay == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_commonplace_effect_whose_delay_has_moved_is_soon_expected_anew(seed):
    link = find_link(crowd(seed, 1, 40), "light", "food")
    assert link.delay == pytest.approx(1, abs=0.1)
    assert link.probability > 0.8


def test_an_event_with_a_pace_is_expected_ever_less_once_it_has_stopped():
    random = np.random.default_rng(0)
    hushes, chirps = poisson(random, 1 / 60, 3000), poisson(random, 0.3, 3000)
    since_hush = chirps - np.append(-np.inf, hushes)[hushes.searchsorted(chirps)]
    model = Anticipator()
    feed(model, merged({"hush": hushes, "chirp": chirps[since_hush > 10]}))
    assert ("hush", "missed(chirp)") in pairs(model)
    model.advance(3100.0)
    assert model.probability("chirp", within=5) > 0.5
    model.advance(1e6)
    assert model.probability("chirp", within=5) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_an_action_that_is_always_done_stays_needed_when_its_cue_comes_to_time_the_effect(seed):
    random = np.random.default_rng(seed)
    cues, is_late = np.cumsum(random.uniform(10, 40, 900)), np.arange(900) >= 200
    answered = is_late | (random.random(900) < 0.5)
    presses = cues + random.uniform(0.5, 1.5, 900)
    foods = np.where(is_late, cues + 3, presses + 2) + random.normal(0, 0.05, 900)
    model = Anticipator()
    model.declare(actions=["press"], rewarded=["food"])
    feed(model, merged({"cue": cues, "press": presses[answered], "food": foods[answered]}))
    feed(model, [("cue", cues[-1] + wait) for wait in (20, 40, 60, 80)])  # No press, and no food.
    chances = []
    for answer in ([], [("press", 1.0)]):
        model.new_episode()
        feed(model, [("cue", 0.0), *answer])
        model.advance(2.0)
        chances.append(model.probability("food", within=2))
    assert chances[1] > chances[0] + 0.5
