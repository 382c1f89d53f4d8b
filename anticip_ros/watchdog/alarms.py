"""What the watchdog reports."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Alarm:
    time: float
    """When it was noticed."""
    event: str
    kind: str
    """`missing`, `late`, `early`, or `silent` for a sensor that stopped."""
    cause: str
    """Empty for a silent sensor."""
    confidence: float
    """How sure we were that the event would come, and on time."""
    reason: str
    cause_time: float | None = None
    due: float | None = None
    """When the event usually comes."""
