"""Runs a scenario in Gazebo to its end, with the same processes as `anticip demo`."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import ExecuteProcess, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch.utilities.type_utils import perform_typed_substitution

from anticip_ros.nodes.launching import Argument, fail_if_it_failed
from anticip_ros.sim.run import HELP, Run

ARGUMENTS = {
    "scenario": Argument(str, Run.scenario, HELP["scenario"]),
    "seed": Argument(int, str(Run.seed), HELP["seed"]),
    "trials": Argument(int, "", HELP["trials"]),
    "output": Argument(str, "", HELP["output"]),
    **{flag: Argument(bool, "false", HELP[flag]) for flag in ("control", "record", "gui")},
}


def start(context):
    given = {
        name: perform_typed_substitution(context, [LaunchConfiguration(name)], each.kind)
        for name, each in ARGUMENTS.items()
        if context.launch_configurations[name]
    }
    output = given.pop("output", None)
    _, processes = Run(**given).prepare(Path(output) if output else None)
    return [
        ExecuteProcess(
            cmd=process.tethered_command,
            name=process.name,
            additional_env=dict(process.environment),
            output="screen" if process.speaks else "log",
            on_exit=lambda exited, context: fail_if_it_failed(exited, context) or Shutdown(),
        )
        for process in processes
    ]


def generate_launch_description():
    declared = [each.declared_as(name) for name, each in ARGUMENTS.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
