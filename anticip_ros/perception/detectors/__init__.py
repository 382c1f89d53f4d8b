"""Detectors turn the values of any signal into events."""

from anticip_ros.errors import InputError, not_found
from anticip_ros.perception.detectors.base import Detector
from anticip_ros.perception.detectors.changes import Change, Jump, Number
from anticip_ros.perception.detectors.edges import Edge, Flag
from anticip_ros.perception.detectors.levels import Bands, Command, Threshold
from anticip_ros.perception.detectors.timing import Message, Silence

__all__ = ["DETECTORS", "IMPLIED_BY_KEY", "Detector", "detector_type"]

ENTRY_POINTS = "anticip_ros.detectors"

DETECTORS: dict[str, type[Detector]] = {
    kind.__name__.lower(): kind
    for kind in (Threshold, Bands, Command, Edge, Flag, Change, Jump, Number, Silence, Message)
}

IMPLIED_BY_KEY = {
    "above": "threshold",
    "below": "threshold",
    "bands": "bands",
    "edge": "edge",
    "change": "change",
    "jump": "jump",
    "silent_after": "silence",
}


def detector_type(name: str) -> type[Detector]:
    """One of ours, or one that an installed package offers as an entry point."""
    if name in DETECTORS:
        return DETECTORS[name]
    from importlib.metadata import entry_points  # Slow to import, and seldom needed.

    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        raise not_found("detector", name, [*DETECTORS, *offered.names])
    try:
        kind = offered[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the detector {name!r} does not load: {error}. Reinstall it.") from None
    if not (isinstance(kind, type) and issubclass(kind, Detector)):
        raise InputError(f"{offered[name].value} must be a subclass of {__name__}.Detector.")
    return kind
