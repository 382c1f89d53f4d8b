"""How recordings become episodes, also where a clock was set in the middle of one."""

import pytest
from bag_support import record_lamp
from perception_support import flag, odometry

from anticip_ros import Anticipator
from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.storage.bags import BagWriter
from anticip_ros.storage.checkpoint import note_steady, perception_of
from anticip_ros.storage.recordings import read_episodes

TODAY = 1.7e9


def episodes_of(tmp_path, starts, message, count=50, **config):
    """A stretch of `count` messages at ten a second from each start, and twice that from today."""
    with BagWriter(tmp_path / "bag") as bag:
        for start in starts:
            for tick in range(count * (1 + (start == TODAY))):
                bag.write("/t", message.__msgtype__, start + tick / 10, message)
    return list(read_episodes([tmp_path / "bag"], PerceptionConfig(**config)))


@pytest.mark.parametrize("starts", [(30, TODAY), (TODAY, TODAY + 3600), (TODAY, 9e9)])
def test_a_leap_begins_an_episode_and_is_no_silence(tmp_path, starts, capsys):
    episodes = episodes_of(tmp_path, starts, odometry())
    assert [(each.start, each.events) for each in episodes] == [(start, []) for start in starts]
    assert all(each.end - each.start < 10 and each.steady["t"] < 1 for each in episodes)
    assert "its clock leaps" in capsys.readouterr().err


def test_a_long_outage_is_silence_to_a_model_that_expects_the_sensor(tmp_path):
    (episode,) = episodes_of(tmp_path, (TODAY, TODAY + 3600), odometry(), steady={"t": 0.5})
    assert [event.name for event in episode.events] == ["t/silent", "t/back"]


@pytest.mark.parametrize(("other", "episodes"), [(TODAY - 86400, 1), (0, 2)])
def test_a_topic_that_sends_changes_may_be_quiet_for_days(tmp_path, other, episodes):
    assert len(episodes_of(tmp_path, (other, TODAY), flag(False), count=1)) == episodes


def test_times_that_no_clock_gives_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"bag has times from 1\.7e\+09 to 1\.5e\+10"):
        episodes_of(tmp_path, (TODAY, 1.5e10), odometry())


def test_a_sensor_is_steady_only_if_it_was_in_every_bag():
    model = Anticipator()
    for steady in ({"a": 1, "b": 1}, None, {"a": 2}):
        note_steady(model, steady)
    assert perception_of(model).steady == {"a": 2}
    for steady in ({}, {"a": 1}):
        note_steady(model, steady)
    assert perception_of(model).steady == {}


def test_a_bag_given_as_all_its_files_is_read_once(tmp_path):
    files = sorted(record_lamp(tmp_path / "bag", trials=2).iterdir())
    (episode,) = read_episodes(files, PerceptionConfig())
    assert len(episode.events) == 8
