import math

import pytest
from bag_support import anticip, record_lamp
from perception_support import joints, make, odometry, scan

from anticip_ros.storage.bags import BagWriter


def events_with_init(capsys, bag, config):
    assert anticip(capsys, "init", bag, "-o", config)[0] == 0
    return anticip(capsys, "events", bag, "--config", config)[1]


def record(folder, topics):
    """Each topic's messages are a function of a wave from 0 to 1 that rests at both."""
    with BagWriter(folder) as bag:
        for tick in range(300):
            for topic, build in topics.items():
                message = build(min(1, max(0, 0.5 - 2 * math.cos(tick / 16))))
                bag.write(topic, message.__msgtype__, tick / 10, message)
    return folder


def test_the_config_gives_the_automatic_events(tmp_path, capsys):
    bag = record_lamp(tmp_path / "bag")
    assert events_with_init(capsys, bag, tmp_path / "c.yaml") == anticip(capsys, "events", bag)[1]


def test_thresholds_are_fitted_to_a_slow_robot_in_a_large_hall(tmp_path, capsys):
    topics = {"/odom": lambda at: odometry(0.025 * at), "/scan": lambda at: scan([6 - 4 * at] * 36)}
    bag = record(tmp_path / "bag", topics)
    assert anticip(capsys, "events", bag)[1].split() == ["time,event"]
    fitted = events_with_init(capsys, bag, tmp_path / "c.yaml")
    assert fitted.count("odom/forward") == fitted.count("scan/front/near") == 3


def test_odd_names_stay_names_and_unused_topics_are_listed(tmp_path, capsys):
    topics = {
        "/on": lambda at: joints(["no", "a: #b\n", "1e3"], velocity=[at] * 3),
        "/path": lambda at: make("nav_msgs/Path"),
    }
    bag = record(tmp_path / "bag", topics)
    assert events_with_init(capsys, bag, tmp_path / "c.yaml") == anticip(capsys, "events", bag)[1]
    assert "# /path: nav_msgs/msg/Path" in (tmp_path / "c.yaml").read_text()


def test_a_mistyped_joint_is_warned_of_with_those_there_are(tmp_path, capsys):
    bag = record(tmp_path / "bag", {"/j": lambda at: joints(["elbow"], effort=[at])})
    config = tmp_path / "c.yaml"
    config.write_text("events: {strain: {topic: j, signal: effort, joint: elbo, above: 0.5}}")
    assert "Did you mean 'elbow'" in anticip(capsys, "events", bag, "--config", config)[2]


def test_an_edited_config_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "c.yaml").write_text("mine")
    assert anticip(capsys, "init", record_lamp(tmp_path / "bag"), "-o", tmp_path / "c.yaml")[0] == 2
    assert (tmp_path / "c.yaml").read_text() == "mine"


@pytest.mark.parametrize("name", ["bags/jackal.bag", "bag_formats/empty"])
def test_real_bags_give_a_config_that_works(shared_data, tmp_path, capsys, name):
    events = events_with_init(capsys, shared_data / name, tmp_path / "c.yaml")
    assert ("imu/data/left" in events) == ("jackal" in name)
