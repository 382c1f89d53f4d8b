"""What is saved with a model, besides what it has learned of events."""

from dataclasses import dataclass, field
from typing import Any

from anticip_ros.codec import stored


@stored("setup")
@dataclass
class Setup:
    """How the robot's messages became the model's events. A config sets it."""

    perception: dict[str, Any] = field(default_factory=dict)
    """A `PerceptionConfig` as JSON values. Empty for a model of bare events."""
    taught: dict[str, str] = field(default_factory=dict)
    """The action that a perceived command stands for."""
    has_seen_bags: bool = False
    dating_error: float = 0.0
    """Seconds by which the sensors' events that it has learned from may have been dated late."""


@stored("tries")
@dataclass
class Tries:
    """What an agent has explored, so that a restarted robot does not try everything again."""

    counts: dict[str, dict[str, list[list[int]]]] = field(default_factory=dict)
    """By situation and action: the tries in each band of time, and how many brought good news."""
    restarts: dict[str, int] = field(default_factory=dict)
    """How often each situation had been seen when its exploration last began again."""
