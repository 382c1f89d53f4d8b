"""What the declared variables say about a pair of events, before any data.

A few minutes of a robot cannot tell a command from the events that come with it. Every sensor of
one motion changes together, and a driver who stops in order to turn changes both axes at once. But
commands are interventions, and the axes of a velocity are independent by definition.
"""

from collections.abc import Iterable
from enum import Enum, auto

from anticip_ros.core.events import missed_event
from anticip_ros.core.variables import Meaning, Variable
from anticip_ros.core.world import World

LONGEST_RESPONSE = 5.0
"""Seconds within which an expected link is looked for directly. Slower ones are screened for."""


class Prior(Enum):
    EXPECTED = auto()
    """A command and the motion that it asks for. It needs less evidence than any other."""
    COMMANDED = auto()
    """A command and the motion of a wheel. It has the first claim too, on the usual evidence."""
    OPEN = auto()
    DOUBTFUL = auto()
    """It depends on the place and the manoeuvre, so its trials are far from independent."""
    RHYTHM = auto()
    """A source's own timing, such as how long a motion lasts. Forecasts use it; it is no link."""
    EXCLUDED = auto()

    @property
    def has_first_claim(self) -> bool:
        return self in (Prior.EXPECTED, Prior.COMMANDED)


class Priors:
    def __init__(self, world: World, observed: Iterable[str]) -> None:
        self._world = world
        self._observed = observed
        self._is_commanded: bool | None = None

    def of(self, cause: str, effect: str) -> Prior:
        if cause == effect:
            return Prior.RHYTHM
        if not self._world.meanings:
            return Prior.OPEN
        source, target = (
            self._world.meaning(missed_event(cause) or cause),
            self._world.meaning(effect),
        )
        if source.variable is target.variable and target.variable.quantity:
            return Prior.RHYTHM
        if source.is_motion and target.is_motion:
            return Prior.EXCLUDED if missed_event(cause) else self._between_motions(source, target)
        is_distance = target.variable.quantity == "distance"
        if source.is_motion:
            # Of all the signs of one motion, its command stands for the rest.
            is_proxy = is_distance and not source.is_command and self._has_commands()
            return Prior.EXCLUDED if is_proxy else Prior.DOUBTFUL
        if is_distance and source.variable.quantity and _share_a_topic(source, target):
            return Prior.RHYTHM  # What one sector sees passes into the next.
        is_wheel = target.variable.quantity == "joint" and self._has_commands()
        return Prior.DOUBTFUL if is_wheel else Prior.OPEN

    def must_last(self, cause: str, effect: str) -> bool:
        """Whether the cause is known to act only while it holds, as a velocity command does."""
        source, target = self._world.meaning(cause), self._world.meaning(effect)
        return source.is_command and target.is_motion and self.of(cause, effect) is not Prior.RHYTHM

    def other_axes(self, cause: str, effect: str) -> list[Variable]:
        """The states that must be at rest for this cause to be put to the test.

        A wheel answers to both axes of a command, so only a command on one alone says what it does.
        """
        source, target = self._world.meaning(cause), self._world.meaning(effect)
        if not (source.is_command and target.variable.quantity == "joint"):
            return []
        commands = (each for each in self._world.variables.values() if each.role == "command")
        return [
            each
            for each in commands
            if each.topic == source.variable.topic and each.name != source.variable.name
        ]

    def may_qualify(self, other: str, cause: str, effect: str) -> bool:
        """Whether a sequence with this event may say when the cause brings the effect."""
        added, source, target = map(
            self._world.meaning, (missed_event(other) or other, cause, effect)
        )
        # The end of the cause's own state is a withdrawal, and the effect's state a mask.
        is_censoring = added.is_state and added.variable in (source.variable, target.variable)
        return not is_censoring and not (added.variable.quantity and target.is_motion)

    def _between_motions(self, source: Meaning, target: Meaning) -> Prior:
        is_joint = "joint" in (source.variable.quantity, target.variable.quantity)
        if _share_a_topic(source, target) and not is_joint:
            return Prior.RHYTHM if target.is_command or not self._has_commands() else Prior.EXCLUDED
        if not source.is_command and self._has_commands():
            return Prior.EXCLUDED  # Commands are the common cause of all measured motions.
        if is_joint:
            return Prior.COMMANDED if source.is_command else Prior.OPEN
        if not source.is_like(target):
            return Prior.EXCLUDED
        return Prior.EXPECTED if source.is_command else Prior.OPEN

    def _has_commands(self) -> bool:
        if self._is_commanded is None:
            meanings = map(self._world.meaning, self._observed)
            self._is_commanded = any(each.is_command and each.is_motion for each in meanings)
        return self._is_commanded


def _share_a_topic(one: Meaning, other: Meaning) -> bool:
    return one.variable.topic == other.variable.topic != ""
