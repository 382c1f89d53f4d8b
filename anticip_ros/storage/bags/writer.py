"""Writes ROS 2 bags."""

from pathlib import Path
from typing import Any

from anticip_ros.errors import InputError, not_found
from anticip_ros.storage.bags.definitions import standard_types

STORAGES = ("mcap", "sqlite3")


class BagWriter:
    """A new bag in `folder`, of Jazzy's standard message types. It is whole once closed."""

    def __init__(self, folder: str | Path, storage: str = "mcap") -> None:
        from rosbags.rosbag2 import StoragePlugin, Writer

        if storage not in STORAGES:
            raise not_found("storage", storage, STORAGES)
        if Path(folder).exists():
            raise InputError(f"{folder} exists already. Name a new folder for the bag.")
        self._store = standard_types("ros2_jazzy")
        self.types: dict[str, Any] = self._store.types
        self._connections: dict[str, Any] = {}
        # Version 8 is the newest that Humble, as well as later distros, can play.
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._writer.open()

    def write(
        self, topic: str, type_name: str, time: float, message: Any, latched: bool = False
    ) -> None:
        """Add a message, given as CDR bytes or as made by `message`."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                type_name,
                typestore=self._store,
                offered_qos_profiles=[_latching_profile()] if latched else [],
            )
        if not isinstance(message, bytes | memoryview):
            message = self._store.serialize_cdr(message, type_name)
        seconds, fraction = divmod(time, 1)
        nanoseconds = int(seconds) * 10**9 + round(fraction * 1e9)
        self._writer.write(self._connections[topic], nanoseconds, message)

    def message(self, type_name: str, /, **fields: Any) -> Any:
        """A message that is zero but for `fields`. A nested message may be given as a dict."""
        layout = dict(self._store.fielddefs[type_name][1])
        for name in fields.keys() - layout.keys():
            raise not_found("field", name, layout, where=type_name)
        return self.types[type_name](
            *(self._value(description, fields.get(name)) for name, description in layout.items())
        )

    def _value(self, description: Any, given: Any) -> Any:
        import numpy as np
        from rosbags.interfaces import Nodetype
        from rosbags.serde.utils import ndtype

        kind, detail = description
        if kind == Nodetype.NAME:
            is_made = given is not None and not isinstance(given, dict)
            return given if is_made else self.message(detail, **(given or {}))
        if kind == Nodetype.BASE:
            return ("" if detail[0] == "string" else 0) if given is None else given
        element, length = detail
        if given is None:
            given = [self._value(element, None)] * (length if kind == Nodetype.ARRAY else 0)
        if element[0] == Nodetype.BASE and element[1][0] != "string":
            return np.ascontiguousarray(given, dtype=getattr(np, ndtype(element[1][0])))
        return [self._value(element, each) for each in given]

    def close(self) -> None:
        if self._writer.storage:
            self._writer.close()

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()  # After an error too: what was recorded is kept.


def _latching_profile() -> Any:
    from rosbags import interfaces as ros

    unset = ros.QosTime(0, 0)
    return ros.Qos(
        history=ros.QosHistory.KEEP_LAST,
        depth=1,
        reliability=ros.QosReliability.RELIABLE,
        durability=ros.QosDurability.TRANSIENT_LOCAL,
        deadline=unset,
        lifespan=unset,
        liveliness=ros.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )
