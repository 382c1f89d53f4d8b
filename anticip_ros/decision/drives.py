"""Reasons to act that need no reward: empowerment, and growth in predictive information."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from anticip_ros.core.results import Rule
from anticip_ros.decision.empowerment import n_step_empowerment
from anticip_ros.decision.exploration import ANY_TIME

DRIVES = ("empowerment", "predictive_information")
FORESEEN_TRIALS = 10
"""Over how many later trials a better prediction is counted."""

Control = tuple[tuple[str, str, str, float], ...]
"""Situation, action, effect, and the chance that the action adds."""


def information_gain(rule: Rule) -> float:
    """The bits of predictive information that one more trial of a rule is expected to add.

    After n trials a learned chance predicts 1 / (2 n ln 2) bits worse than the true one. Noise
    has no rules and a known rule has nothing left to give, so neither holds the agent.
    """
    return FORESEEN_TRIALS / (2 * math.log(2) * (rule.trials + 1) ** 2)


def control_of(rules: list[Rule], actions: Sequence[str]) -> Control:
    """What the actions are known to bring, rounded so that it seldom changes."""
    control = []
    for rule in rules:
        sequence = rule.sequence
        situation, action = (
            (sequence.first, sequence.second) if sequence else (ANY_TIME, rule.cause)
        )
        change = round(rule.chance - rule.otherwise, 1)
        if action in actions and rule.effect not in actions and change > 0:
            control.append((situation, action, rule.effect, change))
    return tuple(sorted(control))


@lru_cache(maxsize=256)
def learned_empowerment(control: Control, situation: str, steps: int) -> float:
    """Bits, in a world whose state is the last event brought about, or none."""
    states = sorted({ANY_TIME, situation, *(name for each in control for name in each[::2])})
    actions = sorted({action for _, action, _, _ in control})
    # The last action is to do nothing.
    transitions = np.zeros((len(states), len(actions) + 1, len(states)))
    for before, action, effect, chance in control:
        origins = slice(None) if before == ANY_TIME else states.index(before)
        transitions[origins, actions.index(action), states.index(effect)] += chance
    transitions /= np.maximum(transitions.sum(axis=2, keepdims=True), 1)
    transitions[:, :, states.index(ANY_TIME)] += np.maximum(1 - transitions.sum(axis=2), 0)
    return n_step_empowerment(transitions, states.index(situation), steps)
