"""Signals read one value from each message."""

from anticip_ros.perception.signals import body, images, ranges
from anticip_ros.perception.signals.base import Signal

__all__ = ["SIGNALS", "Signal"]

_KINDS: tuple[type[Signal], ...] = (
    *(ranges.Range, ranges.Points, ranges.Nearest),
    *(images.Brightness, images.Color, images.Motion, images.Depth),
    *(body.Speed, body.Turn, body.Distance, body.Shock, body.Turning, body.Tilt),
    *(body.Position, body.Velocity, body.Effort, body.Force, body.Torque, body.Charge, body.Level),
)
SIGNALS = {kind.__name__.lower(): kind for kind in _KINDS}
