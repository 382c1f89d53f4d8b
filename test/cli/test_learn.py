import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from bag_support import BOOL, anticip, record_lamp

from anticip_ros import Anticipator
from anticip_ros.storage.bags import BagWriter


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    storages = ["mcap", "sqlite3", "mcap"]
    return [
        record_lamp(folder / f"run{n}", n, 40 - 10 * n, each) for n, each in enumerate(storages)
    ]


@pytest.fixture
def learn(tmp_path, capsys):
    """Learns, and gives the model's path."""

    def learn(*words, name="robot.model", config=None):
        if config:
            (tmp_path / "config.yaml").write_text(config)
            words += ("--config", tmp_path / "config.yaml")
        status, _, error = anticip(capsys, "learn", "-j1", *words, "-o", tmp_path / name)
        assert status == 0, error
        return tmp_path / name

    return learn


def links_of(path):
    return {(link.cause, link.effect): link for link in Anticipator.load(path).links()}


def test_each_cue_brings_the_rat_its_own_pellet(shared_data, learn, capsys):
    model = learn(shared_data / "event_logs/rat_pavlovian.csv")
    shown = json.loads(anticip(capsys, "show", model, "--json")[1])["links"]
    links = {(link["cause"], link["effect"]): link for link in shown}
    for pair in (("cue1_on", "drop_1p"), ("cue4_on", "drop_4p")):
        assert links[pair]["delay"] == pytest.approx(5.0, abs=0.05)
        assert links[pair]["probability"] > 0.85
    assert not links.keys() & {("cue1_on", "drop_4p"), ("cue4_on", "drop_1p")}


def test_a_command_moves_the_neatos_wheels(shared_data, learn):
    links = links_of(learn(*sorted(shared_data.glob("bags/neato_sim_*"))))
    assert any(
        cause.startswith("cmd_vel/") and effect.startswith(("odom/", "joint_states/"))
        for (cause, effect), link in links.items()
        if link.delay < 0.6
    )


def test_a_bag_and_its_printed_events_teach_the_same(bags, learn, tmp_path, capsys):
    links = links_of(learn(*bags))
    assert links["button/true", "lamp/true"].delay == pytest.approx(0.5, abs=0.01)
    (tmp_path / "events.csv").write_text(anticip(capsys, "events", *bags, "-j1")[1])
    assert links_of(learn(tmp_path / "events.csv")) == links


@pytest.mark.parametrize("config", [None, "method: paper\nsettings: {step: 0.5}"])
def test_going_on_from_a_model_teaches_what_learning_all_at_once_does(bags, learn, config):
    at_once = learn(*bags, name="all.model", config=config)
    in_steps = learn(*bags[1:], "--from", learn(bags[0], config=config))
    assert Anticipator.load(in_steps).counts == Anticipator.load(at_once).counts
    first, second = (Anticipator.load(each).links()[0] for each in (at_once, in_steps))
    assert (first.delay, first.probability, first.trials) == pytest.approx(
        (second.delay, second.probability, second.trials), rel=0.1
    )


def test_the_order_of_the_bags_does_not_change_the_file(bags, learn):
    assert learn(*bags).read_bytes() == learn(*bags[::-1], name="reversed.model").read_bytes()


def test_it_says_which_topics_it_used_and_why_not_the_others(tmp_path, capsys):
    with BagWriter(tmp_path / "bag") as bag:
        for time in range(4):
            for topic, value in (("/door", time % 2), ("/calm", 0), ("/debug/x", 0)):
                bag.write(topic, BOOL, time, bag.message(BOOL, data=bool(value)))
            for topic, kind in (("/goal", "Point"), ("/tf", "Transform")):
                kind = f"geometry_msgs/msg/{kind}"
                bag.write(topic, kind, time, bag.message(kind))
    (config := tmp_path / "config.yaml").write_text("perception: {ignore: [debug/*]}")
    output = anticip(capsys, "learn", tmp_path / "bag", "-c", config, "-o", tmp_path / "model")[1]
    assert output.splitlines()[1:] == [
        "  Events from: door (3)",
        "  No events, as nothing changed enough to be one: calm",
        "  Ignored, as the config says: debug/x",
        "  Ignored, as its type needs an entry in a config: goal",
        "  Ignored, as ROS's own bookkeeping: tf",
    ]


def test_local_cores_give_the_serial_model(bags, learn):
    assert learn(*bags, "-j2").read_bytes() == learn(*bags, name="serial.model").read_bytes()


def test_a_dask_cluster_gives_the_serial_model(bags, learn, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        on_cluster = learn(*bags, "--scheduler", address)
        assert cluster.scheduler.n_tasks == len(bags)
        (tmp_path / "bad.mcap").write_text("no bag")
        words = "learn", bags[0], tmp_path / "bad.mcap", "-o", on_cluster, "--scheduler", address
        status, _, error = anticip(capsys, *words)
    assert status == 2
    assert "bad.mcap: it is not an MCAP" in error
    assert on_cluster.read_bytes() == learn(*bags, name="serial.model").read_bytes()


def test_commands_that_others_gave_count_as_actions(bags, learn):
    config = "actions: {press: {velocity: {linear: 0.1}, duration: 1, taught_by: [button/true]}}"
    assert ("press", "lamp/true") in links_of(learn(bags[0], config=config))


@pytest.mark.parametrize(
    ("words", "config", "expected"),
    [
        (["absent.csv"], "", ["absent.csv", "No such file"]),
        ([], "evnts: {}", ["line 1", "'evnts'", "Did you mean 'events'"]),
        ([], "events: {hit: {topic: bumper, field: data}}", ["run0", "bumper", "/button, /lamp"]),
        (["--from", ""], "", ["Cannot read the model"]),
        (["--from", "absent.model"], "", ["absent.model"]),
        (["--from", "old.model"], "method: paper", ["old.model", "differ in: method"]),
        (["--from", "old.model"], "events: {lit: {topic: lamp, field: data}}", ["in: events"]),
        (["--msg", "absent.msg"], "", ["absent.msg"]),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(
    bags, learn, tmp_path, monkeypatch, capsys, words, config, expected
):
    monkeypatch.chdir(tmp_path)
    learn(bags[2], name="old.model")
    (tmp_path / "config.yaml").write_text(config)
    status, output, error = anticip(
        capsys, "learn", bags[0], *words, "-c", "config.yaml", "-o", "m"
    )
    assert (status, output, len(error.splitlines())) == (2, "", 1)
    assert all(part in error for part in expected), error
    assert sorted(file.name for file in tmp_path.iterdir()) == ["config.yaml", "old.model"]


def test_an_output_that_is_no_model_is_refused_before_any_input_is_read(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("precious")
    status, _, error = anticip(capsys, "learn", "absent.csv", "-o", tmp_path / "notes.txt")
    assert status == 2
    assert "notes.txt: it is not a model file" in error
    assert (tmp_path / "notes.txt").read_text() == "precious"


def test_a_recording_with_no_events_does_not_replace_a_model(bags, learn, tmp_path, capsys):
    model = learn(bags[2])
    before = model.read_bytes()
    status, _, error = anticip(
        capsys, "learn", record_lamp(tmp_path / "calm", trials=0), "-o", model
    )
    assert (status, model.read_bytes()) == (2, before)
    assert f"no events in {tmp_path / 'calm'}" in error


def test_progress_is_drawn_on_a_terminal_and_kept_out_of_the_output(bags):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "anticip_ros", "events", bags[0]]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment) as run:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):  # A terminal that is closed gives an error, not an end.
            while more := os.read(ours, 4096):
                drawn += more
        output = run.stdout.read()
    os.close(ours)
    assert b"Reading" in drawn
    assert b"100%" in drawn
    assert output.startswith(b"time,event\n")
    assert b"\x1b" not in output
