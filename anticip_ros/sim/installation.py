"""Finds the installed Gazebo and a bridge to it, or says what is missing."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from anticip_ros.errors import InputError

OLDEST_GAZEBO = 8
# Jetty, Ionic and Harmonic: the two older ones put a version in the module's name.
BINDINGS = {"gz.transport": "gz.msgs", "gz.transport14": "gz.msgs11", "gz.transport13": "gz.msgs10"}
# Gazebo embeds Python, and aborts if the start-up hook of the ROS wheels re-executes it.
GAZEBO_ENVIRONMENT = {"_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1"}
OR_THE_SCRIPT = "or run scripts/demo in a clone of anticip_ros, which installs all that it needs."


def check_installation(gui: bool = False, record: bool = False) -> None:
    if find_spec("rclpy") is None:
        raise InputError(
            f"ROS 2 was not found (no rclpy). Source /opt/ros/<distro>/setup.bash, {OR_THE_SCRIPT}"
        )
    if _gazebo_version() < OLDEST_GAZEBO:
        raise InputError(
            "Gazebo Harmonic or later was not found (no `gz sim`). Install ros-<distro>-ros-gz,"
            f" {OR_THE_SCRIPT}"
        )
    if shutil.which("setpriv") is None:
        raise InputError("setpriv was not found. Install util-linux.")
    if gui and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("Gazebo's window needs a screen, and DISPLAY is not set. Run without it.")
    if record and find_spec("rosbags") is None:
        raise InputError("recording needs rosbags, which was not found: pip install rosbags.")
    if _ros_gz_bridge() is None:
        bindings()


def bridge_command(config: Path) -> list[str]:
    if program := _ros_gz_bridge():
        return [str(program), "--ros-args", "-p", f"config_file:={config}"]
    return [sys.executable, "-m", "anticip_ros.sim.bridge", str(config)]


def bindings() -> tuple[str, str]:
    """The names of Gazebo's transport and message modules."""
    for transport, messages in BINDINGS.items():
        if find_spec("gz") and find_spec(transport) and find_spec(messages):
            return transport, messages
    raise InputError(
        "neither ros_gz_bridge nor Gazebo's Python bindings were found."
        f" Install ros-<distro>-ros-gz-bridge, {OR_THE_SCRIPT}"
    )


def _ros_gz_bridge() -> Path | None:
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    programs = (Path(prefix, "lib/ros_gz_bridge/parameter_bridge") for prefix in prefixes if prefix)
    return next((program for program in programs if program.is_file()), None)


def _gazebo_version() -> int:
    if shutil.which("gz") is None:
        return 0
    answer = subprocess.run(["gz", "sim", "--versions"], capture_output=True, text=True)
    major = answer.stdout.partition(".")[0]
    return int(major) if major.isdigit() else 0
