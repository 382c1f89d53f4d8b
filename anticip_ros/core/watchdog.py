"""What a model can be told for the sake of its watchdog."""

from collections.abc import Mapping
from dataclasses import replace

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.variables import Variable


def note_resolutions(model: Anticipator, resolutions: Mapping[str, float] | None) -> None:
    """Declare the sampling period of each event's sensor: a delay may differ by that much."""
    for event, period in (resolutions or {}).items():
        known = model.world.meanings.get(event)
        variable = known.variable if known else Variable(event, "event")
        model.declare(variables=[replace(variable, period=period)])
