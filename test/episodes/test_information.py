import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import InputError, predictive_information
from anticip_ros.episodes.information import sampled_information
from benchmarks.motion import processes
from benchmarks.motion.processes import GOLDEN_BITS, PROCESSES, XOR_BITS


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.mark.parametrize("name", PROCESSES)
def test_closed_forms(name, random):
    make, history, bits = PROCESSES[name]
    assert predictive_information(make(random), history) == pytest.approx(bits, abs=0.03)


def test_a_history_too_short_for_the_cause_holds_nothing(random):
    assert predictive_information(processes.noisy_xor(random, (1, 3)), history=2) < 0.01


def test_structure_across_joints_is_found(random):
    x = random.integers(2, size=(5000, 3))
    x[2:, 2] = x[1:-1, 0] ^ x[:-2, 1]
    assert predictive_information(x, history=2) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("shape", ["laplace", "random", "exponential"])
def test_the_shape_of_noise_does_not_pass_for_information(shape, random):
    assert predictive_information(getattr(random, shape)(size=(2000, 5)), history=2) < 0.03


def test_copies_units_and_idle_joints_add_nothing(random):
    x = processes.autoregressive(random, (0.8,))[:2000]
    robot = np.hstack([x, 1000 * x + 5e4, -x, np.full_like(x, 0.1)])
    assert predictive_information(robot) == pytest.approx(predictive_information(x), abs=0.01)


def test_a_law_that_no_linear_model_sees_is_found(random):
    x = [0.3]
    for _ in range(2000):
        x.append(3.99 * x[-1] * (1 - x[-1]))
    assert predictive_information(x + random.normal(0, 0.01, len(x))) > 2


def test_no_history_reaches_into_another_episode(random):
    # Every episode ends in 0 and begins with 0, which never follow each other within one.
    episodes = [np.resize([0, 1], length) for length in 1 + 2 * random.integers(6, size=500)]
    assert predictive_information(episodes) == pytest.approx(1, abs=0.01)
    assert predictive_information(np.concatenate(episodes)) < 0.7


def test_every_form_of_stream_gives_the_same(random):
    episodes = processes.golden_mean(random).reshape(50, 200, 1)
    forms = episodes, list(episodes), iter(episodes), episodes.tolist(), list(episodes[..., 0])
    [bits] = {predictive_information(form) for form in forms}
    assert bits == pytest.approx(GOLDEN_BITS, abs=0.03)


def test_the_unit_of_a_signal_and_the_type_of_a_symbol_do_not_matter(random):
    signal, beat = np.sin(np.arange(300) / 5) + random.normal(0, 0.1, 300), np.arange(100) % 2
    assert predictive_information(signal * 1e-200) == pytest.approx(predictive_information(signal))
    both = [beat.astype(np.uint64), beat]
    assert predictive_information(both) == predictive_information([beat, beat])


def test_a_long_stream_is_not_kept():
    tracemalloc.start()
    bits = predictive_information(np.resize([0, 1, 2, 3], 20_000) for _ in range(500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert bits == pytest.approx(2, abs=0.01)
    assert peak < 30e6  # The stream is 80 MB.


def test_importance_sampling_agrees_and_says_what_its_particles_are_worth(random):
    estimate = sampled_information(processes.noisy_xor(random, (1, 3)), 3, particles=5000)
    assert estimate.bits == pytest.approx(XOR_BITS, abs=0.04)
    assert 2500 < estimate.effective_sample_size < estimate.particles == 5000


@given(st.lists(st.integers(0, 3), min_size=30, max_size=200), st.integers(1, 5))
def test_what_symbols_are_called_does_not_matter(symbols, history):
    renamed = [10**9 - 7 * symbol for symbol in symbols]
    bits = predictive_information(symbols, history)
    assert 0 <= bits == pytest.approx(predictive_information(renamed, history), abs=1e-6)


@pytest.mark.parametrize(
    ("x", "history", "message"),
    [
        ([0, 1, 0], 3, "shorter history"),
        ([], 1, "Only 0 frames"),
        ([0, 1] * 50, 0, "history must be a whole number"),
        ([0.5] * 50 + [np.nan], 1, "nan in frame 50"),
        (list(range(1000)), 1, "as floats"),
        ([np.zeros((50, 2)), np.zeros((50, 3))], 1, "Episode 2 has 3 joints"),
        ("abab" * 20, 1, "of numbers"),
        ([[0, [1]], [1, 0]], 1, "of numbers"),
        ([np.zeros(50, int), np.zeros(50)], 1, "mix integers"),
    ],
)
def test_bad_input_is_named(x, history, message):
    with pytest.raises(InputError, match=message):
        predictive_information(x, history)
