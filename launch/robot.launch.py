"""Perception, anticipation and action on a live robot. It only observes until it is armed."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PARAMETERS = {
    "config": (str, "", "YAML config. With none, perception is automatic and nothing is done."),
    "model": (str, "", "Model file, to resume and to save to. With none, nothing is kept."),
    "use_sim_time": (bool, "false", "Take the time from /clock."),
    "learning": (bool, "true", "Learn. False only expects, and leaves the model file alone."),
    "explore": (bool, "true", "Try actions out once armed, as far as the config allows."),
}


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value="", description="The robot's own."),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (_, default, description) in PARAMETERS.items()
            ),
            Node(
                package="anticip_ros",
                executable="nodes",
                namespace=LaunchConfiguration("namespace"),
                parameters=[
                    {
                        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
                        for name, (kind, _, _) in PARAMETERS.items()
                    }
                ],
                output="screen",
            ),
        ]
    )
