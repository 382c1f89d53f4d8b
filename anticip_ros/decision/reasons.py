"""A decision, and why it was taken in words."""

from dataclasses import dataclass

from anticip_ros.core.results import Rule


@dataclass(frozen=True, slots=True)
class Decision:
    action: str
    value: float
    """The reward that it is expected to add, less its cost."""
    reason: str


def because_of(action: str, rule: Rule, seconds: float, goal: str) -> str:
    """For example "turn_left: bump expected in 0.9 s (0.94) after front_near, 0.06 with it"."""
    expected = f"{action}: {rule.effect} expected in {seconds:.1f} s"
    after = ""
    if window := rule.sequence:
        prepares = window.first == action != window.second
        after = f" once {window.second} comes" if prepares else f" after {window.first}"
    onward = f", which leads to {goal}" if goal != rule.effect else ""
    if rule.chance < rule.otherwise:
        return f"{expected} ({rule.otherwise:.2f}){after}, {rule.chance:.2f} with it{onward}"
    return f"{expected} ({rule.chance:.2f}) with it{after}{onward}"
