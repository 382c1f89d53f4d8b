"""gazebo.launch.py under the real `launch`, in real Gazebo."""

import json
import os
import signal

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("launch_ros", reason="the launch files need launch_ros, which is not installed")

from ros_support import CHECKOUT, LAUNCH, wait_for

FILE = CHECKOUT / "launch" / "gazebo.launch.py"


def test_it_runs_a_scenario_to_its_end_and_leaves_no_process(demo):
    arguments = ["scenario:=feeder", "seed:=3", "trials:=1", "record:=true"]
    program = demo.run("-c", LAUNCH, FILE, *arguments, f"output:={demo.output}")
    assert program.wait(300) == 0, program.output
    assert not demo.processes()
    result = json.loads((demo.output / "result.json").read_text())
    assert (result["scenario"], result["seed"], len(result["trials"])) == ("feeder", 3, 1)
    assert "trial   1/1" in program.output
    assert (demo.output / "bag" / "metadata.yaml").exists()


def test_it_fails_if_gazebo_crashes(demo):
    program = demo.run("-c", LAUNCH, FILE, "trials:=10000", f"output:={demo.output}")
    wait_for(lambda: "trial " in program.output, timeout=300)
    os.kill(demo.pid("world.sdf"), signal.SIGKILL)
    assert program.wait() == 1 and "gazebo-1 failed" in program.output
    assert not demo.processes()
