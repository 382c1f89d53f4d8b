"""What the launch files share. Only they import this, since it needs `launch`."""

from collections.abc import Mapping
from signal import SIGTERM
from typing import Any, NamedTuple

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from anticip_ros.nodes.parent_watch import parent_watch


class Argument(NamedTuple):
    kind: type
    default: str | None
    """None makes it required."""
    description: str

    def declared_as(self, name: str) -> DeclareLaunchArgument:
        choices = ["true", "false", "True", "False"] if self.kind is bool else None
        return DeclareLaunchArgument(
            name, default_value=self.default, description=self.description, choices=choices
        )


def launch_node(
    executable: str, namespace: Argument, parameters: Mapping[str, Argument]
) -> LaunchDescription:
    """One of our executables, with a launch argument for each of these parameters."""
    values = {
        name: ParameterValue(LaunchConfiguration(name), value_type=each.kind)
        for name, each in parameters.items()
    }
    node = Node(
        package="anticip_ros",
        executable=executable,
        exec_name=f"anticip_{executable}",  # Or it would be named after its prefix.
        namespace=LaunchConfiguration("namespace"),
        parameters=[values],
        # On SIGTERM, launch ends without stopping its children, and an armed robot would drive on.
        prefix=" ".join(parent_watch(SIGTERM)),
        output="screen",
        on_exit=fail_if_it_failed,
    )
    arguments = {**parameters, "namespace": namespace}
    return LaunchDescription([*(each.declared_as(name) for name, each in arguments.items()), node])


def fail_if_it_failed(exited: Any, context: Any) -> None:
    """`ros2 launch` would exit with 0 whatever became of a process."""
    if exited.returncode and not context.is_shutdown:
        raise RuntimeError(f"{exited.process_name} failed. The cause is above, or in its log.")
