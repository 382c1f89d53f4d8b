"""A robot's lidar and base, for tests that assert what the base received.

A moving robot repeats its command every 50 ms, so the commands are a stopwatch that a busy machine
can only slow down. The time to stop is told by counting them, and each test has one attempt.
"""

import yaml
from checkout_support import CHECKOUT
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from ros_support import scan, wait_for
from std_msgs.msg import String

from anticip_ros.nodes import messages

REPEAT, DEADLINE, TIMEOUT = 0.05, 0.2, 1.0
SABOTAGE = f"""
import ctypes, os, sys, time
from std_msgs.msg import String
from anticip_ros.nodes import main, perception
from anticip_ros.runtime import pipeline
take, start = pipeline.Pipeline.take, perception.PerceptionNode.__init__
wall, sync = time.time, os.fsync
def sabotage(order):
    print("sabotage at", wall(), flush=True)
    if order == "raise":
        raise RuntimeError("a fault of our own")
    if order == "hang":
        for _ in range({round((TIMEOUT + DEADLINE) / REPEAT) + 4}):
            time.sleep({REPEAT})
    if order == "think":
        ctypes.PyDLL(None).sleep(3)  # It keeps the interpreter's lock, as a long call into C does.
    if order == "set_clock":
        time.time = lambda: wall() + 3600
    print("woke at", wall(), flush=True)
def in_the_learner(self, event):
    if event.name in ("raise", "hang", "think"):
        sabotage(event.name)
    return take(self, event)
def beside_the_action_node(self, process):
    start(self, process)
    self.create_subscription(String, "sabotage", lambda order: sabotage(order.data), 10)
pipeline.Pipeline.take, perception.PerceptionNode.__init__ = in_the_learner, beside_the_action_node
os.fsync = lambda file: print("saving at", wall(), flush=True) or sync(file)
sys.exit(main.nodes([name for name in main.NODES if name in sys.argv] or list(main.NODES)))
"""


def printed(program, words, after=0):
    return float(
        wait_for(lambda: program.output[after:].partition(f"{words} at ")[2].split()[:1])[0]
    )


def sabotage(ros, order):
    """In the process that drives. An injected event does the same to the learner's."""
    ros.publisher("sabotage", String).publish(String(data=order))


def shipped(name, **safety):
    """A shipped config, with timeouts that a busy machine keeps."""
    text = (CHECKOUT / "config" / f"{name}.yaml").read_text()
    # irobot_create_msgs has no wheel. A MarkerArray is a list of things with a `type` as well.
    config = yaml.safe_load(text.replace("detections[", "markers["))
    config["safety"] |= {"node_timeout": 30, "sensors": {"scan": 30, "odom": 30}} | safety
    return yaml.safe_dump(config | {"explore": False})


class Robot:
    def __init__(self, ros):
        self._ros = ros
        self.lidar = ros.stream("scan", scan(3.0))
        self.odometry = ros.stream("odom", Odometry(), rate=10)
        self.acting = ros.reports(messages.ACTING)
        self.commands = []
        """The stamp and the speed of each."""
        self.turns = []
        self.plug_in()

    def plug_in(self):
        def keep(command):
            stamp = messages.from_stamp(command.header.stamp)
            if stamp:  # Ours have one.
                self.turns.append(command.twist.angular.z)
                self.commands.append((stamp, command.twist.linear.x))

        self.base = self._ros.node.create_subscription(TwistStamped, "cmd_vel", keep, 1000)

    @property
    def speeds(self):
        return [speed for _, speed in self.commands]

    @property
    def reason(self):
        return wait_for(lambda: self.acting)[-1].value.reason

    def wait_until_moving(self):
        seen = len(self.commands)
        wait_for(lambda: len(self.commands) > seen + 1 and (self.speeds[-1] or self.turns[-1]))

    def arm(self):
        """As an operator does, who tries again until what was put right has been noticed."""
        wait_for(lambda: self._ros.call("anticip/arm", True).success, "arming")
        self.wait_until_moving()

    def wait_for_zeros(self):
        """Returns the stamp of the first of them."""
        wait_for(lambda: not any(self.speeds[-3:] + self.turns[-3:]), "three zeros")
        return self.commands[-3][0]

    def assert_stops(self, cause_at, timeout=0.0):
        stopped_at = self.wait_for_zeros()
        moving = [stamp for stamp, speed in self.commands if speed and stamp > cause_at]
        assert len(moving) <= round((timeout + DEADLINE) / REPEAT)
        return stopped_at

    def let_time_pass(self, beats=10):
        """By the action node's own reports, which come at least ten times a second."""
        seen = len(self.acting)
        wait_for(lambda: len(self.acting) > seen + beats)

    def assert_stays_still(self, reason):
        """For a second, it sends at most the rest of its zeros."""
        wait_for(lambda: reason in self.reason, reason)
        commands = len(self.commands)
        self.let_time_pass()
        late = self.speeds[commands:]
        assert len(late) <= 4 and not any(late[1:]) and reason in self.reason

    def assert_cannot_be_armed(self, reason):
        commands = len(self.commands)
        assert reason in self._ros.call("anticip/arm", True).message
        self.assert_stays_still(reason)
        assert len(self.commands) == commands
