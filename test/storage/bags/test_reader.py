import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing, suppress

import pytest
from bag_support import BOOL, STRING, record_numbers
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from anticip_ros.errors import InputError
from anticip_ros.storage.bags import Bag, BagWriter, read_bag
from anticip_ros.storage.bags.compression import zstd

both_storages = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])


def numbers_in(path):
    return [int(each.message.data) for each in read_bag(path)]


def record_ros1(path, count, compression=None):
    store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
    writer.chunk_threshold = 2000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/count", STRING, typestore=store, latching=1)
        for number in range(count):
            data = store.serialize_ros1(store.types[STRING](str(number)), STRING)
            writer.write(connection, 10**11 + number * 10**8, data)
    return path


@both_storages
def test_what_is_written_is_read_in_time_order(tmp_path, storage):
    with BagWriter(tmp_path / "bag", storage) as writer:
        for time in (1.7e9 + 2.5, 1.7e9 + 0.25):
            writer.write("/big", STRING, time, writer.message(STRING, data="x" * 2**20))
        writer.write("/door", BOOL, 1.7e9 + 1, writer.message(BOOL, data=True), latched=True)
    with Bag(tmp_path / "bag") as bag:
        assert bag.topics == {"/big": STRING, "/door": BOOL}
        assert (bag.start, bag.end) == (1.7e9 + 0.25, 1.7e9 + 2.5)
        read = [(each.topic, each.time - 1.7e9, each.latched) for each in bag.messages()]
    assert read == [("/big", 0.25, False), ("/door", 1, True), ("/big", 2.5, False)]


@both_storages
def test_parts_with_no_metadata_are_read_in_order(tmp_path, storage):
    folder = tmp_path / "run.bag"
    folder.mkdir()
    for part in range(12):
        file = record_numbers(tmp_path / str(part), 3, storage, start=3 * part)
        file.rename(folder / f"run_{part}{file.suffix}")
    assert numbers_in(folder) == list(range(36))


@both_storages
def test_a_renamed_file_is_read(tmp_path, storage):
    file = record_numbers(tmp_path / "bag", 5, storage)
    renamed = file.rename(file.with_name("50% of #1?.old"))
    assert numbers_in(tmp_path / "bag") == numbers_in(renamed) == list(range(5))


def test_files_that_the_metadata_does_not_match_are_named(tmp_path, capsys):
    file = record_numbers(tmp_path / "bag", 3)
    record_numbers(tmp_path / "next", 3, start=3).rename(tmp_path / "bag/bag_1.mcap")
    shutil.copy(file, tmp_path / "bag/backup.mcap")
    assert numbers_in(tmp_path / "bag") == list(range(6))
    assert "left out backup.mcap" in capsys.readouterr().err
    (tmp_path / "bag/backup.mcap").unlink()
    names = "rosbag2_bagfile_information: {relative_file_paths: [bag.mcap, bag_1.mcap, bag_2.mcap]}"
    (tmp_path / "bag/metadata.yaml").write_text(names)
    assert numbers_in(tmp_path / "bag") == list(range(6))
    assert "lists bag_2.mcap, which the folder lacks" in capsys.readouterr().err


def test_separate_recordings_are_not_mixed(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("a", "b"):
        record_numbers(tmp_path / name, 50).rename(tmp_path / "runs" / f"{name}.mcap")
    with pytest.raises(InputError, match=r"a\.mcap and b\.mcap overlap in time"):
        Bag(tmp_path / "runs")
    with pytest.raises(InputError, match=r"one by one: .*/a .*/b"):
        Bag(tmp_path)


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["cut", "zeros"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_an_mcap_cut_short_gives_what_is_whole(tmp_path, share, tail, capsys):
    file = record_numbers(tmp_path / "bag", 3000, padding=1000)
    content = file.read_bytes()[: int(share * file.stat().st_size)] + tail
    file.write_bytes(content)
    numbers = numbers_in(file)
    assert numbers == list(range(len(numbers)))
    assert len(numbers) == pytest.approx(3000 * share, rel=0.02)
    warning = f"{file} was cut short. Reading the {(len(numbers) - 1) / 10:.1f} s that are whole"
    assert warning in capsys.readouterr().err
    assert file.read_bytes() == content


@pytest.mark.parametrize("mode", ["STORAGE", "FILE", "MESSAGE"])
def test_a_compressed_mcap_is_read_whole_or_cut_short(tmp_path, mode, capsys):
    store = get_typestore(Stores.ROS2_JAZZY)
    writer = rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP)
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/count", STRING, typestore=store)
        for number in range(3000):
            message = store.types[STRING](str(number).ljust(1000))
            writer.write(connection, 1 + number, store.serialize_cdr(message, STRING))
    assert numbers_in(tmp_path / "bag") == list(range(3000))
    (file,) = (tmp_path / "bag").glob("*.mcap*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    numbers = numbers_in(tmp_path / "bag")
    assert numbers == list(range(len(numbers)))
    assert 900 < len(numbers) < 3000
    assert "cut short" in capsys.readouterr().err


def test_an_mcap_with_neither_chunks_nor_summary_is_read(tmp_path):
    def record(opcode, *fields):
        body = b"".join(
            struct.pack("<I", len(each)) + each.encode() if isinstance(each, str) else each
            for each in fields
        )
        return struct.pack("<BQ", opcode, len(body)) + body

    magic = b"\x89MCAP0\r\n"
    records = [
        record(1, "ros2", ""),
        record(3, b"\1\0", STRING, "ros2msg", "string data"),
        record(4, b"\1\0\1\0", "/count", "cdr", ""),
        *(record(5, struct.pack("<HIQQ", 1, 0, n, n), b"\0\1\0\0", f"{n}\0") for n in (2, 1, 3)),
        record(15, bytes(4)),
        record(2, bytes(20)),
    ]
    (tmp_path / "plain.mcap").write_bytes(magic + b"".join(records) + magic)
    assert numbers_in(tmp_path / "plain.mcap") == [1, 2, 3]


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros1_bag_is_read_whole_or_cut_short(tmp_path, compression, capsys):
    file = record_ros1(tmp_path / "old.bag", 1000, compression)
    assert numbers_in(file) == list(range(1000))
    assert next(read_bag(file)).latched
    assert not capsys.readouterr().err
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    numbers = numbers_in(file)
    assert numbers == list(range(len(numbers)))
    assert len(numbers) > 350
    assert "cut short" in capsys.readouterr().err


def test_a_ros1_bag_that_was_still_being_recorded_is_read(tmp_path, capsys):
    content = bytearray(record_ros1(tmp_path / "old.bag", 10).read_bytes())
    index, size = content.index(b"index_pos=") + 10, content.index(b"size=") + 5
    chunk_end = size + 8 + struct.unpack_from("<I", content, size)[0]
    content[index : index + 8] = content[size : size + 8] = bytes(8)
    (tmp_path / "old.bag.active").write_bytes(content[:chunk_end])
    assert numbers_in(tmp_path / "old.bag.active") == list(range(10))
    assert "cut short" in capsys.readouterr().err


@both_storages
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    with Bag(record_numbers(tmp_path / "bag", 400, storage, padding=100_000)) as bag:
        messages = bag.messages()
        next(messages)
        tracemalloc.start()
        count = sum(1 for _ in messages)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert count == 399
    assert peak < 8e6


def test_messages_left_in_a_write_ahead_log_are_read(tmp_path, capsys):
    file = record_numbers(tmp_path / "bag", 2, "sqlite3")
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT id + 2, 1, timestamp * 2, data FROM messages")
        recorder.commit()
        killed = shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert numbers_in(killed) == [0, 1, 0, 1]
    assert {file: file.read_bytes() for file in killed.iterdir()} == before


@pytest.mark.parametrize("compressed", [False, True])
def test_nothing_is_written_beside_a_bag(tmp_path, compressed):
    file = record_numbers(tmp_path / "bag", 5, "sqlite3")
    with closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
    if compressed:
        file.write_bytes(zstd().compress(file.read_bytes()))
    file.parent.chmod(0o555)
    changed = file.parent.stat().st_mtime_ns
    assert numbers_in(file.parent) == list(range(5))
    assert file.parent.stat().st_mtime_ns == changed
    file.parent.chmod(0o755)


@both_storages
@pytest.mark.parametrize("second_topic", ["/a", "/b"])
def test_a_clock_that_was_set_back_is_told_from_topics_stored_in_turn(
    tmp_path, storage, second_topic, capsys
):
    with BagWriter(tmp_path / "bag", storage) as writer:
        for topic in ("/a", second_topic):
            for time in range(50):
                writer.write(topic, STRING, time, writer.message(STRING, data=str(time)))
    assert numbers_in(tmp_path / "bag") == sorted([*range(50)] * 2)
    assert ("time goes back" in capsys.readouterr().err) == (second_topic == "/a")


def test_damage_in_the_middle_is_refused_by_name(tmp_path):
    file = record_numbers(tmp_path / "bag", 3000, padding=1000)
    content = bytearray(file.read_bytes())
    content[1_500_000:1_510_000] = bytes(10_000)
    file.write_bytes(content)
    with pytest.raises(InputError, match=r"bag\.mcap: the chunk at byte \d+ is damaged"):
        numbers_in(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"hello", "not an MCAP"), (b"SQLite format 3\0" + bytes(99), "database")],
)
def test_what_is_no_bag_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "x.db3").write_bytes(content)
    with pytest.raises(InputError, match=rf"x\.db3: .*{cause}"):
        Bag(tmp_path / "x.db3")


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return record_numbers(folder / "mcap", 20), record_ros1(folder / "old.bag", 20)


@given(which=st.sampled_from([0, 1]), place=st.floats(0, 1), noise=st.binary(max_size=8))
def test_damage_anywhere_gives_messages_or_a_refusal(small_files, which, place, noise):
    content = small_files[which].read_bytes()
    at = int(place * len(content))
    damaged = small_files[1].with_name("damaged.bag")
    damaged.write_bytes(content[:at] + noise + (content[at + len(noise) :] if noise else b""))
    with suppress(InputError):
        times = [each.time for each in read_bag(damaged)]
        assert len(times) <= 20


def test_a_folder_of_recordings_is_not_taken_for_one(tmp_path):
    (folder := tmp_path / "all").mkdir()
    for name, start in (("monday", 0), ("tuesday", 1000)):
        shutil.copy(record_numbers(tmp_path / name, 5, start=start), folder)
    with pytest.raises(InputError, match=r"monday\.mcap and tuesday\.mcap lie apart"):
        Bag(folder)
    shutil.copy(folder / "monday.mcap", tmp_path)
    with pytest.raises(InputError, match=r"folder of bags.*/monday .*/tuesday .*/monday\.mcap"):
        Bag(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE messages SET timestamp = NULL WHERE id = 2",
        "UPDATE messages SET timestamp = 'x' WHERE id = 2",
        "UPDATE messages SET data = NULL WHERE id = 2",
        "UPDATE topics SET type = NULL",
    ],
)
def test_a_database_with_nonsense_in_a_cell_is_refused(tmp_path, damage):
    file = record_numbers(tmp_path / "bag", 3, "sqlite3")
    with closing(sqlite3.connect(file)) as database:
        for table in ("messages", "topics"):  # A copy has no constraints.
            database.executescript(
                f"CREATE TABLE copy AS SELECT * FROM {table}; DROP TABLE {table};"
                f" ALTER TABLE copy RENAME TO {table};"
            )
        database.executescript(damage)
    with pytest.raises(InputError, match=r"bag\.db3: it is damaged"):
        numbers_in(file)
