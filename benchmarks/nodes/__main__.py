"""`python -m benchmarks.nodes [cpu] [clock] [latency] [throughput]`, or `... [hour] [day]`."""

import random
import re
import sys
import tempfile
import time
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from rclpy.serialization import serialize_message
from ros_support import Ros, scan, wait_for
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String

from anticip_ros import Agent
from anticip_ros.nodes import messages
from benchmarks.nodes.day import megabytes
from benchmarks.nodes.turtlebot import STEP, TOPICS, TurtleBot

ROBOT = (sys.executable, "-m", "benchmarks.nodes.turtlebot")
CPU_SECONDS = 12
LATENCY_TRIALS = 200
REORDER = 0.02
EVENT_RATE, EVENT_SECONDS, EVENT_TYPES = 5000, 10, 50

ACTING = """
actions:
  turn_left: {velocity: {angular: 0.8}, duration: 2.0}
  turn_right: {velocity: {angular: -0.8}, duration: 2.0}
rewards: {scan/front/near: -1, turn_left: -0.05, turn_right: -0.05}
cruise: {linear: 0.1}
safety: {node_timeout: 2, sensors: {scan: 2, odom: 2}}  # A busy machine must not disarm it.
"""
CUED = f"""
events: {{near: {{topic: cue, signal: range, below: 0.5}}}}
perception: {{automatic: true, reorder: {REORDER}}}
actions: {{turn: {{velocity: {{angular: 0.5}}, duration: 0.02}}}}
rewards: {{food: 1, turn: -0.05}}
injected: [food]
explore: false
safety: {{node_timeout: 2, sensors: {{scan: 2}}}}
"""


def cpu_seconds(program) -> float:
    tasks = (task for pid in program.pids for task in Path(f"/proc/{pid}/task").iterdir())
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def cpu_shares(programs, seconds: float) -> list[float]:
    time.sleep(2)
    before = [cpu_seconds(each) for each in programs]
    time.sleep(seconds)
    return [(cpu_seconds(each) - was) / seconds for each, was in zip(programs, before, strict=True)]


def cpu(ros):
    """Ours and the two bare nodes hear the same messages at the same time."""
    ros.run(*ROBOT, "publish")
    observing = ros.start(model=ros.folder / "model")
    bare, bare_events = ros.run(*ROBOT, "bare"), ros.run(*ROBOT, "bare_events")
    wait_for(lambda: all(ros.node.count_subscribers(topic) == 3 for topic in TOPICS))
    measured = {"observing": cpu_shares([observing, bare, bare_events], CPU_SECONDS)}
    observing.stop()
    commands = ros.record("cmd_vel", Twist)
    driving = ros.start(model=ros.folder / "model", config=ACTING, armed=True)
    wait_for(lambda: commands)
    measured["armed and driving"] = cpu_shares([driving, bare, bare_events], CPU_SECONDS)
    assert "disarmed" not in driving.output, driving.output
    for name, (ours, plain, lean) in measured.items():
        yield f"CPU, {name}: share of a core", "under 10%", f"{ours:.1%}"
        yield (
            f"Against a bare node on `rclpy.spin` ({plain:.1%})",
            "at most 1.5",
            f"{ours / plain:.2f}",
        )
        yield f"Against a bare node on the events executor ({lean:.1%})", "", f"{ours / lean:.2f}"


def clock(ros):
    ros.clock(rate=1000)
    ours = ros.start(use_sim_time=True)
    bare = ros.run(*ROBOT, "bare", "--ros-args", "-p", "use_sim_time:=true")
    wait_for(lambda: ros.node.count_subscribers("/clock") == 2)
    used, plain = cpu_shares([ours, bare], 5)
    yield f"CPU, idle under a /clock of about 1 kHz (a bare node: {plain:.1%})", "", f"{used:.1%}"


def cued_model(path: Path) -> None:
    """`near` brings `wall`, and a turn straight after it brings `food`."""
    agent, chance, now = Agent(["turn"], {"food": 1.0}), random.Random(0), 0.0
    for trial in range(400):
        now += chance.uniform(0.15, 1.5)
        events = [("near", now), ("wall", now + chance.uniform(0.05, 0.08))]
        if trial % 2:
            events += [("turn", now + REORDER + chance.uniform(0, 0.01))]
            events += [("food", now + chance.uniform(0.05, 0.08))]
        elif trial % 4:
            events += [("turn", now := now + chance.uniform(0.3, 1.0))]
        for event in sorted(events, key=lambda event: event[1]):
            agent.observe(*event)
    agent.model.save(path)


def latency(ros):
    """From publishing a scan to receiving the answer, beside the TurtleBot's other topics."""
    cued_model(ros.folder / "model")
    ros.run(*ROBOT, "publish")
    commands = ros.record("cmd_vel", Twist, lambda twist: twist.angular.z)
    expected, acting = ros.reports(messages.EXPECTATIONS), ros.reports(messages.ACTING)
    ros.start(config=CUED, model=ros.folder / "model", armed=True)
    lidar, near, far = ros.publisher("cue", LaserScan), scan(0.3), scan(3.0)
    wait_for(lambda: expected and acting and acting[-1].value.ready)
    delays: dict[str, list[float]] = {"expectation": [], "command": []}
    for _ in range(LATENCY_TRIALS):
        lidar.publish(far)
        time.sleep(random.uniform(0.1, 0.15))
        commands.clear(), expected.clear()
        stamp, sent = time.time(), time.monotonic()
        lidar.publish(near)
        time.sleep(0.06)
        ros.inject("wall")
        # Food that came with or without the turn would rightly teach the robot to leave it out.
        if any(turn for _, turn in commands):
            ros.inject("food")
        time.sleep(0.02)
        answers = {
            "command": (at for at, turn in commands if turn),
            "expectation": (
                at
                for at, report in expected
                if any(e.cause == "near" and e.cause_time >= stamp for e in report.expectations)
            ),
        }
        for kind, times in answers.items():
            delays[kind].append(1000 * (next(times, np.inf) - sent - REORDER))
    for kind, values in delays.items():
        values.sort()
        median, p99 = values[len(values) // 2], values[round(0.99 * len(values)) - 1]
        measured = f"{p99:.1f} ms (median {median:.1f})"
        yield f"Scan to {kind}, beyond the reordering time: p99", "under 10 ms", measured


def throughput(ros):
    """Events of random types, on anticip/inject."""
    health, chance = ros.health(), random.Random(0)
    nodes = ros.start(model=ros.folder / "model")
    publisher = ros.publisher("anticip/inject", String, qos=5000)
    wait_for(lambda: health("events"))
    names = [serialize_message(String(data=f"event{number}")) for number in range(EVENT_TYPES)]
    total, began, used = EVENT_RATE * EVENT_SECONDS, time.monotonic(), cpu_seconds(nodes)
    for number in range(total):
        if (ahead := began + number / EVENT_RATE - time.monotonic()) > 0.001:
            time.sleep(ahead)
        publisher.publish(chance.choice(names))
    rate = total / (time.monotonic() - began)
    time.sleep(1.2)  # The next report: a node that has fallen behind has not observed them all.
    observed = int(dict(health("events").values)["observed"])
    measured = f"{observed:,} of {total:,} at {rate:,.0f} a second"
    measured += f", on {(cpu_seconds(nodes) - used) / EVENT_SECONDS:.0%} of a core"
    yield f"Events of {EVENT_TYPES} types learned from a topic", "all, at 5,000 a second", measured


def hour(ros):
    """Armed, and at the real rates. Each step of /clock waits for the nodes' answer."""
    answers: SimpleQueue[float] = SimpleQueue()
    ros.node.create_subscription(
        DiagnosticArray,
        messages.ACTING.name,
        lambda message: answers.put(messages.from_stamp(message.header.stamp)),
        10,
    )
    ros.node.create_subscription(Twist, "cmd_vel", lambda _: None, 10, raw=True)
    health = ros.health()
    nodes = ros.start(
        model=ros.folder / "model", config=ACTING, armed=True, use_sim_time=True, save_period=5
    )
    ticks, commands = ros.publisher("/clock", Clock), ros.publisher("teleop_vel", Twist)
    publishers = {topic: ros.publisher(topic, kind) for topic, kind in TOPICS.items()}
    robot, memory, steps = TurtleBot(), [], round(3600 / STEP)
    for step in range(1, steps + 1):
        reading = Clock(clock=messages.to_stamp(now := step * STEP))
        ticks.publish(reading)
        readings = {topic: serialize_message(robot.sense(topic)) for topic in TOPICS}
        while answers.get(timeout=30) < now - STEP / 2:
            ticks.publish(reading)
        if twist := robot.command(now):
            commands.publish(twist)
        for _, topic in robot.schedule:
            publishers[topic].publish(readings[topic])
        if not step % (steps // 6):
            memory.append(megabytes(*nodes.pids))
    assert health("acting").text == "armed", health("acting")
    what = f"{steps * len(robot.schedule):,} messages over DDS"
    measured = f"{memory[0]:.0f}, {memory[2]:.0f} and {memory[-1]:.0f} MB"
    yield f"Memory after 10, 30 and 60 minutes of driving ({what})", "under 200 MB", measured


def day(ros):
    """It learns from faults too, so that no alarm lets the model rest."""
    program = ("-m", "benchmarks.nodes.day")
    nodes = ros.start(python=program, model=ros.folder / "model", learn_faults=True, save_period=5)
    assert nodes.wait(timeout=3600) == 0, nodes.output
    memory = [float(each) for each in re.findall(r"^megabytes (.*)", nodes.output, re.M)]
    sent, events = map(int, re.findall(r"^taken in (.*) (.*)", nodes.output, re.M)[0])
    what = f"{sent:,} messages, {events:,} events"
    measured = f"{memory[0]:.0f}, {memory[11]:.0f} and {memory[-1]:.0f} MB"
    yield f"Memory after 1, 12 and 24 hours ({what})", "flat, under 200 MB", measured


def main() -> None:
    parts = {each.__name__: each for each in (cpu, clock, latency, throughput, hour, day)}
    print("| | Goal | Measured |\n|---|---|---|")
    for name in sys.argv[1:] or ("cpu", "clock", "latency", "throughput"):
        with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
            for row in parts[name](ros):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
