"""Lets a robot learn what happens next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anticip_ros.core.anticipator import Anticipator
    from anticip_ros.decision.agent import Agent
    from anticip_ros.decision.empowerment import empowerment
    from anticip_ros.episodes.information import predictive_information
    from anticip_ros.episodes.model import EpisodeModel
    from anticip_ros.errors import InputError
    from anticip_ros.watchdog import Watchdog

__all__ = [
    "Agent",
    "Anticipator",
    "EpisodeModel",
    "InputError",
    "Watchdog",
    "empowerment",
    "predictive_information",
]

# Imported on first use, so that `anticip --help` does not wait for numpy.
_HOMES = {
    "Agent": "decision.agent",
    "Anticipator": "core.anticipator",
    "EpisodeModel": "episodes.model",
    "InputError": "errors",
    "Watchdog": "watchdog",
    "empowerment": "decision.empowerment",
    "predictive_information": "episodes.information",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
