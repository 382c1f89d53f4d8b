import math
from contextlib import suppress
from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros.errors import InputError
from anticip_ros.perception.paths import compile_path

MESSAGE = Fields(
    bumper=np.uint8(0b110),
    pose=Fields(x=1.5, y=math.nan),
    level=b"\x02",
    ranges=np.array([3.0, 0.25], np.float32),
    none=[],
    detections=[Fields(type=0, side="left"), Fields(type=1, side="front left", at=[7])],
)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("pose.x", 1.5),
        ("pose.y", None),
        ("pose.y > 1", None),
        ("pose.x>=-1e-3", True),
        ("level", 2),
        ("ranges[1]", 0.25),
        ("ranges[-2]", 3.0),
        ("ranges[2]", None),
        ("ranges[_ < 0.5]", True),
        ("bumper & 0x2", 2),
        ("bumper & 0b001", 0),
        ("bumper & 6 == 6", True),
        ("detections[type == 1]", True),
        ("detections[type == 2]", False),
        ("detections[side == left].type", 0),
        ("detections[side == 'front left'].at[0]", 7),
        ("detections[type == 2].side", None),
        ("detections[*]", True),
        ("none[*]", False),
        ("none[type == 1]", False),
    ],
)
def test_a_path_gives_a_plain_value(path, value):
    found = compile_path(path)(MESSAGE)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    "path",
    [
        "",
        "pose.",
        "ranges[",
        "ranges[1",
        "pose.x =",
        "pose.x = 1",
        "__class__",
        "pose.__dict__",
        "print(1)",
        "pose.x + 1",
        "bumper & x",
        "a" * 400,
    ],
)
def test_what_is_no_path_is_refused_before_any_message(path):
    with pytest.raises(InputError, match="path"):
        compile_path(path)


@pytest.mark.parametrize(
    ("path", "remedy"),
    [
        ("pose.z", "Choose from: x, y"),
        ("pose", "Add one of: x, y"),
        ("ranges", "Add an index"),
        ("pose.x[0]", "does not fit a float"),
        ("pose.x == near", "compares"),
        ("ranges.sort", "ends at"),
    ],
)
def test_a_path_that_does_not_fit_says_what_would(path, remedy):
    with pytest.raises(InputError, match=remedy):
        compile_path(path)(MESSAGE)


TOKENS = "x type side . . [ [ ] ] * _ & == < 0 -1 0x2 1e9 ' true"
PIECES = [*vars(MESSAGE), *TOKENS.split(), " "]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_plain_value_or_a_message(path):
    with suppress(InputError):
        assert isinstance(compile_path(path)(MESSAGE), int | float | str | None)
