"""Small recordings with known answers, and a way to run the command line."""

import random
import sqlite3
from contextlib import closing

from anticip_ros import Anticipator
from anticip_ros.cli.main import main
from anticip_ros.storage.bags import BagWriter

BOOL, STRING = "std_msgs/msg/Bool", "std_msgs/msg/String"


HOSTILE_NAMES = [
    "<script>alert(1)</script>",
    '" onload="x\\N',
    "\x1b[31m[bold]\n",
    "{{ 7 * 7 }} &amp; é",
]


def chain_model(names, method="default"):
    """A model in which each of the names brings the next."""
    model, generator, time = Anticipator(method), random.Random(0), 0.0
    for _ in range(40):
        time += generator.uniform(20, 90)
        for name in names:
            model.observe(name, time := time + generator.uniform(1.5, 2.5))
    return model


def record_lamp(folder, seed=0, trials=30, storage="mcap", failing=()):
    """A lamp comes on half a second after a button, but for the `failing` trials."""
    generator = random.Random(seed)
    changes, time = [(1000.0, "/button", False), (1000.0, "/lamp", False)], 1000.0
    for trial in range(trials):
        time += generator.uniform(8, 30)
        changes += [(time, "/button", True), (time + generator.uniform(1, 3), "/button", False)]
        if trial not in failing:
            off = time + generator.uniform(2, 7)
            changes += [(time + 0.5, "/lamp", True), (off, "/lamp", False)]
    with BagWriter(folder, storage) as bag:
        for time, topic, value in sorted(changes):
            bag.write(topic, BOOL, time, bag.message(BOOL, data=value))
    return folder


def record_numbers(folder, count, storage="mcap", start=0, padding=0):
    """The texts "0", "1", ... on /count, at ten a second."""
    with BagWriter(folder, storage) as bag:
        for number in range(start, start + count):
            text = str(number).ljust(padding)
            bag.write("/count", STRING, 100 + number / 10, bag.message(STRING, data=text))
    return next(file for file in folder.iterdir() if file.name != "metadata.yaml")


def humble_bag(folder, *messages):
    """A bag with no type definitions, of (topic, type, bytes)."""
    with BagWriter(folder, "sqlite3") as bag:
        for time, (topic, _, data) in enumerate(messages):
            bag.write(topic, STRING, time, bytes(data))
    with closing(sqlite3.connect(next(folder.glob("*.db3")))) as database, database:
        database.execute("DROP TABLE message_definitions")
        for topic, type_name, _ in messages:
            database.execute("UPDATE topics SET type = ? WHERE name = ?", (type_name, topic))
    return folder


def anticip(capsys, *words):
    """The exit code, the output and the warnings of a command."""
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()
