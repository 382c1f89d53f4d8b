"""Nothing that was learned is lost, and nothing that was there is overwritten."""

import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from ros_support import light_model, wait_for
from std_msgs.msg import Bool

from anticip_ros import Anticipator
from anticip_ros.core.events import Event
from anticip_ros.nodes import messages
from anticip_ros.nodes.saving import ModelFile
from anticip_ros.runtime.reports import Events
from anticip_ros.storage import model_file

SLOW_DISK = """
import os, sys, time
from anticip_ros.nodes import main
os.fsync = lambda _: time.sleep(1.0)
sys.exit(main.nodes())
"""
SLOW_LEARNER = """
import sys, time
from anticip_ros.nodes import main
from anticip_ros.runtime import pipeline
observe = pipeline.Pipeline.take
pipeline.Pipeline.take = lambda *arguments: time.sleep(0.1) or observe(*arguments)
sys.exit(main.nodes())
"""


def counts(path):
    return dict(Anticipator.load(path).counts) if path.exists() else {}


def observe(ros, event):
    events = ros.events()
    wait_for(lambda: ros.node.count_publishers(messages.EVENTS.name))
    beats = ros.reports(messages.DECISIONS)
    wait_for(lambda: len(beats) > 2)
    ros.inject(event)
    wait_for(lambda: event in events())


def test_it_saves_on_a_timer_and_on_shutdown_and_resumes_after_a_kill(ros, tmp_path):
    model = tmp_path / "model"
    first = ros.start(model=model, save_period=0.1)
    observe(ros, "one")
    wait_for(lambda: counts(model) == {"one": 1})
    first.kill()
    second = ros.start(model=model, save_period=0)
    observe(ros, "two")
    assert counts(model) == {"one": 1}
    assert second.stop(signal.SIGTERM) == 0
    assert counts(model) == {"one": 1, "two": 1}


def test_a_slow_disk_does_not_stall_the_nodes(ros, tmp_path):
    beats = ros.reports(messages.ACTING)
    ros.start(python=["-c", SLOW_DISK], model=tmp_path / "model")
    seen = len(wait_for(lambda: beats))
    assert ros.call("anticip/save").success
    assert len(beats) > seen + 8


def test_a_backlog_does_not_keep_the_model_from_being_saved_at_shutdown(ros, tmp_path):
    program, health = ros.start(python=["-c", SLOW_LEARNER], model=tmp_path / "model"), ros.health()
    publisher = ros.publisher(messages.EVENTS.name, DiagnosticArray)
    wait_for(lambda: health("events"))
    flood = (Event("flood", time.time()),) * 900  # A minute and a half of work.
    publisher.publish(messages.write_events(Events("camera", time.time(), flood)))
    wait_for(lambda: dict(health("events").values)["observed"] != "0")
    assert program.stop() == 0 and "still waited" in program.output
    assert 0 < counts(tmp_path / "model")["flood"] < 900


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_damaged_or_newer_file_is_refused_and_left_alone(ros, tmp_path, monkeypatch, fault):
    model = tmp_path / "precious"
    if fault == "newer":
        monkeypatch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
    light_model(model)
    if fault == "damaged":
        model.write_bytes(model.read_bytes()[:-100])
    content = model.read_bytes()
    program = ros.start(model=model)
    assert program.wait() == 2
    assert "precious" in program.output and fault in program.output
    assert model.read_bytes() == content


def test_a_model_that_someone_else_saves_meanwhile_is_kept_beside_ours(ros, tmp_path):
    model = tmp_path / "robot.model"
    program = ros.start(model=model)
    observe(ros, "ours")
    light_model(model)
    assert program.stop() == 0
    (aside,) = tmp_path.glob("robot.*.model")
    assert "light" in counts(model) and counts(aside) == {"ours": 1}
    assert aside.name in program.output


def test_a_failed_save_is_reported_and_the_nodes_go_on(ros, tmp_path):
    folder, health = tmp_path / "card", ros.health()
    folder.mkdir()
    ros.start(model=folder / "model")
    observe(ros, "one")
    folder.rmdir()
    assert not ros.call("anticip/save").success
    wait_for(lambda: health("model").level == "error")
    folder.mkdir()
    assert ros.call("anticip/save").success and counts(folder / "model") == {"one": 1}
    wait_for(lambda: health("model").level == "ok")


def test_a_node_that_does_not_learn_leaves_the_file_alone(ros, tmp_path):
    model = tmp_path / "model"
    light_model(model)
    content = model.read_bytes()
    program = ros.start(model=model, learning=False, save_period=0.1)
    observe(ros, "light")
    assert program.stop() == 0 and model.read_bytes() == content


def test_a_node_that_does_not_learn_refuses_a_model_that_is_not_there(ros, tmp_path):
    program = ros.start(model=tmp_path / "mistyped", learning=False)
    assert program.wait() == 2 and "There is no model at" in program.output


def test_two_writers_that_save_at_the_same_moment_lose_neither_model(tmp_path):
    files, together = [ModelFile(tmp_path / "a.model", writing=True) for _ in "ab"], Barrier(2)

    def save(file, name):
        model = Anticipator()
        model.observe(name, 0.0)
        model.metadata["ballast"] = list(range(100_000))  # So that both are writing at once.
        state = model.state()
        together.wait()
        file.save(state)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save, files, "ab"))
    assert [counts(file.path) for file in files] == [{"a": 1}, {"b": 1}]


def test_a_full_disk_keeps_the_last_good_model_and_is_reported_to_the_end(ros, tmp_path):
    model = tmp_path / "model"
    light_model(model)
    content, program = model.read_bytes(), ros.start(model=model)
    observe(ros, "new")
    resource.prlimit(program.pids[-1], resource.RLIMIT_FSIZE, (len(content) // 2,) * 2)
    assert "Nothing was changed" in ros.call("anticip/save").message
    assert program.stop() == 2 and "Cannot save" in program.output
    assert model.read_bytes() == content and not list(tmp_path.glob(".*"))


def test_a_config_that_does_not_fit_a_late_topic_ends_the_run_with_the_model_saved(ros, tmp_path):
    model = tmp_path / "model"
    program = ros.start(model=model, config="events: {open: {topic: door, field: dta}}")
    observe(ros, "one")
    ros.stream("door", Bool())
    assert program.wait() == 2 and "'data'" in program.output
    assert counts(model) == {"one": 1}
