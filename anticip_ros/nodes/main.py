"""The executables: all three nodes together, or each alone."""

import gc
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

import rclpy
from rclpy.signals import SignalHandlerOptions

from anticip_ros.errors import InputError
from anticip_ros.nodes.action import ActionNode
from anticip_ros.nodes.anticipation import AnticipationNode
from anticip_ros.nodes.isolation import see_all_topics
from anticip_ros.nodes.messages import ANTICIPATION_NODE
from anticip_ros.nodes.perception import PerceptionNode
from anticip_ros.nodes.process import Process
from anticip_ros.nodes.sibling import Controller, Sibling, fork
from anticip_ros.runtime.clocks import Clock

NODES = {"perception": PerceptionNode, "anticipation": AnticipationNode, "action": ActionNode}
BAD_INPUT = 2

Kind = Callable[[Process], object]


def run(
    work: Callable[[Process], bool], clock: Clock | None = None, sibling: Sibling | None = None
) -> int:
    """Start ROS, and stop the robot however `work` ends. It returns whether to save the model."""
    see_all_topics()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    process = Process(clock, sibling)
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
        for node in process.nodes:  # DDS frees its shared memory once the last is gone.
            process.executor.remove_node(node)
            node.destroy_node()
        process.executor.shutdown()
        rclpy.shutdown()
    return 0


def serve(*kinds: Kind) -> int:
    """Run these nodes in one process, until a signal comes."""
    return run(lambda process: _serve(process, kinds))


def _serve(process: Process, kinds: Sequence[Kind]) -> bool:
    for kind in kinds:
        kind(process)
    # rclpy's first log call takes a tenth of a second, and so can a full garbage collection.
    # Neither must fall on a moving robot.
    names = ", ".join(node.get_name() for node in process.nodes)
    process.nodes[0].get_logger().info(f"Running: {names}.")
    if not any(isinstance(node, AnticipationNode) for node in process.nodes):
        gc.collect()
        gc.freeze()
    try:
        process.spin()
    except InputError:  # The config does not fit a topic that has come up. The model is sound.
        process.close(cleanly=True)
        raise
    return True


def nodes(names: Sequence[str] = tuple(NODES)) -> int:
    """The anticipation node never shares a process with the others."""
    others = [name for name in names if name != "anticipation"]
    kinds = [NODES[name] for name in others]
    if not others or len(others) == len(names):
        return serve(*(NODES[name] for name in names))
    sibling = fork([ANTICIPATION_NODE], [f"anticip_{name}" for name in others])
    if isinstance(sibling, Controller):
        _exit_fork(partial(_learn_beside, sibling))
    _name_process("anticip_nodes")
    codes = []

    def work(process: Process) -> bool:
        process.closers.append(lambda cleanly: codes.append(sibling.close(cleanly)))
        return _serve(process, kinds)

    code = run(work, sibling=sibling) or codes[0]
    if code > BAD_INPUT:
        print(f"anticip_ros: the learner's process was killed ({code}).", file=sys.stderr)
    return code


def _learn_beside(controller: Controller) -> int:
    _name_process("anticip_learner")
    if not controller.wait_for_start():
        return 0
    return run(
        lambda process: _serve(process, [AnticipationNode]) and controller.save,
        controller.clock,
        controller,
    )


def _exit_fork(main: Callable[[], int]) -> NoReturn:
    """With no exit handlers: that of ROS's tracer crashes on threads that stayed in the parent."""
    code = 1
    try:
        code = main()
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(code)


def _name_process(name: str) -> None:
    """For `top` and `ps`."""
    with suppress(OSError):
        Path("/proc/self/comm").write_text(name)


def perception() -> int:
    return nodes(["perception"])


def anticipation() -> int:
    return nodes(["anticipation"])


def action() -> int:
    return nodes(["action"])
