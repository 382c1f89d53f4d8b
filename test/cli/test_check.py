import json

import pytest
from bag_support import anticip, record_lamp
from perception_support import odometry, twist

from anticip_ros.storage.bags import BagWriter


@pytest.fixture
def model(tmp_path, capsys):
    anticip(capsys, "learn", record_lamp(tmp_path / "healthy"), "-o", tmp_path / "model")
    return tmp_path / "model"


def test_a_healthy_recording_passes(model, tmp_path, capsys):
    bag = record_lamp(tmp_path / "bag", seed=1)
    assert anticip(capsys, "check", model, bag) == (0, "No alarms.\n", "")


def test_a_fault_fails_with_its_time_and_cause_and_leaves_the_model(model, tmp_path, capsys):
    bag, before = record_lamp(tmp_path / "bag", seed=1, failing=[7]), model.read_bytes()
    status, output, _ = anticip(capsys, "check", model, bag, "--json")
    (alarm,) = json.loads(output)["alarms"]
    assert (status, alarm["kind"], alarm["episode"]) == (1, "missing", str(bag))
    assert (alarm["cause"], alarm["event"]) == ("button/true", "lamp/true")
    assert 1000 < alarm["due"] < alarm["time"] < alarm["due"] + 1
    assert (
        "lamp/true did not come 0.5 s after button/true" in anticip(capsys, "check", model, bag)[1]
    )
    assert model.read_bytes() == before


def test_an_input_that_tests_nothing_is_warned_of(model, tmp_path, capsys):
    (tmp_path / "other.csv").write_text("time,event\n1,bell\n")
    assert (
        "no link was put to the test" in anticip(capsys, "check", model, tmp_path / "other.csv")[2]
    )


def record_standing(folder, odometry_until):
    with BagWriter(folder) as bag:
        for tick in range(100):
            bag.write("/cmd_vel", "geometry_msgs/msg/Twist", tick / 10, twist(0.0, tick > 95))
            if tick / 10 < odometry_until:
                bag.write("/odom", "nav_msgs/msg/Odometry", tick / 10, odometry())
    return folder


@pytest.mark.parametrize(("dies", "noticed"), [(4, 4.45), (0, 5.55)])
def test_a_sensor_that_dies_or_never_starts(tmp_path, capsys, dies, noticed):
    anticip(capsys, "learn", record_standing(tmp_path / "healthy", 99), "-o", tmp_path / "model")
    bag = record_standing(tmp_path / "bag", dies)
    (alarm,) = json.loads(anticip(capsys, "check", tmp_path / "model", bag, "--json")[1])["alarms"]
    assert (alarm["event"], alarm["time"]) == ("odom/silent", pytest.approx(noticed))


def test_a_missing_input_is_bad_input(model, tmp_path, capsys):
    status, _, message = anticip(capsys, "check", model, tmp_path / "absent")
    assert (status, "absent" in message) == (2, True)


def test_commands_are_checked_as_the_actions_that_they_taught(tmp_path, capsys):
    config, model = tmp_path / "config.yaml", tmp_path / "model"
    config.write_text("actions: {press: {call: {service: press}, taught_by: button/true}}")
    anticip(capsys, "learn", record_lamp(tmp_path / "healthy"), "-c", config, "-o", model)
    bag = record_lamp(tmp_path / "bag", seed=1, failing=[7])
    (alarm,) = json.loads(anticip(capsys, "check", model, bag, "--json")[1])["alarms"]
    assert (alarm["cause"], alarm["event"]) == ("press", "lamp/true")


def test_a_configured_sensor_that_was_never_recorded_is_an_alarm(tmp_path, capsys):
    healthy, config = record_standing(tmp_path / "healthy", 99), tmp_path / "config.yaml"
    anticip(capsys, "init", healthy, "-o", config)
    anticip(capsys, "learn", healthy, "-c", config, "-o", tmp_path / "model")
    bag = record_standing(tmp_path / "bag", 0)
    status, output, _ = anticip(capsys, "check", tmp_path / "model", bag)
    assert (status, "odom has stopped" in output) == (1, True)
