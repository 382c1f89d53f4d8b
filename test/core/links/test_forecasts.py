"""What the default method expects, and how that follows a changing world."""

import numpy as np
import pytest

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.core.links.history import DEPTH
from anticip_ros.experiments.runs import feed
from anticip_ros.storage.event_log import read_event_log
from benchmarks.learner import forecasting, quality, worlds
from benchmarks.learner.quality import learned
from benchmarks.learner.worlds import brought, merged, poisson

LATER = 100_000.0


@pytest.fixture
def random():
    return np.random.default_rng(0)


def cue_times(random, count, start=0.0):
    return start + np.cumsum(random.uniform(20, 80, count))


def lamp(random, trials=60, delay=2.0):
    lights = cue_times(random, trials)
    model = learned(merged({"light": lights, "food": brought(random, lights, 1, delay, 0.1)}))
    model.new_episode()
    return model


@pytest.mark.parametrize("delays", forecasting.DELAYS)
def test_earns_most_of_the_oracles_gain(delays):
    shares = np.mean([forecasting.shares(seed, *delays) for seed in range(3)], axis=0)
    assert (shares >= forecasting.GOALS[delays]).all()


def test_ten_overlapping_trials_with_a_wide_delay_are_enough():
    assert np.mean([forecasting.shares(seed, 14, 12, [10]) for seed in range(12)]) > 0.65


def test_expectations_are_calibrated():
    scored = [each for seed in range(4) for each in quality.scored_expectations(seed)]
    assert quality.calibration_error(scored) <= 0.03


def test_an_expectation_has_a_window_and_a_reason_and_its_effect_settles_it(random):
    model = lamp(random)
    model.observe("light", LATER)
    (expected,) = model.expectations()
    assert (expected.event, expected.cause) == ("food", "light")
    assert LATER + 1.4 < expected.earliest < expected.due < expected.latest < LATER + 2.6
    assert expected.reason.startswith("food expected 2")
    assert model.probability("food", within=1) < 0.01 < 0.95 < model.probability("food", within=3)
    model.observe("food", LATER + 2)
    assert model.expectations() == []
    assert model.probability("food", within=0.5) < 0.01
    assert model.advance(LATER + 10) == ()


def test_an_effect_that_does_not_come_is_missed_once_just_after_its_window(random):
    model = lamp(random)
    model.observe("light", LATER)
    (expected,) = model.expectations()
    assert model.advance(expected.latest) == ()
    assert model.probability("missed(food)", within=1) > 0.5
    (omission,) = model.advance(LATER + 10)
    assert omission.name == "missed(food)"
    assert expected.latest < omission.time < expected.latest + 0.2
    assert model.advance(LATER + 15) == ()


def test_overlapping_trials_are_each_owed_their_own_effect(random):
    model = lamp(random)
    for event in [("light", LATER), ("light", LATER + 0.1), ("food", LATER + 1.95)]:
        model.observe(*event)
    assert model.probability("food", within=1) > 0.7
    assert [event.name for event in model.advance(LATER + 10)] == ["missed(food)"]


def test_only_what_was_not_foreseen_is_surprising(random):
    model = lamp(random)
    model.observe("light", LATER)
    assert model.surprise("food", LATER + 2) < 2 < 8 < model.surprise("food", LATER + 0.5)
    assert model.surprise("earthquake", LATER + 2) > 8
    assert model.probability("earthquake", within=10) == 0


def test_a_delay_with_two_peaks(random):
    lights = cue_times(random, 200)
    delays = random.choice([1.0, 9.0], 200) + random.normal(0, 0.1, 200)
    model = learned(merged({"light": lights, "food": lights + delays}))
    model.observe("light", LATER)
    first, between, both = (model.probability("food", within) for within in (2, 8, 10))
    assert first == pytest.approx(0.5, abs=0.1)
    assert between - first < 0.08
    assert both > 0.95


def test_looks_ahead_through_a_chain(random):
    first = cue_times(random, 80)
    second = brought(random, first, 1, 2, 0.2)
    model = learned(merged({"a": first, "b": second, "c": brought(random, second, 1, 3, 0.1)}))
    model.new_episode()
    model.observe("a", 0.0)
    assert model.probability("c", within=3) < 0.1 < 0.9 < model.probability("c", within=7)


def test_an_event_keeps_its_own_rhythm():
    model = learned(merged({"tick": np.arange(30) * 5.0}))
    assert model.probability("tick", within=4) < 0.05 < 0.9 < model.probability("tick", within=6)
    assert [event.name for event in model.advance(160.0)] == ["missed(tick)"]


def test_an_event_is_likelier_within_its_own_burst():
    model = learned(worlds.noise(0, "bursty", types=1).events)
    in_burst = model.probability("e0", within=1)
    model.advance(model.now + 30)
    assert in_burst > 0.6 > 0.1 > model.probability("e0", within=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_chances_stay_chances_on_crowded_instants_and_short_episodes(seed):
    random, model = np.random.default_rng(seed), Anticipator()
    for time in np.cumsum(random.choice([0, 0, 0, 1, 30], 400)) * (np.arange(400) > 8):
        if random.random() < 0.03 * seed:
            model.new_episode()
        model.observe(name := f"e{random.integers(3)}", time)
        assert 0 <= model.probability(name, within=1) <= 1
        assert 0 <= model.surprise(name, time + 1) < np.inf


def test_another_event_can_set_the_pace_of_a_burst(random):
    """A peck follows the last within a second or so, and for 10 s after a hawk far more seldom."""
    hawks, pecks = poisson(random, 1 / 40, 3000), [0.0]
    for time in poisson(random, 2, 3000):
        is_wary = ((hawks < time) & (hawks > time - 10)).any()
        if random.random() < (1 if time - pecks[-1] < 1 else 0.05) * (0.2 if is_wary else 1):
            pecks.append(time)
    chances = []
    for before in ([], [("hawk", 3098.0)]):
        model = learned(merged({"hawk": hawks, "peck": np.array(pecks)}))
        feed(model, [*before, ("peck", 3100.0)])
        chances.append(model.probability("peck", within=1))
    assert chances[0] > 0.7 > 0.6 > chances[1]


@pytest.mark.parametrize(
    ("log", "step", "best_peer"), [("rat_pavlovian", 1.0, 0.836), ("mouse_foraging", 0.5, 1.417)]
)
def test_forecasts_a_real_animal_better_than_any_peer(shared_data, log, step, best_peer):
    (episode,) = read_event_log(shared_data / "event_logs" / f"{log}.csv")
    events = [Event(name, time - episode.events[0].time) for name, time in episode.events]
    names = sorted({event.name for event in events})
    forecast = forecasting.forecast_online(Anticipator(), events, names, step)
    happened = np.zeros(forecast.shape, dtype=bool)
    for name, time in events:
        happened[names.index(name), int(np.ceil(time / step))] = True
    scored = slice(forecast.shape[1] // 10 + 1, None)
    bits = forecasting.log_loss(forecast[:, scored], happened[:, scored])
    assert bits / forecast[0, scored].size < best_peer


def test_storms_of_real_alarms_do_not_make_it_sure_of_more(shared_data):
    """After every tenth alarm it is asked whether that one comes again within a minute."""
    model, chances, outcomes = Anticipator(), [], []
    for episode in read_event_log(shared_data / "event_logs" / "telecom_alarms.csv"):
        for number, (name, time) in enumerate(episode.events):
            model.observe(name, time)
            if number % 10 == 0:
                chances.append(model.probability(name, within=60))
                later = episode.events[number + 1 : number + 100]
                outcomes.append(any(x.name == name and x.time <= time + 60 for x in later))
        model.new_episode()
    sure = np.array(outcomes)[np.array(chances) > 0.95]
    assert np.count_nonzero(~sure) <= 5 + 0.1 * len(sure)
    assert np.mean(chances) == pytest.approx(np.mean(outcomes), rel=0.2)


@pytest.mark.parametrize("chance", [1.0, 0.5])
def test_a_link_that_stops_loses_half_within_20_misses(chance):
    assert max(quality.misses_to_halve(seed, chance) for seed in range(2)) <= 20


def test_an_old_link_is_learned_again_faster_than_a_new_one(random):
    def trials_to_expect(model):
        for trial, time in enumerate(cue_times(random, 30, model.now if model.now > 0 else 0)):
            model.observe("light", time)
            if any(each.probability > 0.5 for each in model.expectations()):
                return trial
            model.observe("food", time + random.normal(2, 0.1))
        return None

    model = lamp(random)
    feed(model, merged({"light": cue_times(random, 2 * DEPTH)}))
    assert model.links() == []
    assert trials_to_expect(model) <= 2 < trials_to_expect(Anticipator())


@pytest.mark.parametrize("seed", range(4))
def test_follows_a_delay_that_changes(seed):
    random = np.random.default_rng(seed)
    model = lamp(random, trials=200)
    lights = cue_times(random, 60)
    feed(model, merged({"light": lights, "food": brought(random, lights, 1, 6, 0.1)}))
    (link,) = model.links()
    assert (link.cause, link.delay) == ("light", pytest.approx(6, abs=0.2))
    assert link.probability > 0.95


def test_how_often_time_is_advanced_makes_no_difference():
    events = worlds.chains_and_forks(0, duration=1500).events
    stepped = Anticipator()
    for name, time in events:
        stepped.advance(max(stepped.now, time - 0.25))
        stepped.observe(name, time)
    assert stepped.links() == learned(events).links()


def test_the_model_stops_growing(random, tmp_path):
    lights = cue_times(random, 12 * DEPTH)
    events = merged({"light": lights, "food": brought(random, lights, 0.8, 2, 0.1)})
    model, sizes = Anticipator(), []
    for part in np.array_split(np.arange(len(events)), 12):
        feed(model, [events[index] for index in part])
        model.save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert max(sizes[6:]) < 1.2 * max(sizes[:6])
