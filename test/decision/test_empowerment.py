import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import InputError, empowerment
from anticip_ros.core.information import entropy
from anticip_ros.decision.empowerment import free_energy_policy, n_step_empowerment


def corridor(cells):
    cell = np.eye(cells)
    return [[cell[np.clip(at + move, 0, cells - 1)] for move in (-1, 0, 1)] for at in range(cells)]


@pytest.mark.parametrize(
    ("channel", "capacity"),
    [
        (np.eye(8), 3),
        ([[0.3, 0.7]] * 3, 0),
        ([[1.0]], 0),
        ([[0.89, 0.11], [0.11, 0.89]], 1 - entropy([0.11, 0.89])),
        ([[0.7, 0.3, 0], [0, 0.3, 0.7]], 0.7),
        ([[1, 0], [0.5, 0.5]], math.log2(1.25)),
        ([[1, 0], [0.5, 0.5], [0.999, 0.001], [0, 1], [0, 1]], 1),
        ((np.eye(26) + np.roll(np.eye(26), 1, axis=1)) / 2, math.log2(13)),
    ],
    ids=["clean", "deaf", "single", "symmetric", "erasure", "z", "spare actions", "typewriter"],
)
def test_known_capacities(channel, capacity):
    assert empowerment(channel) == pytest.approx(capacity, abs=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 6))
def test_no_use_of_the_actions_carries_more_than_the_capacity(seed, actions, outcomes):
    random = np.random.default_rng(seed)
    channel = random.dirichlet(np.full(outcomes, 0.4), actions)
    noise = np.array([entropy(row) for row in channel])
    uses = random.dirichlet(np.full(actions, 0.5), 50)
    carried = max(entropy(use @ channel) - use @ noise for use in uses)
    assert carried - 1e-5 <= empowerment(channel) <= math.log2(min(actions, outcomes)) + 1e-9


@pytest.mark.parametrize(
    "channel", [[], [0.5, 0.5], [[1, 0], [1]], [[3, 1]], [[1.5, -0.5]], [[math.nan, 1]]]
)
def test_what_is_no_channel_is_refused(channel):
    with pytest.raises(InputError, match="channel"):
        empowerment(channel)


@pytest.mark.parametrize(("state", "steps", "reachable"), [(10, 1, 3), (0, 3, 4), (10, 30, 21)])
def test_empowerment_counts_the_states_within_reach(state, steps, reachable):
    bits = n_step_empowerment(corridor(21), state, steps)
    assert bits == pytest.approx(math.log2(reachable), abs=1e-5)


def test_too_many_action_sequences_are_refused():
    transitions = np.random.default_rng(0).dirichlet(np.full(40, 0.1), (40, 40))
    with pytest.raises(InputError, match="Use 2 steps"):
        n_step_empowerment(transitions, 0, 8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: n_step_empowerment(corridor(5), 0, 10**9), "steps must be"),
        (lambda: n_step_empowerment(corridor(5), 0.5), "state must be"),
        (lambda: empowerment(np.array([[1 + 1j, 0]])), "of numbers"),
        (lambda: free_energy_policy([[1, 0]], None), "beta must be"),
        (lambda: free_energy_policy([[1e308, -1e308]], 1), "finite"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_beta_trades_information_for_value():
    values = [[1, 0, 0.7], [0, 1, 0.7]]
    blind, greedy = (free_energy_policy(values, beta) for beta in (0.1, 1e6))
    assert (blind.information, blind.value) == pytest.approx((0, 0.7), abs=1e-3)
    assert (greedy.information, greedy.value) == pytest.approx((1, 1), abs=1e-3)


@given(st.integers(0, 10**6), st.floats(0, 20))
def test_no_policy_has_less_free_energy(seed, beta):
    random = np.random.default_rng(seed)
    values, occupancy = random.normal(size=(3, 2)), random.dirichlet(np.ones(3))
    best = free_energy_policy(values, beta, occupancy)
    for policy in random.dirichlet(np.full(2, 0.2), (50, 3)):
        information = entropy(occupancy @ policy) - occupancy @ [entropy(row) for row in policy]
        value = occupancy @ (policy * values).sum(axis=1)
        assert best.free_energy <= information - beta * value + 1e-4
