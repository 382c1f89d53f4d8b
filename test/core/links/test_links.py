"""Which links the default method lists."""

import numpy as np
import pytest

from anticip_ros import Anticipator
from anticip_ros.experiments.runs import feed, find_link
from anticip_ros.storage.event_log import read_event_log
from benchmarks.learner import quality, worlds
from benchmarks.learner.quality import learned, pairs
from benchmarks.learner.worlds import brought, merged, poisson


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("world", [worlds.planted, worlds.chains_and_forks])
def test_finds_planted_links_and_no_indirect_one(world):
    scores, strays = zip(*(quality.link_scores(world(seed)) for seed in range(3)), strict=True)
    assert np.mean(scores) >= 0.95
    assert sum(strays) == 0


@pytest.mark.parametrize("seed", [416, 678])
def test_a_sibling_and_its_omission_do_not_stand_in_for_their_cue(seed):
    """In these runs, one branch of the fork is first put down to another."""
    world = worlds.chains_and_forks(seed)
    assert pairs(learned(world.events)) == world.links


@pytest.mark.parametrize("kind", worlds.NOISES)
def test_lists_nothing_on_noise(kind):
    runs = [worlds.noise(seed, kind, duration=3000) for seed in range(2)]
    assert not any(quality.ever_lists_a_link(run) for run in runs)


def test_delays_from_10_ms_to_10_minutes_in_one_model_on_times_since_1970(random):
    times = {}
    for name, delay in {"quick": 0.01, "usual": 3.0, "slow": 600.0}.items():
        times[name] = 1.7e9 + poisson(random, 1 / 400, 30_000)
        times[f"{name}_effect"] = brought(random, times[name], 1, delay, delay / 20)
    delays = {(link.cause, link.effect): link.delay for link in learned(merged(times)).links()}
    assert delays == {
        ("quick", "quick_effect"): pytest.approx(0.01, rel=0.15),
        ("usual", "usual_effect"): pytest.approx(3, rel=0.05),
        ("slow", "slow_effect"): pytest.approx(600, rel=0.05),
    }


def test_a_strict_cycle_links_the_cue_to_its_effect():
    times = {"light": np.arange(15) * 10.0, "food": np.arange(15) * 10.0 + 2}
    assert pairs(learned(merged(times))) == {("light", "food")}


@pytest.mark.parametrize("pauses", [(20, 80), (8, 16)])
def test_an_outcome_is_not_the_cause_of_the_next_trial(pauses):
    for random in map(np.random.default_rng, range(4)):
        lights = np.cumsum(random.uniform(*pauses, 250))
        model = Anticipator()
        for event in merged({"light": lights, "food": brought(random, lights, 1, 2, 0.1)}):
            model.observe(*event)
            if event.name == "light" and model.counts["light"] % 25 == 0:
                assert pairs(model) == {("light", "food")}


def test_two_rhythms_and_two_simultaneous_events_are_no_links(random):
    together = poisson(random, 1 / 20, 3000)
    times = {"tick": np.arange(0, 3000, 7.0), "tock": np.arange(0, 3000, 11.317)}
    assert not pairs(learned(merged(times | {"left": together, "right": together})))


def test_a_frequent_cause_is_not_dropped_among_many_types(random):
    times = worlds.background(random, 30, 1000) | {"step": poisson(random, 1, 1000)}
    times["creak"] = brought(random, times["step"], 0.1, 0.2, 0.005)
    link = find_link(learned(merged(times)), "step", "creak")
    assert link.probability == pytest.approx(0.1, abs=0.04)


def test_finds_a_sequence_among_50_types_within_30_instances():
    assert all(quality.finds_sequence(seed) for seed in range(3))


def test_finds_a_sequence_of_three(random):
    starts = np.arange(240) * 60.0 + random.uniform(0, 30, 240)
    has_a, has_b = random.random((2, 240)) < 0.6
    times = {"a": starts[has_a], "b": starts[has_b] + random.uniform(1, 2, has_b.sum())}
    times["c"] = starts + random.uniform(3, 5, 240)
    times["d"] = brought(random, times["c"][has_a & has_b], 1, 1, 0.05)
    (link,) = [link for link in learned(merged(times)).links() if link.effect == "d"]
    assert set(link.cause.replace("seq", "")) - set("(,)") == {"a", "b", "c"}
    assert link.probability > 0.9


def test_a_sequence_that_stops_mattering_is_pruned(random):
    cues = np.arange(900) * 30.0 + random.uniform(0, 15, 900)
    primed = random.random(900) < 0.5
    works = np.where(np.arange(900) < 100, primed, random.random(900) < 0.5)
    primes = (cues - random.uniform(0.5, 3, 900))[primed]
    events = merged({"a": primes, "b": cues, "c": brought(random, cues[works], 1, 2, 0.1)})
    model = Anticipator()
    feed(model, [event for event in events if event.time < 3000])
    assert ("seq(a,b)", "c") in pairs(model)
    feed(model, [event for event in events if event.time >= 3000])
    assert {cause for cause, effect in pairs(model) if effect == "c"} == {"b"}
    assert model.method.sequences.get("seq(a,b)") is None


def test_an_event_that_averts_what_another_announced(random):
    cues = np.arange(80) * 40.0 + random.uniform(0, 25, 80)
    averted = random.random(80) < 0.4
    times = {"a": cues, "c": brought(random, cues[~averted], 1, 5, 0.2)}
    times["b"] = np.append(cues[averted] + random.uniform(0.5, 3, averted.sum()), 3300)
    model = learned(merged(times))
    assert find_link(model, "a", "c").probability > 0.9
    assert find_link(model, "seq(a,b)", "missed(c)").probability > 0.9
    model.observe("a", 3400.0)
    model.observe("b", 3401.0)
    assert model.probability("c", within=6) < 0.1


def test_an_event_that_holds_back_one_that_comes_by_itself(random):
    hushes, chirps = poisson(random, 1 / 60, 6000), poisson(random, 0.3, 6000)
    since_hush = chirps - np.append(-np.inf, hushes)[hushes.searchsorted(chirps)]
    model = learned(merged({"hush": hushes, "chirp": chirps[since_hush > 10]}))
    assert pairs(model) == {("hush", "missed(chirp)")}
    assert model.links()[0].latest == pytest.approx(10, abs=3)
    model.advance(6100.0)
    usual = model.probability("chirp", within=5)
    model.observe("hush", 6100.0)
    assert model.probability("chirp", within=5) < usual / 5


def test_an_omission_can_be_a_cause(random):
    cues = np.arange(200) * 40.0 + random.uniform(0, 20, 200)
    failed = (random.random(200) < 0.2) & (np.arange(200) > 20)
    model, sighs = Anticipator(), []
    for cue, fails in zip(cues, failed, strict=True):
        model.observe("bell", cue)
        if not fails:
            model.observe("food", cue + random.normal(3, 0.5))
        for name, time in model.advance(cue + 8):
            if name == "missed(food)":
                sighs.append(time + 6)
                model.observe("sigh", sighs[-1])
    assert len(sighs) == pytest.approx(failed.sum(), abs=3)
    (cause,) = [cause for cause, effect in pairs(model) if effect == "sigh"]
    assert "missed(food)" in cause


def test_each_cue_of_the_rat_brings_its_own_pellet(shared_data):
    (episode,) = read_event_log(shared_data / "event_logs" / "rat_pavlovian.csv")
    pellets = [x for x in learned(episode.events).links() if x.effect.startswith("drop_")]
    assert {(x.cause, x.effect) for x in pellets} == {
        ("cue1_on", "drop_1p"),
        ("cue4_on", "drop_4p"),
    }
    assert all(link.delay == pytest.approx(5) and link.probability > 0.95 for link in pellets)


def test_the_go_cue_of_the_mouse_brings_its_reward(shared_data):
    (episode,) = read_event_log(shared_data / "event_logs" / "mouse_foraging.csv")
    rewards = [x for x in learned(episode.events).links() if x.effect.endswith("_reward")]
    assert any("go_cue" in link.cause and 0.1 < link.delay < 0.6 for link in rewards)
