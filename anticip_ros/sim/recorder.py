"""Writes topics of a simulation to a bag, on the simulated clock."""

from collections.abc import Mapping
from functools import partial

from rclpy.serialization import deserialize_message

from anticip_ros.nodes.interfaces import message_type
from anticip_ros.nodes.messages import from_stamp
from anticip_ros.sim.lockstep import QUEUE, Lockstep
from anticip_ros.storage.bags import BagWriter


class Recorder:
    def __init__(self, lockstep: Lockstep, bag: BagWriter, types: Mapping[str, str]) -> None:
        """`types` gives the type name of each topic to record."""
        self._lockstep = lockstep
        self._bag = bag
        self._types = types
        self._subscriptions = {
            topic: lockstep.node.create_subscription(
                message_type(type_name), topic, partial(self._write, topic), QUEUE, raw=True
            )
            for topic, type_name in types.items()
        }

    def drop(self, topic: str) -> None:
        self._lockstep.node.destroy_subscription(self._subscriptions.pop(topic))

    def _write(self, topic: str, data: bytes) -> None:
        message = deserialize_message(data, message_type(self._types[topic]))
        # A stamp is finer than the clock, which moves in ticks.
        time = (
            from_stamp(message.header.stamp) if hasattr(message, "header") else self._lockstep.now
        )
        self._bag.write(f"/{topic}", self._types[topic], time, data)
