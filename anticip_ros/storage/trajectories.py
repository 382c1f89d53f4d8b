"""Joint trajectories as they were recorded, from CSV tables and from the `JointState` of bags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from anticip_ros.episodes.arrays import Array
from anticip_ros.episodes.sampling import by_name
from anticip_ros.errors import InputError, not_found
from anticip_ros.storage.bags import Bag, is_bag
from anticip_ros.storage.cells import is_text
from anticip_ros.storage.tables import EPISODE, TIME, read_table

JOINT_STATE = "sensor_msgs/msg/JointState"


@dataclass(frozen=True)
class Trajectory:
    source: str
    joints: tuple[str, ...]
    times: Array
    positions: Array
    """[readings, joints], with NaN where a reading lacks a joint."""
    from_bag: bool = False

    def of(self, joints: Sequence[str]) -> Array:
        """The positions of these joints, in this order."""
        read = np.flatnonzero(np.isfinite(self.positions).any(axis=0))
        present = [self.joints[column] for column in read]
        for joint in joints:
            if joint not in present:
                where = f"{self.source} lacks a joint (--joints picks those that all inputs have)"
                raise not_found("joint", joint, present, where)
        return self.positions[:, [self.joints.index(joint) for joint in joints]]


def read_trajectories(
    path: str, joints: Sequence[str] = (), topic: str | None = None
) -> Iterator[Trajectory]:
    """One for a bag, and one for each episode of a table, of which only `joints` are read."""
    if is_bag(path):
        yield _from_bag(path, topic)
        return
    table = read_table(path)
    time, episode = table.find(*TIME), table.find(*EPISODE)
    # A column with no name is the row number that pandas and R write.
    columns = [
        name for name in table.columns if name not in (time, episode, table.find("date"), "")
    ]
    columns = [name for name in columns if name in joints] or [
        name for name in columns if not is_text(table.texts(name))
    ]
    if not table.lines or not columns or not time:
        raise InputError(f"{path} needs a column for each joint beside the time, and some rows.")
    times = np.array(table.times(time))
    positions = np.column_stack([table.numbers(name) for name in columns])
    labels = table.texts(episode) if episode else [""] * len(times)
    for label, group in groupby(range(len(times)), labels.__getitem__):
        rows = list(group)
        if (np.diff(times[rows]) <= 0).all():  # Newest first.
            rows.reverse()
        source = f"{path}, episode {label}" if label else path
        yield Trajectory(source, tuple(columns), times[rows], positions[rows])


def _from_bag(path: str, topic: str | None) -> Trajectory:
    with Bag(path) as bag:
        topics = [name for name, kind in bag.topics.items() if kind == JOINT_STATE]
        if not topics:
            raise InputError(
                f"{path} has no JointState. It has: {', '.join(bag.topics) or 'nothing'}"
            )
        wanted = topic or (topics[0] if len(topics) == 1 else "joint_states")
        if not (chosen := [name for name in topics if name.strip("/") == wanted.strip("/")]):
            raise not_found("--topic", wanted, topics, path)
        readings = [
            (each.time, each.message.header.stamp, each.message.name, each.message.position)
            for each in bag.messages(lambda name, _: name in chosen)
        ]
    joints = sorted({name for *_, names, positions in readings for name in names[: len(positions)]})
    if not joints:
        raise InputError(f"{path} has no joint positions on {chosen[0]}.")
    received = np.array([reading[0] for reading in readings])
    stamps = np.array([stamp.sec + stamp.nanosec / 1e9 for _, stamp, *_ in readings])
    # Stamps are free of the network's jitter, where they are set at all.
    times = stamps if stamps[1:].all() and np.ptp(stamps) else received
    positions = np.array([by_name(joints, *reading[2:]) for reading in readings])
    return Trajectory(path, tuple(joints), times, positions, from_bag=True)
