import struct

import numpy as np
import pytest
from bag_support import BOOL, humble_bag
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from anticip_ros.errors import InputError
from anticip_ros.storage.bags import BagWriter, read_bag
from anticip_ros.storage.bags.cdr import CODES, compile_decoder

CDR = b"\0\1\0\0"
BUMP = "acme_msgs/msg/Bump"


@pytest.mark.parametrize("distro", ["ROS2_HUMBLE", "ROS2_JAZZY"])
def test_a_changed_type_is_decoded_as_its_distro_did(tmp_path, distro):
    header = struct.pack("<iII4s", 1, 2, 4, b"ir0\0")
    fields = struct.pack("<B3x4f", 1, 0.5, 0.1, 4.0, 1.5)
    variance = struct.pack("<f", 0.25) if distro == "ROS2_JAZZY" else b""
    data = CDR + header + fields + variance
    (read,) = read_bag(humble_bag(tmp_path / "bag", ("/ir", "sensor_msgs/msg/Range", data)))
    assert read.message.range == 1.5
    assert hasattr(read.message, "variance") == bool(variance)


@pytest.mark.parametrize("distro", ["ROS2_FOXY", "ROS2_HUMBLE"])
def test_markers_of_old_distros_are_decoded(tmp_path, distro):
    name, store = "visualization_msgs/msg/Marker", get_typestore(Stores[distro])
    with BagWriter(tmp_path / "unused") as writer:
        marker = writer.message(name, text="here", id=7)
    data = store.serialize_cdr(marker, name)
    (read,) = read_bag(humble_bag(tmp_path / "bag", ("/marker", name, data)))
    assert (read.message.text, read.message.id) == ("here", 7)
    assert hasattr(read.message, "texture") == (distro == "ROS2_HUMBLE")


def test_an_unknown_type_matters_only_when_it_is_wanted(tmp_path, monkeypatch):
    bump = CDR + struct.pack("<b7x3d", 1, 0.5, 0, 0)
    bag = humble_bag(tmp_path / "bag", ("/bump", BUMP, bump), ("/door", BOOL, CDR + b"\1"))
    assert [each.topic for each in read_bag(bag, lambda topic, _: topic == "/door")] == ["/door"]
    with pytest.raises(InputError, match=f"{BUMP}.* /bump.*--msg"):
        list(read_bag(bag))
    definition = tmp_path / "install/share/acme_msgs/msg/Bump.msg"
    definition.parent.mkdir(parents=True)
    definition.write_text("int8 side  # 1 is left\ngeometry_msgs/Point at\n")
    loose = tmp_path / "Bump.msg"
    loose.write_text(definition.read_text())
    for path in (definition, tmp_path / "install", loose):
        assert next(read_bag(bag, msg_paths=[path])).message.at.x == 0.5
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert next(read_bag(bag)).message.side == 1


@pytest.mark.parametrize("definition", ["int8 class\nint8 class_", "wstring text"])
def test_a_definition_that_cannot_be_used_is_named(tmp_path, definition):
    (tmp_path / "Bump.msg").write_text(definition)
    bag = humble_bag(tmp_path / "bag", ("/bump", BUMP, CDR + bytes(2)))
    with pytest.raises(InputError, match=f"no usable definition of {BUMP}"):
        list(read_bag(bag, msg_paths=[tmp_path]))


def test_messages_that_do_not_decode_are_counted(tmp_path, capsys):
    good, bad = ("/door", BOOL, CDR + b"\1"), ("/door", BOOL, CDR + bytes(40))
    assert len(list(read_bag(humble_bag(tmp_path / "some", bad, good, bad, good, good)))) == 3
    assert "skipped 2 of 5 messages on /door" in capsys.readouterr().err
    with pytest.raises(InputError, match="none of the 2 messages on /door"):
        list(read_bag(humble_bag(tmp_path / "all", bad, bad)))


def test_big_endian_messages_are_decoded(tmp_path):
    big, little = bytes(4) + struct.pack(">d", 1.5), CDR + struct.pack("<d", 2.5)
    messages = [("/x", "std_msgs/msg/Float64", data) for data in (little, big, little)]
    values = [each.message.data for each in read_bag(humble_bag(tmp_path / "bag", *messages))]
    assert values == [2.5, 1.5, 2.5]


def test_a_byte_is_unsigned_as_it_is_live(tmp_path):
    bag = humble_bag(tmp_path / "bag", ("/bits", "std_msgs/msg/Byte", CDR + b"\xc8"))
    assert next(read_bag(bag)).message.data == 200


def fields_of(kinds):
    shapes = st.sampled_from(["", "[]", "[2]"])
    return st.lists(st.tuples(st.sampled_from(kinds), shapes), min_size=1, max_size=6)


@given(fields_of([*CODES, "string"]), fields_of([*CODES, *["string", "Inner"] * 4]), st.randoms())
def test_any_layout_decodes_to_what_was_encoded(inner, outer, generator):
    store, layouts = get_typestore(Stores.EMPTY), {"Inner": inner, "Outer": outer}
    for name, fields in layouts.items():
        lines = (f"{kind}{shape} f{number}" for number, (kind, shape) in enumerate(fields))
        store.register(get_types_from_msg("\n".join(lines), f"test/msg/{name}"))

    def value(kind, shape=""):
        if shape:
            values = [value(kind) for _ in range(2 if shape == "[2]" else generator.randrange(4))]
            return np.array(values, f"<{CODES[kind]}") if kind in CODES else values
        if kind in layouts:
            return store.types[f"test/msg/{kind}"](*(value(*field) for field in layouts[kind]))
        if kind == "string":
            return "é" * generator.randrange(2) + "x" * generator.randrange(8)
        return np.array(generator.randrange(100), CODES[kind]).item()

    message = value("Outer")
    data = bytes(store.serialize_cdr(message, "test/msg/Outer"))
    decode = compile_decoder(store, "test/msg/Outer")
    assert repr(decode(data)) == repr(decode(data + bytes(3))) == repr(message)
    for wrong in (data[:-1], data + bytes(4)):
        with pytest.raises((ValueError, IndexError, struct.error)):
            decode(wrong)
