"""Draws expectations for RViz: a line of text and a bar for each, stacked above the robot."""

from collections.abc import Sequence

from builtin_interfaces.msg import Duration
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from anticip_ros.core.results import Expectation

MOST_SHOWN = 8
LOWEST, ROW = 0.5, 0.2
"""Metres."""
TEXT_HEIGHT, BAR_LENGTH, BAR_WIDTH = 0.1, 0.6, 0.03


def expectation_markers(expected: Sequence[Expectation], now: float, frame: str) -> MarkerArray:
    """A bar's length is the probability. It turns from blue to orange as the event falls due."""
    markers = [Marker(action=Marker.DELETEALL)]
    likeliest = sorted(expected, key=lambda each: -each.probability)[:MOST_SHOWN]
    for row, each in enumerate(sorted(likeliest, key=lambda each: each.due)):
        left = max(each.due - now, 0.0)
        elapsed = 1 - min(left / max(each.due - each.cause_time, 1e-9), 1.0)
        color = ColorRGBA(r=0.2 + 0.8 * elapsed, g=0.6, b=1.0 - elapsed, a=1.0)
        text = Marker(ns="text", type=Marker.TEXT_VIEW_FACING)
        text.text = f"{each.event} in {left:.1f} s ({each.probability:.0%})"
        text.pose.position.z, text.scale.z = LOWEST + row * ROW + TEXT_HEIGHT, TEXT_HEIGHT
        bar = Marker(ns="bar", type=Marker.CUBE)
        bar.pose.position.z = LOWEST + row * ROW
        bar.scale.x = bar.scale.z = BAR_WIDTH
        bar.scale.y = BAR_LENGTH * max(float(each.probability), 0.01)
        for marker in (text, bar):
            marker.id, marker.color, marker.frame_locked = row, color, True
            marker.lifetime = Duration(sec=1)
        markers += [text, bar]
    for marker in markers:
        marker.header.frame_id = frame  # A zero stamp means the latest transform.
    return MarkerArray(markers=markers)
