import io
import json
import multiprocessing
import os
import pickle
import resource
import signal
import time
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from anticip_ros.errors import InputError
from anticip_ros.storage import model_file
from anticip_ros.storage.model_file import check_can_save, read_model, write_model

processes = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def read(path):
    return read_model(path, "test", dict)


def large_state(number):
    return {"number": number, "noise": np.random.default_rng(number).random(30_000)}


def is_whole(state):
    return np.array_equal(state["noise"], large_state(state["number"])["noise"])


def keep_saving(path, number, times, started):
    state = large_state(number)
    for _ in range(times):
        write_model(path, "test", state)
        started.set()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


KEYS = st.sampled_from(["__array__", "", "\ud800", "array_key"]) | st.text(max_size=5)
ARRAYS = arrays.arrays(
    st.sampled_from(["f8", ">f4", "i8", "u1", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS | ARRAYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_state_comes_back_and_gives_the_same_bytes(folder, state):
    write_model(folder / "first", "test", state)
    loaded = read(folder / "first")
    assert repr(loaded) == repr(state)
    write_model(folder / "second", "test", loaded)
    assert (folder / "first").read_bytes() == (folder / "second").read_bytes()


def test_bytes_depend_on_neither_the_clock_nor_memory_order(tmp_path, monkeypatch):
    grid = np.arange(6.0).reshape(2, 3)
    write_model(tmp_path / "first", "test", {"grid": grid})
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_model(tmp_path / "second", "test", {"grid": np.asfortranarray(grid)})
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert read(tmp_path / "second")["grid"].flags.writeable


def test_a_change_to_any_byte_and_a_cut_anywhere_are_refused(tmp_path):
    path = tmp_path / "robot.model"
    write_model(path, "test", {"a": np.arange(3)})
    good = path.read_bytes()
    for at in range(len(good)):
        for damaged in (good[:at], good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"robot\.model"):
                read(path)


def newer(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("header.json", json.dumps({"format_version": 99}))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:-30], "damaged"),
        (newer, "version 99, is newer"),
        (lambda content: b"time,event\n1,a\n", "not a model"),
        (lambda content: pickle.dumps({"a": 1}), "not a model"),
    ],
)
def test_what_cannot_be_read_is_never_overwritten(tmp_path, spoil, cause):
    path = tmp_path / "robot.model"
    write_model(path, "test", {})
    path.write_bytes(content := spoil(path.read_bytes()))
    for attempt in (
        read,
        lambda p: check_can_save(p, "test"),
        lambda p: write_model(p, "test", {}),
    ):
        with pytest.raises(InputError, match=rf"robot\.model.*{cause}"):
            attempt(path)
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_a_model_of_another_kind_is_neither_read_nor_replaced(tmp_path):
    write_model(tmp_path / "m", "motion", {})
    with pytest.raises(InputError, match="'motion', not 'test'"):
        write_model(tmp_path / "m", "test", {})
    with pytest.raises(InputError, match="'motion', not 'test'"):
        read(tmp_path / "m")


def test_objects_are_neither_written_nor_read(tmp_path):
    with pytest.raises(TypeError):
        write_model(tmp_path / "m", "test", {"a": np.array([print])})
    assert not list(tmp_path.iterdir())


def test_the_size_limit_holds_for_writing_and_for_unpacking(tmp_path, monkeypatch):
    write_model(tmp_path / "m", "test", {"zeros": np.zeros(100_000)})
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 100_000)
    assert (tmp_path / "m").stat().st_size < 100_000
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path / "m")
    with pytest.raises(InputError, match="over the limit"):
        write_model(tmp_path / "other", "test", {"zeros": np.zeros(100_000)})


def test_a_writer_can_tell_its_own_file_and_call_a_save_off(tmp_path):
    def refuse():
        raise InputError("someone else has saved")

    written = write_model(tmp_path / "m", "test", {"first": True})
    with pytest.raises(InputError, match="someone else"):
        write_model(tmp_path / "m", "test", {}, check=refuse)
    found = (tmp_path / "m").stat()
    assert os.path.samestat(written, found)
    assert (written.st_size, written.st_mtime_ns) == (found.st_size, found.st_mtime_ns)
    assert list(tmp_path.iterdir()) == [tmp_path / "m"]


def test_a_link_and_the_mode_survive_a_save(tmp_path):
    write_model(tmp_path / "real", "test", {})
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    write_model(tmp_path / "link", "test", {"new": True})
    assert read(tmp_path / "real") == {"new": True}
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_only_a_file_in_a_folder_that_exists_can_be_saved(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe", tmp_path / "absent/m"):
        with pytest.raises(InputError, match=f"Cannot save {path}"):
            check_can_save(path, "test")


def test_kill_9_leaves_a_good_model_and_at_most_one_draft(tmp_path):
    path = tmp_path / "m"
    for number in range(25):
        writer = processes.Process(
            target=keep_saving, args=(path, number, 10**6, started := processes.Event())
        )
        writer.start()
        assert started.wait(60)
        time.sleep(number * 0.0007)  # Kills fall on every part of a save.
        writer.kill()
        writer.join()
        assert is_whole(read(path))
        assert len(list(tmp_path.iterdir())) <= 2
    write_model(path, "test", {})
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    def save_with_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        with pytest.raises(InputError, match=r"Cannot save .* Nothing was changed"):
            write_model(tmp_path / "m", "test", large_state(2))

    write_model(tmp_path / "m", "test", large_state(1))
    (writer := processes.Process(target=save_with_little_room)).start()
    writer.join()
    assert writer.exitcode == 0
    assert read(tmp_path / "m")["number"] == 1
    assert list(tmp_path.iterdir()) == [tmp_path / "m"]


def test_writers_at_once_leave_a_whole_model_at_every_moment(tmp_path):
    path, started = tmp_path / "m", processes.Event()
    writers = [processes.Process(target=keep_saving, args=(path, n, 30, started)) for n in range(3)]
    for writer in writers:
        writer.start()
    assert started.wait(60)
    while any(writer.is_alive() for writer in writers):
        assert is_whole(read(path))
    assert [writer.exitcode for writer in writers] == [0, 0, 0]
    assert list(tmp_path.iterdir()) == [path]
