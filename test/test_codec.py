from array import array
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator, InputError
from anticip_ros.storage.model_file import write_model

keys = st.sampled_from(["$", "a", "same", "items", "__array__"])
plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | keys
values = st.recursive(
    plain | st.sets(keys) | st.lists(keys).map(Counter) | st.just(array("d", [1.5])),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys | st.integers(), inner)
    ),
    max_leaves=10,
)


@given(value=values)
def test_whatever_a_model_holds_comes_back_as_it_was(tmp_path_factory, value):
    model, path = Anticipator(), tmp_path_factory.mktemp("models") / "model"
    model.metadata["value"] = value
    model.save(path)
    loaded = Anticipator.load(path).metadata["value"]
    assert (loaded, type(loaded)) == (value, type(value))


@pytest.mark.parametrize("part", [{"$": "os.system"}, {"$": "same", "as": 9999}, {"$": "trace"}])
def test_a_file_can_build_nothing_but_the_parts_of_a_model(tmp_path, part):
    write_model(tmp_path / "model", "anticipator", Anticipator().state() | {"metadata": part})
    with pytest.raises(InputError, match="damaged"):
        Anticipator.load(tmp_path / "model")
