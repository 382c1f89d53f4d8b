"""Punishes a state for as long as it holds, and not only as it begins."""

from collections.abc import Mapping

from anticip_ros.core.events import Event
from anticip_ros.core.world import World

REPEAT_AFTER = 2.0
"""Seconds. A reflex that works has ended the state by then, so that one mishap counts once."""


class Punishments:
    def __init__(self, rewards: Mapping[str, float]) -> None:
        self._punished = [event for event, reward in rewards.items() if reward < 0]
        self._since: dict[str, float] = {}

    def due(self, world: World, time: float, armed: bool) -> list[Event]:
        """The events to observe again. A disarmed robot is not to blame for where it stands."""
        holding = filter(world.holds, self._punished) if armed else ()
        self._since = {event: min(self._since.get(event, time), time) for event in holding}
        due = [event for event, since in self._since.items() if time - since >= REPEAT_AFTER]
        self._since |= dict.fromkeys(due, time)
        return [Event(event, time) for event in due]
