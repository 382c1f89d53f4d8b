"""Empowerment and the free-energy policy of Zhang's paper, in bits, by Blahut-Arimoto."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anticip_ros.checks import checked_count, checked_number
from anticip_ros.errors import InputError

Floats = NDArray[np.float64]

TOLERANCE = 1e-6
MOST_ROUNDS = 5000
MOST_STEPS = 1000
LARGEST = 1e100
"""Of a value or of beta, so that their product is finite."""
MOST_PLAN_CELLS = 2_000_000
"""Distinct action sequences times states, in `n_step_empowerment`."""


@dataclass(frozen=True, slots=True)
class FreeEnergyPolicy:
    probabilities: tuple[tuple[float, ...], ...]
    """Of each action, in each state."""
    information: float
    """I(X; A): the bits about its state that the agent needs to follow the policy."""
    value: float
    """The mean of Q(X, A)."""
    free_energy: float


def empowerment(channel: ArrayLike) -> float:
    """The capacity of `channel[action, outcome]`: how many bits the actions can imprint.

    >>> round(empowerment([[0.9, 0.1], [0.1, 0.9]]), 3)
    0.531
    """
    rows = _distributions(channel, "channel", "actions, outcomes")
    rows = rows[:, rows.any(axis=0)]
    negentropies = (rows * _log2(rows)).sum(axis=1)

    def divergences(usage: Floats) -> tuple[float, Floats]:
        gains = negentropies - rows @ _log2(usage @ rows)
        return float(usage @ gains), gains

    return max(0.0, _maximise(divergences, len(rows))[0])


def n_step_empowerment(transitions: ArrayLike, state: int, steps: int = 1) -> float:
    """The capacity from sequences of `steps` actions, begun in `state`, to the state they end in.

    `transitions[state, action, next_state]` holds probabilities.

    >>> ring = [[np.roll(np.eye(8)[cell], move) for move in (-1, 0, 1)] for cell in range(8)]
    >>> round(2 ** n_step_empowerment(ring, state=0, steps=2), 3)
    5.0
    """
    model = _distributions(transitions, "transitions", "states, actions, states")
    states, actions, ends = model.shape
    if ends != states:
        raise InputError(f"transitions must be [states, actions, states], not {model.shape}.")
    plans = model[checked_count("state", state, 0, states - 1)]
    for done in range(1, checked_count("steps", steps, 1, MOST_STEPS)):
        # Sequences that end alike are one input of the channel, so few of them stay.
        plans = plans[np.unique(plans.round(12), axis=0, return_index=True)[1]]
        if plans.size * actions > MOST_PLAN_CELLS:
            raise InputError(f"There are too many sequences of {steps} actions. Use {done} steps.")
        plans = np.tensordot(plans, model, axes=1).reshape(-1, states)
    return empowerment(plans)


def free_energy_policy(
    values: ArrayLike, beta: float, occupancy: ArrayLike | None = None
) -> FreeEnergyPolicy:
    """The policy that minimises F = I(X; A) - beta Q(X, A), for `values[state, action]`.

    `beta` is the bits of attention that one unit of value is worth: near 0 the agent acts alike
    in all states, and as it grows the agent becomes greedy. `occupancy` is the probability of
    each state; they are equally likely without it.

    >>> [round(p, 3) for p in free_energy_policy([[1, 0], [0, 1]], beta=2).probabilities[0]]
    [0.8, 0.2]
    """
    worth = _numbers(values, "values", "states, actions")
    beta = checked_number("beta", beta, 0, LARGEST)
    shares: Floats = np.full(len(worth), 1 / len(worth))
    if occupancy is not None:
        shares = _distributions(occupancy, "occupancy", "states")
    if len(shares) != len(worth):
        raise InputError(f"occupancy has {len(shares)} states and values has {len(worth)}.")
    appeal = np.exp2(np.maximum(beta * (worth - worth.max(axis=1, keepdims=True)), -500))

    def support(usage: Floats) -> tuple[float, Floats]:
        totals = appeal @ usage
        return float(shares @ np.log2(totals)), _log2((shares / totals) @ appeal)

    policy = appeal * _maximise(support, worth.shape[1])[1]
    policy /= policy.sum(axis=1, keepdims=True)
    surprise = _log2(policy) - _log2(shares @ policy)
    information = max(0.0, float(shares @ (policy * surprise).sum(axis=1)))
    value = float(shares @ (policy * worth).sum(axis=1))
    rows = tuple(map(tuple, policy.tolist()))
    return FreeEnergyPolicy(rows, information, value, information - beta * value)


def _maximise(
    evaluate: Callable[[Floats], tuple[float, Floats]], actions: int
) -> tuple[float, Floats]:
    """Blahut-Arimoto: scale each action's usage by 2 to its gain, until none stands out.

    The plain step always improves, but crawls when actions are nearly alike. So the step is
    lengthened for as long as that helps.
    """
    usage: Floats = np.full(actions, 1 / actions)
    objective, gains = evaluate(usage)
    step = 1.0
    for _ in range(MOST_ROUNDS):
        if gains.max() - usage @ gains < TOLERANCE:
            break
        # The floor lets an action come back that a long step has all but dropped.
        trial = np.maximum(usage * np.exp2(step * (gains - gains.max())), 1e-12)
        trial /= trial.sum()
        reached, trial_gains = evaluate(trial)
        if reached > objective:
            usage, objective, gains, step = trial, reached, trial_gains, step * 1.5
        elif step > 1:
            step = max(1.0, step / 4)
        else:
            break
    return objective, usage


def _log2(probabilities: Floats) -> Floats:
    return np.log2(np.maximum(probabilities, 1e-300))


def _numbers(given: ArrayLike, name: str, axes: str) -> Floats:
    try:
        array = np.asarray(given)
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array [{axes}] of numbers: {error}") from error
    if array.ndim != len(axes.split()) or not array.size:
        raise InputError(f"{name} must be a non-empty array [{axes}], not of shape {array.shape}.")
    if not (np.abs(array) <= LARGEST).all():
        raise InputError(f"{name} holds NaN or infinity. Give finite numbers, up to {LARGEST:g}.")
    return array


def _distributions(given: ArrayLike, name: str, axes: str) -> Floats:
    array = _numbers(given, name, axes)
    totals = array.sum(axis=-1, keepdims=True)
    if array.min() < 0 or np.abs(totals - 1).max() > 2e-3:
        raise InputError(
            f"{name} must hold probabilities that sum to 1 along the last of [{axes}]. "
            "Divide counts by their sum."
        )
    return np.asarray(array / totals)
