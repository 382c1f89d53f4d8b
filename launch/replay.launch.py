"""Plays a bag through the nodes on the bag's clock, saves the model and ends."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PARAMETERS = {
    "bag": (str, None, "The bag: MCAP, sqlite3 or ROS 1."),
    "model": (str, None, "Model file to save to. If it exists, learning goes on from it."),
    "config": (str, "", "YAML config. With none, perception is automatic."),
    "msg": (str, "", "A .msg file, or a folder with some, for types that the bag does not define."),
    "rate": (float, "0.0", "Seconds of the bag in a real second; 0 is as fast as possible."),
}


def fail_if_it_failed(exited, _context):
    """`ros2 launch` would exit with 0 whatever became of the replay."""
    if exited.returncode:
        raise RuntimeError("The replay failed, and no model was saved. The cause is above.")


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace",
                default_value="replay",
                description="Keeps the replay's events apart from those of a running robot.",
            ),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (_, default, description) in PARAMETERS.items()
            ),
            Node(
                package="anticip_ros",
                executable="replay_node",
                namespace=LaunchConfiguration("namespace"),
                parameters=[
                    {
                        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
                        for name, (kind, _, _) in PARAMETERS.items()
                    }
                ],
                output="screen",
                on_exit=fail_if_it_failed,
            ),
        ]
    )
