"""The default method's settings. None of them needs tuning to a robot or a time scale."""

from dataclasses import dataclass

from anticip_ros.codec import stored
from anticip_ros.errors import InputError


@stored("default settings")
@dataclass(frozen=True)
class DefaultSettings:
    false_link_rate: float = 0.05
    """The chance of ever listing a link between unrelated events, over all pairs."""
    change_rate: float = 0.002
    """The chance at each trial that a cause's reliability has changed. 0 never forgets."""
    saliency: bool = True
    """Among many event types, look for the causes of commonplace ones less often."""
    sequences: bool = True
    omissions: bool = True

    def __post_init__(self) -> None:
        for name, least in (("false_link_rate", 1e-12), ("change_rate", 0)):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not least <= value <= 0.5:
                raise InputError(f"`{name}` must be a number from {least} to 0.5, not {value!r}.")
        for name in ("saliency", "sequences", "omissions"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"`{name}` must be true or false, not {getattr(self, name)!r}.")
