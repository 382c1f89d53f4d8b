"""Runs a scenario in Gazebo to its end, with the same processes as `anticip demo`."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from anticip_ros.sim.run import HELP, Run

FLAGS = ("control", "record", "gui")
DEFAULTS = {"scenario": Run.scenario, "seed": str(Run.seed), "trials": "", "output": ""}


def start(context):
    given = context.launch_configurations
    run = Run(
        scenario=given["scenario"],
        seed=int(given["seed"]),
        trials=int(given["trials"]) if given["trials"] else None,
        **{flag: given[flag].lower() == "true" for flag in FLAGS},
    )
    _, processes = run.prepare(Path(given["output"]) if given["output"] else None)
    return [
        ExecuteProcess(
            cmd=process.tethered_command,
            name=process.name,
            additional_env=dict(process.environment),
            output="screen" if process.speaks else "log",
            on_exit=Shutdown(),
        )
        for process in processes
    ]


def generate_launch_description():
    values = [
        DeclareLaunchArgument(name, default_value=default, description=HELP[name])
        for name, default in DEFAULTS.items()
    ]
    flags = [
        DeclareLaunchArgument(
            flag,
            default_value="false",
            choices=["true", "false", "True", "False"],
            description=HELP[flag],
        )
        for flag in FLAGS
    ]
    return LaunchDescription([*values, *flags, OpaqueFunction(function=start)])
