"""Runs our nodes as real processes, and talks to them over DDS in a domain of their own."""

import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from signal import SIGINT, SIGKILL
from typing import Any, NamedTuple

import rclpy
from checkout_support import CHECKOUT, copy_checkout
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from anticip_ros import Anticipator
from anticip_ros.nodes import messages
from anticip_ros.nodes.isolation import isolated_environment

PATIENCE = 30.0
ROS2_RUN = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]])"
"""As `ros2 run` does, it starts a child and waits."""
LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
arguments = [word.split(":=") for word in sys.argv[2:]]
service = LaunchService()
service.include_launch_description(
    LaunchDescription([IncludeLaunchDescription(Source(sys.argv[1]), launch_arguments=arguments)])
)
sys.exit(service.run())
"""


class Heard(NamedTuple):
    at: float
    """On the steady clock."""
    value: Any


class Unheard:
    """Stands for a `Health` that has not come yet."""

    level = text = ""

    def __bool__(self):
        return False


def wait_for(condition, what="", timeout=PATIENCE):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition.__code__}"
        time.sleep(0.005)
    return value


def is_running(pid):
    """An orphan that has ended may wait long to be reaped."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def scan(distance, beams=360):
    return LaserScan(
        angle_min=-3.1416,
        angle_increment=6.2832 / beams,
        range_min=0.05,
        range_max=10.0,
        ranges=[distance] * beams,
    )


def light_model(path):
    """Saves and returns a model that has seen a light bring food after 2 s."""
    model, chance, now = Anticipator(), random.Random(0), 0.0
    for _ in range(100):
        model.observe("light", now := now + chance.uniform(10, 40))
        model.observe("food", now := now + chance.gauss(2.0, 0.05))
    model.save(path)
    return model


@cache
def colcon_build(folder):
    """Builds a copy of the checkout within this folder, and returns where it is installed."""
    workspace = folder / "workspace"
    copy_checkout(workspace / "src")
    subprocess.run(["colcon", "build"], cwd=workspace, check=True, capture_output=True)
    return workspace / "install" / "anticip_ros"


def _before(variable, path):
    return os.pathsep.join(filter(None, [str(path), os.environ.get(variable)]))


class Program:
    """A child process, with its output in a file."""

    def __init__(self, command, environment, log):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, env=environment, stdout=output, stderr=output, start_new_session=True
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def pids(self):
        """Its own, and then the learner's."""
        pid = self.process.pid
        return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self, timeout=PATIENCE):
        return self.process.wait(timeout)

    def stop(self, number=SIGINT):
        self.signal(number)
        return self.wait()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, SIGKILL)
            self.process.wait()


class Stream:
    """Publishes `message` again and again from a thread, unless it is None."""

    def __init__(self, publisher, message, rate):
        self.publisher, self.message = publisher, message
        self.last_sent = 0.0
        self.closed = threading.Event()
        self.thread = threading.Thread(target=self._run, args=[1 / rate], daemon=True)
        self.thread.start()

    def _run(self, period):
        while not self.closed.wait(period):
            if (message := self.message) is not None:
                self.publisher.publish(message() if callable(message) else message)
                self.last_sent = time.monotonic()


class Ros:
    """The rest of the robot. Use it as a context manager."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._outer_environment = dict(os.environ)
        os.environ.update(isolated_environment(), ROS_LOG_DIR=str(self.folder / "ros_log"))
        self._context = rclpy.Context()
        self._context.init()
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._programs, self._streams, self._publishers, self._clients = [], [], {}, {}
        self._others, self._closed = [], False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in self._programs:
            program.signal(SIGINT)  # A killed process leaves its shared memory behind.
        for program in self._programs:
            with suppress(subprocess.TimeoutExpired):
                program.wait(5)
            program.kill()
            if os.environ.get("PYTEST_CURRENT_TEST"):  # It is shown if the test has failed.
                print(program.output)
        for stream in self._streams:
            stream.closed.set()
            stream.thread.join()
        self._closed = True
        self._executor.wake()
        self._thread.join()
        for node in (*self._others, self.node):
            node.destroy_node()
        self._context.shutdown()
        os.environ.clear()
        os.environ.update(self._outer_environment)

    def _spin(self):
        while not self._closed:
            self._executor.spin_once(0.1)

    def other_node(self, name):
        """One more node of the robot, for where its name matters."""
        self._others.append(rclpy.create_node(name, context=self._context))
        self._executor.add_node(self._others[-1])
        return self._others[-1]

    def run(self, *command, **variables):
        log = self.folder / f"program{len(self._programs)}.log"
        environment = {**os.environ, "PYTHONPATH": _before("PYTHONPATH", CHECKOUT), **variables}
        self._programs.append(Program([str(word) for word in command], environment, log))
        return self._programs[-1]

    def start(self, *nodes, python=("-m", "anticip_ros.nodes"), namespace="", **parameters):
        """Start the named nodes, or all, in one process. A `config` is given as its text."""
        if isinstance(parameters.get("config"), str):
            path = self.folder / f"config{len(self._programs)}.yaml"
            path.write_text(parameters["config"])
            parameters["config"] = path
        words = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        words += ["-r", f"__ns:=/{namespace}"]
        return self.run(sys.executable, *python, *nodes, "--ros-args", *words)

    def launch(self, installed, name, **arguments):
        """Run a launch file of a `colcon_build`, as `ros2 launch` does."""
        return self.run(
            sys.executable,
            "-c",
            LAUNCH,
            installed / "share/anticip_ros/launch" / name,
            *(f"{key}:={value}" for key, value in arguments.items()),
            AMENT_PREFIX_PATH=_before("AMENT_PREFIX_PATH", installed),
            PYTHONPATH=_before("PYTHONPATH", next(installed.rglob("*-packages"))),
        )

    def record(self, topic, kind, read=lambda message: message, qos=1000):
        """A list that grows by a `Heard` with each message."""
        heard = []

        def keep(message):
            heard.append(Heard(time.monotonic(), read(message)))

        self.node.create_subscription(kind, topic, keep, qos)
        return heard

    def reports(self, topic, namespace=""):
        return self.record(f"{namespace}/{topic.name}", DiagnosticArray, topic.read)

    def events(self, namespace=""):
        """A function that gives the names on anticip/events so far."""
        batches = self.reports(messages.EVENTS, namespace)
        return lambda: [event.name for _, batch in batches for event in batch.events]

    def health(self):
        """A function that gives the latest `Health` whose name has this ending, if any."""
        heard = self.record("/diagnostics", DiagnosticArray, messages.read_health)
        return lambda ending: next(
            (line for _, lines in heard[::-1] for line in lines if line.name.endswith(ending)),
            Unheard(),
        )

    def publisher(self, topic, kind, qos=1000):
        """A publisher that someone has subscribed to."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        wait_for(self._publishers[topic].get_subscription_count, f"a subscriber to {topic}")
        return self._publishers[topic]

    def stream(self, topic, message, rate=20.0, qos=10, kind=None):
        publisher = self.node.create_publisher(kind or type(message), topic, qos)
        self._streams.append(Stream(publisher, message, rate))
        return self._streams[-1]

    def clock(self, start=100.0, speed=1.0, rate=50.0):
        """A /clock. Change `.offset` to make it jump, and set `.message` to None to pause it."""

        def reading():
            stream.offset += speed / rate
            return Clock(clock=messages.to_stamp(stream.offset))

        stream = self.stream("/clock", None, rate, kind=Clock)
        stream.offset, stream.message = start, reading
        return stream

    def inject(self, event, namespace=""):
        self.publisher(f"{namespace}/anticip/inject", String).publish(String(data=event))

    def call(self, service, data=None):
        """A `Trigger` call, or a `SetBool` one with `data`."""
        request = Trigger.Request() if data is None else SetBool.Request(data=data)
        return self.request(service, Trigger if data is None else SetBool, request)

    def request(self, service, kind, request):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        wait_for(client.service_is_ready, service)
        return wait_for(client.call_async(request).result, f"an answer from {service}")
