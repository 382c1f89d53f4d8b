"""The config file: the method and its settings, perception, and acting."""

import dataclasses
import types
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any, get_args, get_origin, get_type_hints

from anticip_ros.core.anticipator import METHODS, Anticipator
from anticip_ros.core.setup import Setup
from anticip_ros.errors import not_found
from anticip_ros.perception.config import PerceptionConfig, Rule
from anticip_ros.perception.detectors import IMPLIED_BY_KEY
from anticip_ros.perception.sources import can_give, observed_parts
from anticip_ros.storage.acting_config import ACTING_KEYS, ActingConfig, parse_acting
from anticip_ros.storage.settings import Setting, parse_settings, read_settings

KEYS = ("method", "settings", "events", "perception", *ACTING_KEYS)
MAX_RULES = 1000
MAX_REORDER = 10.0


@dataclass(frozen=True)
class Config:
    method: str
    settings: dict[str, Any]
    perception: PerceptionConfig
    acting: ActingConfig

    def new_model(self) -> Anticipator:
        model = Anticipator(self.method, **self.settings)
        model.setup = Setup(self.perception.to_json(), dict(self.acting.taught))
        return model


def load_config(path: str | PathLike[str] | None) -> Config:
    """The config in a file. With no file, every default."""
    return parse_config(read_settings(path) if path else parse_settings(""))


def parse_config(document: Setting) -> Config:
    top = document.mapping(KEYS)
    method = top["method"].choice(METHODS, "method") if "method" in top else "default"
    settings = _method_settings(method, top["settings"]) if "settings" in top else {}
    acting = parse_acting({key: top[key] for key in ACTING_KEYS if key in top})
    perception = _perception(top)
    if perception.rules and not perception.automatic:
        for key in sorted(top.keys() & {"reflexes", "rewards"}):
            _check_sources(top[key], perception.rules, acting)
    return Config(method, settings, perception, acting)


def _check_sources(section: Setting, rules: tuple[Rule, ...], acting: ActingConfig) -> None:
    """A reflex or a reward for an event that never comes would silently do nothing."""
    for name, setting in section.mapping().items():
        for event in filter(acting.is_perceived, observed_parts(name)):
            if not any(can_give(rule, event) for rule in rules):
                listed = (each for rule in rules for each in rule.new_detector().events)
                known = {*listed, *acting.actions, *acting.injected}
                remedy = "If another program sends it, list it under `injected`."
                raise setting.error(f"{not_found('event', event, known)}. {remedy}")


def _method_settings(method: str, section: Setting) -> dict[str, Any]:
    hints = _keys_of(Anticipator(method).method.settings_type)
    settings = {key: _typed(value, hints[key]) for key, value in section.mapping(hints).items()}
    with section.blamed():
        Anticipator(method, **settings)
    return settings


def _perception(top: dict[str, Setting]) -> PerceptionConfig:
    entries = top["events"].mapping() if "events" in top else {}
    if len(entries) > MAX_RULES:
        raise top["events"].error(f"there are over {MAX_RULES} entries. Keep those that matter.")
    rules = tuple(_rule(name, entry) for name, entry in entries.items())
    keys = (
        top["perception"].mapping(("automatic", "ignore", "reorder")) if "perception" in top else {}
    )
    return PerceptionConfig(
        rules,
        automatic=keys["automatic"].flag() if "automatic" in keys else not rules,
        ignore=_typed(keys["ignore"], tuple[str, ...]) if "ignore" in keys else (),
        reorder=keys["reorder"].number(0, MAX_REORDER)
        if "reorder" in keys
        else PerceptionConfig.reorder,
    )


def _rule(name: str, entry: Setting) -> Rule:
    given = entry.mapping()
    own = _keys_of(Rule)
    del own["options"]
    chosen = {key: given[key].text() for key in ("signal", "detector") if key in given}
    outline = Rule(name, "", options=dict.fromkeys(given), **chosen)  # type: ignore[arg-type]
    with given.get("signal", entry).blamed():
        options = _keys_of(outline.signal_type) if outline.signal_type else {}
    with given.get("detector", entry).blamed():
        options |= _keys_of(outline.detector_type)
    for key in given.keys() & IMPLIED_BY_KEY.keys() - options.keys():
        raise given[key].error("an entry has one detector. Give this one an entry of its own.")
    entry.mapping([*own, *options, *IMPLIED_BY_KEY], required=["topic"])
    rule = Rule(
        name,
        options={key: _typed(given[key], options[key]) for key in given if key not in own},
        **{key: _typed(given[key], own[key]) for key in given if key in own},
    )
    with entry.blamed():
        rule.check()
    return rule


def _keys_of(kind: type[Any]) -> dict[str, Any]:
    """The fields of a dataclass that a config may set, with their types."""
    hints = get_type_hints(kind)
    return {each.name: hints[each.name] for each in dataclasses.fields(kind) if each.name != "name"}


def _typed(value: Setting, hint: Any) -> Any:
    choices = get_args(hint)
    if get_origin(hint) is tuple:
        return tuple(_typed(item, choices[0]) for item in value.items())
    if isinstance(hint, types.UnionType) and choices[1:] == (types.NoneType,):
        return None if value.is_empty else _typed(value, choices[0])
    if hint == str | float:
        return value.text() if isinstance(value.plain(), str | bool) else value.number()
    readers: dict[Any, Callable[[], Any]] = {
        bool: value.flag,
        int: value.integer,
        float: value.number,
        str: value.text,
    }
    return readers.get(hint, value.plain)()
