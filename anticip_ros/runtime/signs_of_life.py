"""Tells a message that shows a sensor at work from one that a dead sensor could send as well."""

from collections import deque
from collections.abc import Hashable
from typing import Any

from anticip_ros.perception.signals.images import DEPTH_ENCODINGS, Depth
from anticip_ros.perception.signals.ranges import Points, Range
from anticip_ros.perception.topic_monitor import BAD_MESSAGE

STAMPS_KEPT = 16
"""A driver that has lost its device may go round its buffers, and not only repeat the last."""
BAD, BLANK = "only bad messages", "no valid reading"


class Screen:
    """For the messages of one topic."""

    def __init__(self, type_name: str) -> None:
        self._kind = type_name.rpartition("/")[2]
        self._stamps: deque[Hashable] = deque(maxlen=STAMPS_KEPT)
        self._range = Range()

    def flaw(self, message: Any, stamp: Hashable | None) -> str:
        """What is wrong with it, if anything. `stamp` is None if it has none, or one of zero."""
        if stamp is not None:
            if stamp in self._stamps:
                return "it repeats an old stamp"
            self._stamps.append(stamp)
        try:
            return BLANK if self._is_blank(message) else ""
        except BAD_MESSAGE:
            return BAD

    def _is_blank(self, message: Any) -> bool:
        if self._kind in Range.types:
            return self._range.read(message) is None
        if self._kind == "Image":
            is_depth = message.encoding in DEPTH_ENCODINGS
            return not len(message.data) or (is_depth and Depth().read(message) is None)
        if self._kind == "PointCloud2":  # A filter may rightly leave no point at all.
            return bool(message.width * message.height) and not Points().read(message)
        return False
