"""The topics and services, other than the base's, that actions are sent to."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from std_srvs.srv import SetBool, Trigger

from anticip_ros.errors import InputError
from anticip_ros.nodes.base import BaseNode
from anticip_ros.nodes.interfaces import build_message
from anticip_ros.nodes.messages import to_stamp
from anticip_ros.nodes.subscriptions import subscribers
from anticip_ros.storage.acting_config import Call, Publish, Velocity

Command = Velocity | Publish | Call


class Outputs:
    def __init__(self, node: BaseNode, commands: Iterable[Command]) -> None:
        self._node = node
        self._messages: dict[int, Any] = {}
        self._types: dict[str, Any] = {}
        self._publishers: dict[str, Any] = {}
        self._own_subscriptions: dict[str, int] = {}
        self._clients: dict[Call, Any] = {}
        for command in commands:
            if isinstance(command, Publish):
                self._prepare(command)
            elif isinstance(command, Call):
                kind = Trigger if command.data is None else SetBool
                self._clients[command] = node.create_client(kind, command.service)

    def _prepare(self, command: Publish) -> None:
        try:
            message = build_message(command.type_name, command.fields)
            if self._types.setdefault(command.topic, type(message)) is not type(message):
                raise InputError(f"{command.topic} has another type in an earlier action.")
        except InputError as error:
            raise InputError(f"{command.where}: {error}") from None
        self._messages[id(command)] = message

    def connect(self) -> None:
        for topic, kind in self._types.items():
            if topic not in self._publishers:
                self._publishers[topic] = self._node.create_publisher(kind, topic, 10)
            own, _ = subscribers(self._node, self._node.resolve_topic_name(topic))
            self._own_subscriptions[topic] = len(own)

    def reaches(self, command: Command) -> bool:
        """Whether someone is there to receive it."""
        if isinstance(command, Call):
            return bool(self._clients[command].service_is_ready())
        if isinstance(command, Publish):
            matched = self._publishers[command.topic].get_subscription_count()
            return bool(matched > self._own_subscriptions[command.topic])
        return True

    def publish(self, command: Publish) -> None:
        message = self._messages[id(command)]
        if hasattr(message, "header") and "stamp" not in command.fields.get("header", {}):
            message = copy.deepcopy(message)
            message.header.stamp = to_stamp(self._node.process.clock.stamp())
        self._publishers[command.topic].publish(message)

    def call(self, command: Call, on_answer: Callable[[Any], None]) -> Callable[[], None]:
        """Returns a function that stops waiting for the answer."""
        client = self._clients[command]
        request = Trigger.Request() if command.data is None else SetBool.Request(data=command.data)
        future = client.call_async(request)
        waiting = [True]
        future.add_done_callback(lambda done: on_answer(done.result()) if waiting else None)

        def give_up() -> None:
            waiting.clear()
            client.remove_pending_request(future)

        return give_up
