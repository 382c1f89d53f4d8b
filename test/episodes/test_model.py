import copy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from anticip_ros import Anticipator, EpisodeModel, InputError
from anticip_ros.episodes.arrays import flat, squared_distances
from benchmarks.motion import processes, streams
from benchmarks.motion.streams import STEPS, perform, questions, rms, stream

BEHAVIOURS = streams.generated(seed=1, count=6, joints=8)


def taught(episodes, history=4, **settings):
    model = EpisodeModel(history, **settings)
    for episode in episodes:
        model.learn(episode)
    return model


def error(model, pasts, truth):
    return rms(np.array([model.predict(past, STEPS)[-1] for past in pasts]) - truth)


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture(scope="module")
def dancer():
    model, random = EpisodeModel(4, capacity=1500), np.random.default_rng(0)
    for _ in range(8):
        for number, behaviour in enumerate(BEHAVIOURS):
            model.learn(perform(behaviour, random), name=f"dance{number}")
    return model


def test_on_darwin_it_beats_ridge_regression_and_neighbours_that_keep_all(shared_data, random):
    behaviours = streams.darwin(shared_data / "darwin_op2")
    episodes = stream(behaviours, 200, random)
    known, answers = questions(episodes)
    pasts, truth = (each[::3] for each in questions(stream(behaviours, 30, random)))
    nearest = np.argpartition(squared_distances(flat(pasts), flat(known)), 5)[:, :5]
    linear = flat(pasts) @ np.linalg.lstsq(flat(known), answers, rcond=None)[0]
    model = taught(episodes)
    ours = error(model, pasts, truth)
    assert ours < min(rms(linear - truth) / 2, rms(answers[nearest].mean(axis=1) - truth))
    assert model.size < len(known) / 3


def test_a_higher_order_predicts_better_and_holds_more_information(dancer, random):
    first, later = taught(stream(BEHAVIOURS, 48, random), 1), stream(BEHAVIOURS, 5, random)
    assert error(dancer, *questions(later)) < 0.6 * error(first, *questions(later))
    assert dancer.score(later[0]) > first.score(later[0]) + 1
    assert dancer.information().bits > first.information().bits + 1
    assert 100 < dancer.information().effective_sample_size < dancer.size


@pytest.mark.parametrize("coverage", [0.6, 0.9])
def test_intervals_cover_what_they_say(dancer, random, coverage):
    pasts, truth = (each[::12] for each in questions(stream(BEHAVIOURS, 80, random)))
    forecasts = [dancer.forecast(past, STEPS, coverage) for past in pasts]
    lower, upper = np.array([(each.lower[-1], each.upper[-1]) for each in forecasts]).swapaxes(0, 1)
    assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(coverage, abs=0.05)


def test_on_an_autoregressive_signal_it_is_the_right_linear_model(random):
    x = processes.autoregressive(random, (0.5, 0, 0, 0, -0.4), joints=2)
    model = taught(np.split(x[:6000], 10), history=None)
    assert model.history == 5
    ends = range(7000, 9000, 10)
    forecasts = [model.forecast(x[:end], steps=20) for end in ends]
    exact = [0.5 * x[end - 1] - 0.4 * x[end - 5] for end in ends]
    assert rms(np.array([each.mean[0] for each in forecasts]) - exact) < 0.12
    inside = [
        (each.lower <= x[end : end + 20]) & (x[end : end + 20] <= each.upper)
        for each, end in zip(forecasts, ends, strict=True)
    ]
    assert 0.85 < np.mean(inside) < 0.95


def test_it_chooses_the_order_that_a_nonlinear_law_needs(random):
    x = list(random.random(3))
    for _ in range(4000):
        x.append(3.99 * x[-3] * (1 - x[-3]))
    model = taught([np.array(x[:3500])], history=None)
    assert 3 <= model.history < 8
    assert model.predict(x[:3603], steps=3).ravel() == pytest.approx(x[3603:3606], abs=0.05)


def test_noise_holds_nothing(random):
    model = taught(random.normal(size=(10, 300, 20)), history=None)
    assert model.history == 1
    assert model.information().bits < 0.03
    assert abs(model.score(random.normal(size=(500, 20)))) < 0.03


def test_one_performance_is_enough_to_repeat_it(random):
    episode = perform(BEHAVIOURS[0], random)
    pasts, truth = questions([episode])
    assert error(taught([episode]), pasts, truth) < 0.1 * rms(pasts[:, -1] - truth)


def test_a_motion_is_recognised_and_continued_from_its_start(dancer, random):
    for number, behaviour in enumerate(BEHAVIOURS):
        episode = perform(behaviour, random)
        assert dancer.recognise(episode[:20]) == f"dance{number}"
        rest, truth = dancer.continue_motion(episode[:20]), episode[20:]
        assert len(rest) == pytest.approx(len(truth), rel=0.1, abs=3)
        both = min(len(rest), len(truth))
        assert rms(rest[:both] - truth[:both]) < 0.3 * rms(episode[19] - truth)


def test_unnamed_performances_of_one_motion_get_one_name(random):
    model = EpisodeModel(4)
    names = [model.learn(perform(each, random)).motion for each in BEHAVIOURS * 2]
    assert names == [f"motion_{number}" for number in range(1, 7)] * 2


def test_new_movements_are_told_from_known_ones(dancer, random):
    new = [perform(each, random) for each in streams.generated(seed=1, count=12, joints=8)[6:]]
    assert max(map(dancer.novelty, stream(BEHAVIOURS, 10, random))) < 1
    assert min(map(dancer.novelty, new)) > 1
    with pytest.raises(InputError, match=r"No known motion.*dance0"):
        dancer.continue_motion(new[0][:40])


@pytest.mark.parametrize("behaviours", [8, 300], ids=["repeated", "ever new"])
def test_old_motions_outlast_a_flood_and_new_ones_are_still_learned(dancer, random, behaviours):
    model, asked = copy.deepcopy(dancer), questions(stream(BEHAVIOURS, 6, random))
    for episode in stream(streams.generated(2, behaviours, joints=8), 150, random):
        model.learn(episode)
    assert model.size == 1500
    assert error(model, *asked) < 1.2 * error(dancer, *asked)

    latest = streams.generated(3, count=1, joints=8)
    asked = questions(stream(latest, 1, random))
    before = error(model, *asked)
    for episode in stream(latest, 5, random):
        model.learn(episode)
    assert error(model, *asked) < before / 3


@pytest.mark.parametrize("history", [3, None])
@pytest.mark.parametrize("saved_after", [0, 8])
def test_a_loaded_model_goes_on_exactly(tmp_path, random, history, saved_after):
    episodes = stream(BEHAVIOURS, 12, random)
    model = taught(episodes[:saved_after], history, capacity=300)
    model.metadata["period"] = 0.04
    model.save(tmp_path / "a")
    loaded = EpisodeModel.load(tmp_path / "a")
    for episode in episodes[saved_after:]:
        assert loaded.learn(episode) == model.learn(episode)
    assert loaded.forecast(episodes[0][:9], 12) == model.forecast(episodes[0][:9], 12)
    model.save(tmp_path / "a")
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_model_of_events_is_not_taken_for_one_of_motion(tmp_path):
    Anticipator().save(tmp_path / "model")
    with pytest.raises(InputError, match="kind"):
        EpisodeModel.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("episode", "message"),
    [
        (np.zeros((4, 8)), "only 4 frames.*at least 5"),
        (np.zeros((50, 7)), "7 joints.*learned 8"),
        (np.where(np.eye(50, 8, -20), np.nan, 0), "Joint 0 is nan in frame 20"),
        (np.full((50, 8), np.inf), "inf"),
        ([[1.0] * 8, [1.0]], "every joint in every frame"),
    ],
)
def test_a_bad_episode_is_refused_and_changes_nothing(dancer, episode, message):
    before = dancer.episodes, dancer.information()
    with pytest.raises(InputError, match=message):
        dancer.learn(episode)
    assert (dancer.episodes, dancer.information()) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, frames: model.learn(frames, name=5), "name is text"),
        (lambda model, frames: model.learn(frames, name="x" * 999), "name is text"),
        (lambda model, frames: model.learn(np.ma.masked_greater(frames, 0)), "masked"),
        (lambda model, frames: model.forecast(frames, coverage="high"), "coverage"),
        (lambda model, frames: model.forecast(frames, coverage=1 - 1e-16), "coverage"),
        (lambda model, frames: model.predict(frames, steps=True), "steps"),
    ],
)
def test_a_bad_argument_is_refused_and_changes_nothing(dancer, random, call, message):
    before = dancer.motions, dancer.information()
    with pytest.raises(InputError, match=message):
        call(dancer, perform(BEHAVIOURS[0], random))
    assert (dancer.motions, dancer.information()) == before


@pytest.mark.parametrize("frames", [slice(0, 1), slice(20, 23), slice(-1, None)])
@pytest.mark.parametrize("episode", [0, 5])
def test_an_encoder_glitch_does_not_spoil_the_model(random, episode, frames):
    episodes, asked = (
        stream(BEHAVIOURS[:2], 10, random),
        questions(stream(BEHAVIOURS[:2], 2, random)),
    )
    clean = error(taught(episodes), *asked)
    episodes[episode][frames, 3] = 65535
    assert error(taught(episodes), *asked) < 1.3 * clean


def test_a_move_too_large_to_compare_with_the_known_ones_is_refused():
    wave = np.sin(np.arange(100) / 5)
    model = taught([wave * 1e-15])
    with pytest.raises(InputError, match="Check the units"):
        model.learn(wave * 1e11)
    assert model.episodes == 1


def test_a_brief_move_after_a_long_rest_is_no_glitch(random):
    twitch = np.r_[np.zeros(300), np.sin(np.linspace(0, np.pi, 9)), np.zeros(300)]
    model = taught([twitch + random.normal(0, 0.001, len(twitch))])
    assert model.predict(twitch[:303], steps=2).ravel() == pytest.approx(twitch[303:305], abs=0.1)


def test_predicting_needs_learning_and_a_whole_history(dancer):
    with pytest.raises(InputError, match="learned nothing"):
        EpisodeModel(2).predict(np.zeros((2, 1)))
    with pytest.raises(InputError, match="at least 4"):
        dancer.predict(np.zeros((3, 8)))


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@example(3, [(100, 1e-20, False), (100, 1, False)])
@given(
    st.sampled_from([1, 3, None]),
    st.lists(
        st.tuples(st.integers(9, 120), st.sampled_from([0, 1e-20, 1e-9, 1, 1e6]), st.booleans()),
        min_size=1,
        max_size=4,
    ),
)
def test_any_stream_gives_finite_answers_within_the_bound(history, shapes):
    model, random = EpisodeModel(history, capacity=64), np.random.default_rng(0)
    for length, scale, smooth in shapes:
        steps = np.ones((length, 3)) if smooth else random.normal(size=(length, 3))
        episode = scale * steps.cumsum(axis=0) * [1, 1, 0]
        lesson, forecast = model.learn(episode), model.forecast(episode, steps=30)
        assert np.isfinite([lesson.bits, model.novelty(episode), model.score(episode)]).all()
        assert np.isfinite(forecast.upper).all()
        assert (forecast.lower <= forecast.upper).all()
        assert model.size <= 64


def test_a_file_of_the_first_format_still_opens():
    model = EpisodeModel.load(Path(__file__).with_name("format_1.model"))
    wave = np.sin(np.arange(100) / 5)
    assert model.predict(wave[:10], steps=3).ravel() == pytest.approx(wave[10:13], abs=0.02)
    assert model.learn(wave).motion == "wave"
