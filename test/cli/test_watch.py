import sys

import pytest

pytest.importorskip("rclpy")

from ros_support import Ros, light_model, wait_for

from anticip_ros.nodes import messages

WATCH = (sys.executable, "-m", "anticip_ros", "watch")


def test_it_shows_a_robots_expectations_events_and_troubles(tmp_path):
    light_model(tmp_path / "model")
    with Ros(tmp_path) as ros:
        beats = ros.reports(messages.EXPECTATIONS, "robot1")
        ros.start(namespace="robot1", model=tmp_path / "model")
        lost = ros.run(*WATCH, "--once")
        watch = ros.run(*WATCH, "--namespace", "robot1", COLUMNS="200")
        wait_for(lambda: beats and "still: disarmed" in watch.output)
        ros.inject("[red]\x1b[2J", "robot1")
        ros.inject("light", "robot1")
        wait_for(lambda: "food did not come" in watch.output)
        assert watch.stop() == 130
        assert [
            line
            for line in watch.output.splitlines()
            if line.startswith("food") and "light" in line
        ]
        assert "[red]" in watch.output and "\x1b" not in watch.output
        assert lost.wait() == 2 and "/robot1" in lost.output
