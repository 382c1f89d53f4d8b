"""The outcomes of a model's predictions in, alarms out."""

from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.watchdog import Watchdog

__all__ = ["Alarm", "Watchdog"]
