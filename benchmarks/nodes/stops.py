"""`python -m benchmarks.nodes.stops [CAUSE ...]`: times each stop from outside, at its worst.

The model has 1,000 event types, learns all the while and is saved every two seconds. A TurtleBot's
topics flow, and a busy loop runs for each core. Times are those at which a recorder gets commands.
"""

import gc
import itertools
import math
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from geometry_msgs.msg import Twist
from robot_support import SABOTAGE, printed, sabotage
from ros_support import ROS2_RUN, Ros, scan, wait_for
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from anticip_ros import Anticipator
from anticip_ros.nodes import messages

TYPES, ROUNDS, EVENT_RATE = 1000, 12, 50
REPEATS, CRUISE_SECONDS, GOAL = 3, 20, 100
SENSOR_TIMEOUT, NODE_TIMEOUT, CLOCK_TIMEOUT = 0.5, 0.5, 1.0
CONFIG = f"""
events:
  near: {{topic: lidar, signal: range, below: 0.5}}
  bump: {{topic: bumper}}
perception: {{automatic: true}}
cruise: {{linear: 0.1}}
reflexes: {{near: &halt {{velocity: {{}}, duration: 0.5}}, bump: *halt}}
safety:
  sensors: {{lidar: {SENSOR_TIMEOUT}}}
  node_timeout: {NODE_TIMEOUT}
  clock_timeout: {CLOCK_TIMEOUT}
  yield_to: [joy_vel]
"""


def large_model(path: Path) -> None:
    """Each even type brings the next odd one."""
    model, chance, now = Anticipator(), random.Random(0), 0.0
    for _ in range(ROUNDS):
        for cause in chance.sample(range(0, TYPES, 2), TYPES // 2):
            model.observe(f"event{cause}", now := now + chance.uniform(0.5, 2.0))
            model.observe(f"event{cause + 1}", now := now + chance.gauss(0.3, 0.01))
    model.save(path)


def stamped(distance: float) -> LaserScan:
    message = scan(distance)
    message.header.stamp = messages.to_stamp(time.time())
    return message


class Bench:
    """Each cause brings a stop about, and returns the time from which that was detectable."""

    def __init__(self, ros: Ros, model: Path) -> None:
        self.ros, self._model, self.program, self.clock = ros, model, None, None
        self.commands: list[tuple[float, float]] = []
        self.gaps: list[float] = []
        self.health = ros.health()
        ros.other_node("rosbag2_recorder").create_subscription(Twist, "cmd_vel", self._keep, 100)
        ros.run(sys.executable, "-m", "benchmarks.nodes.turtlebot", "publish")
        for _ in range(os.cpu_count() or 1):
            ros.run(sys.executable, "-c", "while True: pass")
        names = itertools.cycle(String(data=f"event{number}") for number in range(TYPES))
        ros.stream("anticip/inject", lambda: next(names), EVENT_RATE, kind=String)
        self.lidar = ros.stream("lidar", None, rate=10, kind=LaserScan)
        self.joystick = ros.node.create_publisher(Twist, "joy_vel", 10)
        self.teleop = ros.node.create_publisher(Twist, "cmd_vel", 10)
        self.arming = ros.node.create_client(SetBool, "anticip/arm")
        self.base = self.bumper = None
        self.started = []

    def _keep(self, command: Twist) -> None:
        if not command.angular.x:  # The teleop's are marked.
            self.commands.append((time.time(), command.linear.x))

    def start(self, *nodes, python=("-c", SABOTAGE), **parameters) -> None:
        model = shutil.copy(self._model, self.ros.folder / f"model{time.monotonic_ns()}")
        self.program = self.ros.start(
            *nodes, python=python, config=CONFIG, model=model, save_period=2, **parameters
        )
        self.started.append(self.program)

    def end(self) -> None:
        while self.started:
            program = self.started.pop()
            with suppress(ProcessLookupError):
                os.killpg(program.process.pid, signal.SIGKILL)
            program.wait()
        if self.clock:
            self.clock.message = self.clock = None

    def drive(self, seconds: float) -> None:
        """Put everything right, arm it, and let it cruise."""
        node = self.ros.node
        self.lidar.message = lambda: stamped(3.0)
        self.base = self.base or node.create_subscription(Twist, "cmd_vel", lambda _: None, 10)
        self.bumper = self.bumper or node.create_publisher(Bool, "bumper", 10)
        self.bumper.publish(Bool(data=False))

        def is_armed() -> bool:
            answer = self.arming.call_async(SetBool.Request(data=True))
            time.sleep(0.3)
            return answer.done() and answer.result().message == "Armed."

        wait_for(is_armed, timeout=120)
        wait_for(lambda: self.commands and self.commands[-1][1])
        first = len(self.commands) - 1
        time.sleep(seconds)
        times, speeds = zip(*self.commands[first:], strict=True)
        assert all(speeds), f"It stopped with no cause:\n{self.program.output[-2000:]}"
        self.gaps += [later - earlier for earlier, later in itertools.pairwise(times)]

    def time(self, cause) -> float:
        self.drive(random.uniform(0.5, 1.0))
        first = len(self.commands)
        detectable = cause(self)
        zero = wait_for(lambda: next((at for at, v in self.commands[first:] if not v), None))
        return zero - detectable

    def last_scan(self, distance: float) -> tuple[LaserScan, float]:
        self.lidar.message = None
        time.sleep(0.02)
        message, sent = stamped(distance), time.time()
        self.lidar.publisher.publish(message)
        return message, sent

    def send(self, publisher, message) -> float:
        sent = time.time()
        publisher.publish(message)
        return sent

    def signal(self, number: int, process: int = 0) -> float:
        pid, sent = self.program.pids[process], time.time()
        os.kill(pid, number)
        return sent


def disarming(bench):
    sent = time.time()
    bench.arming.call_async(SetBool.Request(data=False))
    return sent


def obstacle(bench):
    return bench.last_scan(0.3)[1]


def bump(bench):
    return bench.send(bench.bumper, Bool(data=True))


def blank_scan(bench):
    return bench.last_scan(math.nan)[1]


def silent_lidar(bench):
    return bench.last_scan(3.0)[1] + SENSOR_TIMEOUT


def frozen_lidar(bench):
    bench.lidar.message, sent = bench.last_scan(3.0)
    return sent + SENSOR_TIMEOUT


def lost_publisher(bench):
    bumper, bench.bumper, gone = bench.bumper, None, time.time()
    bench.ros.node.destroy_publisher(bumper)
    return gone


def lost_base(bench):
    base, bench.base, gone = bench.base, None, time.time()
    bench.ros.node.destroy_subscription(base)
    return gone


def joystick(bench):
    return bench.send(bench.joystick, Twist())


def teleop_on_our_topic(bench):
    command = Twist()
    command.angular.x = 1.0
    return bench.send(bench.teleop, command)


def frozen_machine(bench):
    bench.signal(signal.SIGSTOP)
    time.sleep(2 * NODE_TIMEOUT)
    return bench.signal(signal.SIGCONT)


def frozen_learner(bench):
    frozen = bench.signal(signal.SIGSTOP, process=1)
    time.sleep(2 * NODE_TIMEOUT)
    bench.signal(signal.SIGCONT, process=1)
    return frozen + NODE_TIMEOUT


def _sabotaged(bench, order):
    seen = len(bench.program.output)
    sabotage(bench.ros, order)
    return printed(bench.program, "sabotage", after=seen)


def hang(bench):
    return _sabotaged(bench, "hang") + NODE_TIMEOUT


def system_clock_set(bench):
    return _sabotaged(bench, "set_clock")


def exception(bench):
    return _sabotaged(bench, "raise")


def sigint(bench):
    return bench.signal(signal.SIGINT)


def sigterm(bench):
    return bench.signal(signal.SIGTERM)


def killed_learner(bench):
    return bench.signal(signal.SIGKILL, process=1)


def killed_ros2_run(bench):
    return bench.signal(signal.SIGKILL)


def killed_perception_node(bench):
    reports = bench.ros.reports(messages.INPUTS)
    wait_for(lambda: reports)
    bench.signal(signal.SIGKILL)
    time.sleep(NODE_TIMEOUT)
    return reports[-1].value.time + NODE_TIMEOUT


def _last_reading(bench, step):
    reading, bench.clock.message = bench.clock.message, None
    time.sleep(0.05)
    bench.clock.offset += step
    return reading, bench.send(bench.clock.publisher, reading())


def sim_clock_jump(bench):
    bench.clock.message, sent = _last_reading(bench, -50.0)
    return sent


def sim_clock_pause(bench):
    reading, sent = _last_reading(bench, 0.0)
    time.sleep(1.5 * CLOCK_TIMEOUT)
    bench.clock.message = reading
    return sent + CLOCK_TIMEOUT


def _on_sim_time(bench):
    bench.clock = bench.ros.clock(start=5000.0, rate=100)
    bench.start(use_sim_time=True)


def _apart(bench):
    bench.start("anticipation", "action")
    bench.start("perception")


SENSES = (obstacle, bump, blank_scan, silent_lidar, frozen_lidar, lost_publisher, lost_base)
OTHERS = (disarming, joystick, teleop_on_our_topic, frozen_machine, frozen_learner, hang)
RUNS = (
    (Bench.start, (*SENSES, *OTHERS), (system_clock_set, sigint)),
    (_on_sim_time, (sim_clock_jump, sim_clock_pause), (sigterm,)),
    (Bench.start, (), (exception,)),
    (Bench.start, (), (killed_learner,)),
    (lambda bench: bench.start(python=("-c", ROS2_RUN, "-c", SABOTAGE)), (), (killed_ros2_run,)),
    (_apart, (), (killed_perception_node,)),
)
"""How the nodes are started, the causes that can be repeated, and those that cannot."""


def main() -> None:
    print("| Cause | Tries | Slowest first zero | Goal |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        large_model(ros.folder / "large")
        gc.disable()  # Or our own pauses would count as the nodes'.
        bench = Bench(ros, ros.folder / "large")
        for number, (start, repeated, once) in enumerate(RUNS):
            causes = [
                each
                for each in (*repeated, *once)
                if each.__name__ in (sys.argv[1:] or [each.__name__])
            ]
            if not causes:
                continue
            start(bench)
            if not number:
                bench.drive(CRUISE_SECONDS)
                learned = dict(bench.health("events").values)["observed"]
                saves = bench.program.output.count("saving at") // 2  # A file and its folder.
            for cause in causes:
                times = [bench.time(cause) for _ in range(REPEATS if cause in repeated else 1)]
                name = cause.__name__.replace("_", " ")
                print(
                    f"| {name} | {len(times)} | {1000 * max(times):.0f} ms | {GOAL} ms |",
                    flush=True,
                )
            bench.end()
            if not number:
                print(
                    f"In the first {CRUISE_SECONDS} s: {learned} events, {saves} saves.",
                    file=sys.stderr,
                )
        longest = f"{1000 * max(bench.gaps):.0f} ms"
        print(f"| longest gap between commands | {len(bench.gaps):,} | {longest} | {GOAL} ms |")


if __name__ == "__main__":
    main()
