"""The referee's process: it paces a prepared run, judges it, and writes down the result."""

import sys
from contextlib import ExitStack
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from anticip_ros.core.events import Event, is_derived
from anticip_ros.nodes.messages import EVENTS
from anticip_ros.sim.lockstep import QUEUE
from anticip_ros.sim.operating import Operator
from anticip_ros.sim.processes import exit_on_signals
from anticip_ros.sim.recorder import Recorder
from anticip_ros.sim.referee import Trial
from anticip_ros.sim.results import progress_line, publish_results
from anticip_ros.sim.run import Run
from anticip_ros.sim.scenarios import SCENARIOS
from anticip_ros.sim.topics import bridged_types
from anticip_ros.storage.bags import BagWriter


class Session:
    def __init__(self, node: Node, run: Run) -> None:
        self._scenario = SCENARIOS[run.scenario]
        world = self._scenario.world
        self._wanted = run.trials or self._scenario.trials
        self._referee = self._scenario.referee(world.arena, run.seed)
        self._operator = Operator(node, world)
        self._lockstep = self._operator.lockstep
        self.events: list[Event] = []
        """What the robot has perceived and done."""
        self._signals = {
            name: node.create_publisher(Bool, name, QUEUE) for name in self._referee.signals
        }
        node.create_subscription(DiagnosticArray, EVENTS.name, self._on_events, QUEUE)
        self._save = node.create_client(Trigger, "anticip/save")

    def record(self, bag: BagWriter) -> None:
        """All that the robot could perceive, and its commands."""
        world = self._scenario.world
        types = bridged_types(["cmd_vel", *world.sensors, *world.switches])
        Recorder(self._lockstep, bag, types | dict.fromkeys(self._signals, "std_msgs/msg/Bool"))

    def play(self) -> list[Trial]:
        operator, lockstep, trials = self._operator, self._lockstep, self._referee.trials
        operator.start()
        print(self._scenario.task, file=sys.stderr)
        while (judged := len(trials)) < self._wanted:
            operator.tick(arm=True)
            reaction = self._referee.watch(lockstep.now, lockstep.pose, operator.take_touched())
            for order in reaction.orders:
                lockstep.order(order)
            for name in reaction.signals:
                self._signals[name].publish(Bool(data=True))
            if len(trials) > judged:
                print(progress_line(trials, self._wanted, operator.decisions), file=sys.stderr)
                operator.decisions.clear()
        return trials

    def save_model(self) -> None:
        if not (answer := self._operator.call(self._save, Trigger.Request())).success:
            raise OSError(answer.message)

    def _on_events(self, message: DiagnosticArray) -> None:
        self.events += (each for each in EVENTS.read(message).events if not is_derived(each.name))


def main(folder: Path) -> int:
    exit_on_signals()
    run = Run.of_folder(folder)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with ExitStack() as stack:
            stack.callback(rclpy.shutdown)
            node = Node("referee", start_parameter_services=False)
            stack.callback(node.destroy_node)
            session = Session(node, run)
            if run.record:
                session.record(stack.enter_context(BagWriter(folder / "bag")))
            trials = session.play()
            if not run.control:
                session.save_model()
        publish_results(run, trials, session.events, folder)
    except OSError as error:
        print(f"The run failed: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
