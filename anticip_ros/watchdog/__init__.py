"""Tells when a robot stops doing what its model says that it does."""

from anticip_ros.watchdog.alarms import Alarm
from anticip_ros.watchdog.calibration import note_resolutions
from anticip_ros.watchdog.recordings import alarms_in
from anticip_ros.watchdog.rulebook import Key
from anticip_ros.watchdog.watchdog import Watchdog

__all__ = ["Alarm", "Key", "Watchdog", "alarms_in", "note_resolutions"]
