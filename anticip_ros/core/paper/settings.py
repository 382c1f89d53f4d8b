"""The parameters of the published method."""

import math
from dataclasses import dataclass, fields
from typing import Any

from anticip_ros.checks import checked_count, checked_number
from anticip_ros.codec import stored
from anticip_ros.errors import InputError

RANGES: dict[str, tuple[Any, Any]] = {
    "step": (1e-6, 1e6),
    "sigma": (0.1, 1000),
    "beta": (1, 10_000),
    "range_adaptation": (0, 1),
    "intensity_adaptation": (0, 1),
    "bound": (1, 1_000_000),
    "horizon": (2, 10_000),
    "noise": (0, 1000),
    "p_sg": (0, 1),
    "p_sd": (0, 1),
    "sequence_window": (0, 10_000),
    "sequence_maturity": (1, 1e12),
    "max_sequences": (0, 1000),
    "patience": (1, 1000),
    "seed": (0, 2**64),
}


@stored("paper settings")
@dataclass(frozen=True)
class PaperSettings:
    """Defaults are those of the paper's section 4.1. Durations are in steps."""

    step: float = 1.0
    """The seconds in one of the paper's time steps."""
    saliency: bool = True
    """Whether equation 12 filters what is observed."""
    sigma: float = 3.0
    """The width of a Gaussian realization: sigma zero."""
    beta: float = 100.0
    """Its area: beta zero."""
    range_adaptation: float = 0.25
    """Alpha of equations 10 and 11."""
    intensity_adaptation: float = 0.1
    """Lambda of equation 11."""
    bound: int = 1000
    """The most realizations that a random variable holds."""

    # The paper has the rest, and gives them no value.
    horizon: int = 300
    """The bins of a delay histogram. Longer delays are dropped."""
    noise: int = 1
    """The realizations that each of those bins starts with."""
    p_sg: float = 0.0
    """The chance that an event starts a new sequence."""
    p_sd: float = 0.01
    """The chance at each step that a sequence is considered for destruction."""
    sequence_window: float = 20.0
    """The longest gap between the two parts of a sequence."""
    sequence_maturity: float = 1000.0
    """The age at which a sequence that predicts nothing has an even chance of being destroyed."""
    max_sequences: int = 100
    omissions: bool = True
    """Whether an expected event that does not come gives a non-occurrence event."""
    patience: float = 2.0
    """When it does so, as a multiple of the longest delay to expect."""
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = f"Setting {field.name!r}", getattr(self, field.name)
            if field.type is not bool:
                # As a plain number, or a loaded model would compute in another precision.
                checked = checked_count if field.type is int else checked_number
                object.__setattr__(self, field.name, checked(name, value, *RANGES[field.name]))
            elif not isinstance(value, bool):
                raise InputError(f"{name} must be true or false, not {value!r}.")
        if self.beta < self.sigma * math.sqrt(math.tau):
            raise InputError(
                f"With beta {self.beta:g} and sigma {self.sigma:g}, equation 4 adds no realization"
                " and nothing is learned. Raise beta to 2.51 times sigma or more."
            )
        if self.noise * self.horizon > self.bound:
            raise InputError(
                f"The initial noise, {self.noise} in each of {self.horizon} bins, is over the"
                f" bound of {self.bound} realizations. Raise bound, or lower horizon or noise."
            )
