"""The executables: all three nodes in one process, or each alone."""

import sys
from collections.abc import Callable, Sequence

import rclpy
from rclpy.signals import SignalHandlerOptions

from anticip_ros.errors import InputError
from anticip_ros.nodes.action import ActionNode
from anticip_ros.nodes.anticipation import AnticipationNode
from anticip_ros.nodes.perception import PerceptionNode
from anticip_ros.nodes.process import Process
from anticip_ros.runtime.clocks import Clock

NODES = {"perception": PerceptionNode, "anticipation": AnticipationNode, "action": ActionNode}
BAD_INPUT = 2


def run(work: Callable[[Process], bool], clock: Clock | None = None) -> int:
    """Start ROS, and stop the robot however `work` ends. It returns whether to save the model."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    process = Process(clock)
    process.own_signals()
    try:
        cleanly = False
        try:
            cleanly = work(process)
        finally:
            process.close(cleanly)
    except InputError as error:
        print(f"anticip_ros: {error}", file=sys.stderr)
        return BAD_INPUT
    finally:
        rclpy.shutdown()
    return 0


def serve(*kinds: Callable[[Process], object]) -> int:
    """Run these nodes in one process, until a signal comes."""

    def work(process: Process) -> bool:
        for kind in kinds:
            kind(process)
        # rclpy's first log call takes a tenth of a second, which must not fall on a moving robot.
        names = ", ".join(node.get_name() for node in process.nodes)
        process.nodes[0].get_logger().info(f"Running: {names}.")
        try:
            process.spin()
        except InputError:  # The config does not fit a topic that has come up. The model is sound.
            process.close(cleanly=True)
            raise
        return True

    return run(work)


def nodes(names: Sequence[str] = tuple(NODES)) -> int:
    return serve(*(NODES[name] for name in names))


def perception() -> int:
    return nodes(["perception"])


def anticipation() -> int:
    return nodes(["anticipation"])


def action() -> int:
    return nodes(["action"])
