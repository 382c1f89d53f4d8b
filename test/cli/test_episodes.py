import json

import numpy as np
import pytest

from anticip_ros import EpisodeModel
from anticip_ros.cli.main import main
from anticip_ros.storage.bags import BagWriter
from anticip_ros.storage.trajectories import JOINT_STATE

TIMES = np.arange(120) * 0.04
WAVES = {"hip": np.sin(3 * TIMES), "knee": np.sin(5 * TIMES) / 2}


def table(path, separator=",", **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows))
    return path.name


@pytest.fixture
def episodes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        code = main(["episodes", "--orders", "1", "--json", *map(str, words)])
        out, err = capsys.readouterr()
        return json.loads(out) if code == 0 else code, err

    return run


def test_it_reports_plots_and_saves(episodes, tmp_path):
    wave = table(tmp_path / "wave.csv", time=TIMES, **WAVES)
    report, _ = episodes(wave, wave, "-o", "model", "--names")
    first, fourth = report["orders"]
    assert (report["episodes"], report["frames"], first["order"], fourth["order"]) == (2, 240, 1, 4)
    assert fourth["by_episode"][0] > first["by_episode"][0] + 1
    assert (tmp_path / "predictive_information.png").read_bytes().startswith(b"\x89PNG")
    model = EpisodeModel.load(tmp_path / "model")
    assert (model.history, model.motions) == (4, {"wave": 2})
    assert model.metadata == {"joints": ["hip", "knee"], "period": 0.04}


def test_columns_are_matched_by_name_and_episodes_by_their_column(episodes, tmp_path):
    plain = table(tmp_path / "a.csv", time=TIMES, **WAVES)
    other = table(tmp_path / "b.csv", ";", knee=WAVES["knee"], Time=TIMES, hip=WAVES["hip"])
    twice = {name: np.tile(values, 2) for name, values in {"time": TIMES, **WAVES}.items()}
    both = table(tmp_path / "c.csv", episode=["x"] * 120 + ["y"] * 120, **twice)
    assert episodes(plain, other)[0] == episodes(plain, plain)[0] == episodes(both)[0]


def test_a_bag_is_cut_into_movements(episodes, tmp_path):
    path = np.tile(np.r_[np.zeros(150), np.sin(np.linspace(0, np.pi, 100))], 3)
    with BagWriter(tmp_path / "bag") as bag:
        for step, position in enumerate(path):
            for name in "hip", "knee":  # From two publishers, with no stamps.
                message = bag.message(JOINT_STATE, name=[name], position=np.array([position]))
                bag.write("/joint_states", JOINT_STATE, 50 + step / 100, message)
    report, _ = episodes("bag")
    assert (report["episodes"], report["joints"]) == (3, ["hip", "knee"])


def test_a_real_bag(episodes, shared_data):
    first, fourth = episodes(shared_data / "bags" / "abitobot_jazzy")[0]["orders"]
    assert fourth["bits"] > first["bits"] > 0


@pytest.mark.parametrize(
    ("columns", "words", "message"),
    [
        ({"time": TIMES, "hip": TIMES}, ["good.csv"], "unknown joint 'knee'"),
        ({"time": TIMES, "hip": TIMES, "knee": TIMES * np.nan}, [], "unknown joint 'knee'"),
        ({"time": TIMES[:3], "hip": TIMES[:3]}, [], "No episode has the 5 frames"),
        ({"time": TIMES * 1000, **WAVES}, ["good.csv"], "Check its unit of time"),
        ({"time": TIMES}, [], "a column for each joint"),
        ({"time": TIMES, **WAVES}, ["--plot", "good.csv"], "--plot must end in"),
        ({"time": TIMES, **WAVES}, ["--plot", "absent/plot.png"], "no such folder"),
        ({"time": TIMES, **WAVES}, ["--split", "--still", "nan"], "--still must be"),
    ],
)
def test_bad_input_is_named(episodes, tmp_path, columns, words, message):
    table(tmp_path / "good.csv", time=TIMES, **WAVES)
    code, err = episodes(*words, table(tmp_path / "bad.csv", **columns))
    assert code == 2
    assert message in err
