"""What our nodes have in common: parameters, reports to each other, and /diagnostics."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, ParameterType
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from std_srvs.srv import SetBool

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.errors import InputError
from anticip_ros.nodes.messages import Report, Topic, write_health
from anticip_ros.nodes.process import Process
from anticip_ros.runtime.clocks import WARN_AFTER
from anticip_ros.runtime.reports import Health
from anticip_ros.storage.checkpoint import resumed
from anticip_ros.storage.config import Config, load_config


def starting_model(path: Path | None, config: Config) -> Anticipator:
    return resumed(path, config) if path and path.exists() else config.new_model()


class BaseNode(Node):
    def __init__(self, name: str, process: Process) -> None:
        super().__init__(name)
        self.name, self.process = name, process
        self.unreadable: Counter[str] = Counter()
        """Messages on our own topics that were written wrongly."""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 50)
        self._logged: dict[str, str] = {}
        process.add(self)
        self.set_descriptor(
            "use_sim_time",
            ParameterDescriptor(
                type=ParameterType.PARAMETER_BOOL,
                description="Take the time from /clock.",
                read_only=True,
            ),
        )

    def tick(self, now: float, beat: bool) -> None:
        """`now` is minus infinity until the clock has started."""

    def on_jump(self) -> None:
        """The clock has jumped: nothing before it has to do with anything after."""

    def health(self) -> list[Health]:
        raise NotImplementedError

    def setting(
        self, name: str, default: Any, description: str, bounds: tuple[Any, Any] | None = None
    ) -> Any:
        """Declare a parameter that is read once, and return its value."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        if isinstance(default, float):
            descriptor.dynamic_typing = True  # `period:=5` is an integer to ROS.
        if bounds and isinstance(default, float):
            low, high = bounds
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        elif bounds:
            descriptor.integer_range = [IntegerRange(from_value=bounds[0], to_value=bounds[1])]
        wanted = type(default).__name__ + (f" from {bounds[0]} to {bounds[1]}" if bounds else "")
        try:
            value = self.declare_parameter(name, default, descriptor).value
            if bounds and not bounds[0] <= value <= bounds[1]:
                raise TypeError
        except (ParameterException, TypeError):
            raise InputError(f"The parameter `{name}` must be a {wanted}. {description}") from None
        return value

    def read_config(self) -> Config:
        about = "Path of the YAML config. With none, perception is automatic and nothing is done."
        path = self.setting("config", "", about)
        return load_config(Path(path).expanduser() if path else None)

    def model_path(self) -> Path | None:
        about = "Path of the model file, to resume and to save to. With none, nothing is kept."
        path = self.setting("model", "", about)
        return Path(path).expanduser() if path else None

    def save_period(self) -> float:
        about = "Real seconds between saves; 0: none."
        return float(self.setting("save_period", 60.0, about, (0.0, 86400.0)))

    def clock_health(self) -> Health:
        trouble = self.process.clock.trouble(WARN_AFTER)
        return Health("clock", "warn" if trouble else "ok", trouble or "running")

    def switch(self, name: str, apply: Callable[[bool], tuple[bool, str]]) -> None:
        """Offer a `SetBool` service. `apply` returns its success and its message."""

        def serve(request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
            response.success, response.message = apply(request.data)
            self.get_logger().info(response.message)
            return response

        self.create_service(SetBool, name, serve)

    def publish(self, publisher: Any, message: Any) -> None:
        """For what is soon sent again: DDS gives up on a message if a busy machine holds it up."""
        try:
            publisher.publish(message)
        except RuntimeError as error:
            self.get_logger().warning(f"{publisher.topic}: {error}", throttle_duration_sec=5.0)

    def publish_health(self) -> None:
        lines = self.health()
        if self.unreadable:
            text = f"skipped messages that are not in our encoding, on {', '.join(self.unreadable)}"
            lines.append(Health("messages", "warn", text, tuple(self.unreadable.items())))
        for line in lines:
            trouble = "" if line.level == "ok" else line.text
            if trouble and trouble != self._logged.get(line.name):
                self.get_logger().warning(f"{line.name}: {trouble}")
            self._logged[line.name] = trouble
        name = self.get_fully_qualified_name()
        self.publish(self._diagnostics, write_health(self.process.clock.stamp(), name, lines))


class Outlet(Generic[Report]):
    """Sends reports directly to the nodes started with this one, and to others over DDS."""

    def __init__(self, node: BaseNode, topic: Topic[Report]) -> None:
        self._node, self._process, self._topic = node, node.process, topic
        self._publisher = node.create_publisher(DiagnosticArray, topic.name, topic.depth)

    @property
    def heard_outside(self) -> bool:
        own = 1 if self._topic in self._process.subscribed else 0
        return bool(self._publisher.get_subscription_count() > own)

    def send(self, report: Report, outside: bool = True) -> None:
        if outside:
            self.publish(report)
        self._process.send(self._topic, report)

    def publish(self, report: Report) -> None:
        """Over DDS alone."""
        if self.heard_outside:
            message = self._topic.write(report)
            message.header.frame_id = self._node.name
            self._node.publish(self._publisher, message)
