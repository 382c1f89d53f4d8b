"""What perception asks of a signal."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from anticip_ros.errors import InputError


@dataclass
class Signal(ABC):
    """One value from each message. A signal is a dataclass whose fields are its config keys."""

    types: ClassVar[tuple[str, ...]]
    """The message types that it reads, without their package."""
    unit: ClassVar[str] = ""
    quantity: ClassVar[str] = ""
    """As in `Variable`."""

    @classmethod
    def path(cls, message: Any) -> str:
        """The field that it reads in this message, or else its own name."""
        return cls.__name__.lower()

    @abstractmethod
    def read(self, message: Any) -> Any:
        """The value, or None where it is unknown. A malformed message raises `ValueError`."""

    def require_length(self, key: str, *lengths: int, example: str) -> None:
        if len(getattr(self, key)) not in lengths:
            raise InputError(f"`{key}` must be {example}.")
