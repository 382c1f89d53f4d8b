from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros.errors import InputError
from anticip_ros.perception.config import PerceptionConfig
from anticip_ros.storage.config import load_config, parse_config
from anticip_ros.storage.settings import parse_settings

NEAR = "events:\n  near:\n    topic: scan\n    signal: range\n    below: 0.5\n"


def parsed(text):
    return parse_config(parse_settings(text, "robot.yaml"))


def test_no_config_and_an_empty_one_are_automatic():
    assert load_config(None) == parsed("# Nothing yet.\n") == parsed("events:\nperception:\n")
    assert load_config(None).perception == PerceptionConfig()
    assert not parsed(NEAR).perception.automatic


def test_a_new_model_has_the_method_the_settings_and_the_perception():
    config = parsed(f"method: paper\nsettings: {{step: 5e-1, saliency: no}}\n{NEAR}")
    model = config.new_model()
    assert (model.method.settings.step, model.method.settings.saliency) == (0.5, False)
    assert PerceptionConfig.from_json(model.setup.perception) == config.perception


def test_yaml_words_mean_what_the_user_meant():
    text = (
        "events:\n  on: {topic: no, above: 1e-3, ends: off}\n  x: {topic: a, bands: [no, 010, yes]}"
    )
    first, second = parsed(text).perception.rules
    assert (first.name, first.topic, first.options) == ("on", "no", {"above": 0.001, "ends": "off"})
    assert second.options == {"bands": ("no", 10, "yes")}


def test_anchors_share_keys():
    text = "events:\n  a: &near {topic: t, below: 1}\n  b: {<<: *near, below: 2}"
    assert [rule.options["below"] for rule in parsed(text).perception.rules] == [1, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes(f"# 30°\n{NEAR}".replace("\n", "\r\n").encode(encoding))
    assert load_config(tmp_path / "a.yaml") == parsed(NEAR)


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("event: {}", 1, "Did you mean 'events'"),
        ("method: papr", 1, "Did you mean 'paper'"),
        ("method: paper\nsettings:\n  stpe: 1", 3, "Did you mean 'step'"),
        ("method: paper\nsettings: {step: -1}", 2, "step"),
        (f"{NEAR}    below: 0.6", 6, "already on line 5"),
        (f"{NEAR}    histeresis: 0.1", 6, "Did you mean 'hysteresis'"),
        (f"{NEAR}    dwell: 0,2", 6, "decimal point"),
        (f"{NEAR}    dwell: .nan", 6, "a number"),
        (f"{NEAR}    jump: 3", 6, "one detector"),
        (f"{NEAR}\tdwell: 1", 6, "spaces"),
        (f"{NEAR}    above: 1", 2, "one of `above` and `below`"),
        (f"{NEAR}    field: x", 2, "not both"),
        (f"{NEAR}    ends: missed(x)", 2, "cannot name an event"),
        (NEAR.replace("range", "rang"), 4, "Did you mean 'range'"),
        (NEAR.replace("below", "bellow"), 5, "Did you mean 'below'"),
        (NEAR.replace("    below: 0.5\n", ""), 2, "`below`"),
        ("events:\n  a: {field: x}", 2, "'topic' is missing"),
        ("events:\n  a: {topic: t, field: 'x['}", 2, "field path"),
        ("events:\n  a: {topic: t, bands: [1, 2, 3]}", 2, "names with edges"),
        (NEAR.replace("near:", "near:\xa0"), 3, "no-break spaces"),
        ("events:\n- a", 1, "found a list"),
        ("perception: {reorder: 99}", 1, "at most 10"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, remedy):
    with pytest.raises(InputError, match=f"^robot.yaml, line {line}[,:].*{remedy}"):
        parsed(text)


@pytest.mark.parametrize(
    "text",
    [
        "a: &a [*a]",
        "[" * 600,
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        b"\x89MCAP\xff\x00",
    ],
    ids=["circular", "deep", "exploding", "binary"],
)
def test_what_is_no_config_is_refused_quickly(text):
    with pytest.raises(InputError, match=r"robot\.yaml"):
        parsed(text)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * 1_000_001, "over 1000000 bytes"),
        ("events:\n" + "".join(f" e{n}: {{topic: t}}\n" for n in range(1001)), "over 1000 entries"),
    ],
    ids=["bytes", "entries"],
)
def test_a_config_over_a_limit_is_refused(tmp_path, text, limit):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=limit):
        load_config(tmp_path / "a.yaml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml"):
        load_config(tmp_path / "absent.yaml")


VOCABULARY = (
    "topic field signal detector above below bands hysteresis dwell denoise ends sector every edge"
    " jump change release_after range color command rising data on null"
)
WORDS = st.sampled_from(VOCABULARY.split())
SCALARS = WORDS | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ENTRIES = st.dictionaries(WORDS, SCALARS | st.lists(SCALARS, max_size=3), max_size=3)


@given(ENTRIES)
def test_any_entry_is_refused_or_survives_saving(entry):
    with suppress(InputError):
        config = parsed(yaml.safe_dump({"events": {"it": {"topic": "t"} | entry}})).perception
        assert PerceptionConfig.from_json(config.to_json()) == config


@given(
    st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:.17E}", "'{}'"])
)
def test_a_number_reads_back_however_it_is_spelled(number, spelling):
    config = parsed(NEAR.replace("0.5", spelling.format(number)))
    assert config.perception.rules[0].options["below"] == number
