"""Every public recording is read whole, or refused by name and cause."""

from pathlib import Path
from tempfile import mkdtemp

import pytest
from bag_support import anticip
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from anticip_ros.storage.bags import read_bag
from anticip_ros.storage.bags.files import open_container, storage_files
from anticip_ros.storage.bags.ordering import in_time_order

MESSAGE_COUNTS = {
    "bag_formats/dashing_cdr_test": 7,
    "bag_formats/db3_zstd": 6,
    "bag_formats/empty": 0,
    "bag_formats/foxy_cdr_test": 7,
    "bag_formats/mcap_service_events": 10,
    "bag_formats/mcap_split": 6074,
    "bag_formats/mcap_split_nometa": 3177,
    "bag_formats/mcap_talker": 20,
    "bag_formats/mcap_zstd": 6,
    "bag_formats/ros1_dummy_joint_state.bag": 2725,
    "bag_formats/ros1_turtlesim_bz2.bag": 8647,
    "bag_formats/sqlite3_service_events": 10,
    "bag_formats/sqlite3_split": 6074,
    "bag_formats/sqlite3_split_nometa": 3177,
    "bag_formats/sqlite3_talker": 20,
    "bag_formats/v2_dummy_battery_imu": 4695,
    "bag_formats/wrong_rmw": 7,
    "bag_formats/zstd_file_empty": 0,
    "bag_formats/zstd_file_split": 775,
    "bag_formats/zstd_file_split_nometa": 775,
    "bag_formats/zstd_message_split": 1127,
    "bag_formats/zstd_message_split_nometa": 1127,
    "bags/abitobot_jazzy": 6578,
    "bags/husky.bag": 16806,
    "bags/jackal.bag": 6121,
    "bags/neato_sim_drive_square_demo": 5670,
    "bags/neato_sim_person_follower_demo": 6920,
    "bags/neato_sim_test_drive": 5710,
}


@pytest.mark.parametrize(("name", "count"), MESSAGE_COUNTS.items())
def test_every_message_is_read_in_order(shared_data, name, count, tmp_path, capsys):
    # Some hold types that nothing defines, so the records are counted as they are stored.
    files, _ = storage_files(shared_data / name, lambda warning: None)
    containers = [open_container(file, lambda: Path(mkdtemp(dir=tmp_path))) for file in files]
    runs = [(run, None) for each in containers for run in each.runs(each.channels)]
    times = [time for (time, _, _), _ in in_time_order(runs)]
    assert len(times) == count
    assert times == sorted(times)
    status, output, _ = anticip(capsys, "events", shared_data / name)
    assert (status, output.splitlines()[0]) == (0, "time,event")


@pytest.mark.parametrize(
    "name",
    [
        "bags/abitobot_jazzy",
        "bags/jackal.bag",
        "bags/neato_sim_test_drive",
        "bag_formats/ros1_turtlesim_bz2.bag",
        "bag_formats/zstd_message_split",
    ],
)
def test_messages_are_those_that_rosbags_decodes(shared_data, name):
    path = shared_data / name
    ours = list(read_bag(path, lambda topic, type_name: "neato" not in type_name))
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        theirs = [each for each in reader.messages() if "neato" not in each[0].msgtype]
        ours.sort(key=lambda each: each.topic)
        theirs.sort(key=lambda each: each[0].topic)
        assert len(ours) == len(theirs)
        for message, (connection, time, data) in list(zip(ours, theirs, strict=True))[::97]:
            assert (message.topic, message.time) == (connection.topic, time / 10**9)
            assert repr(message.message) == repr(reader.deserialize(data, connection.msgtype))


@pytest.mark.parametrize("name", ["mcap_talker", "sqlite3_talker", "mcap_zstd", "db3_zstd"])
def test_stale_metadata_and_definitions_lose_nothing(shared_data, name):
    messages = list(read_bag(shared_data / "bag_formats" / name))
    assert len(messages) == MESSAGE_COUNTS[f"bag_formats/{name}"]


def test_a_file_of_other_messages_is_refused(shared_data, capsys):
    status, _, error = anticip(capsys, "events", shared_data / "bag_formats/non_ros_profile.mcap")
    assert status == 2
    assert "non_ros_profile.mcap holds no ROS messages" in error
    assert "json" in error
