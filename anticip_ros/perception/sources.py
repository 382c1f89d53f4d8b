"""Where an event can come from, as far as is known before any message."""

import re

from anticip_ros.core.events import is_derived
from anticip_ros.perception.config import Rule
from anticip_ros.perception.detectors.changes import Change, Number


def observed_parts(event: str) -> list[str]:
    """The events that a derived one is made of, or else the event itself.

    >>> observed_parts("missed(seq(lamp,press))"), observed_parts("a,b")
    (['lamp', 'press'], ['a,b'])
    """
    if not is_derived(event):
        return [event]
    return [part for part in re.split(r"missed\(|seq\(|[,)]", event) if part]


def can_give(rule: Rule, event: str) -> bool:
    """
    >>> mode = Rule("mode", "mode", options={"change": "value"})
    >>> can_give(mode, "mode/docking"), can_give(Rule("bump", "bumper"), "bump/left")
    (True, False)
    """
    detector = rule.new_detector()
    if event in detector.events:
        return True
    # These name events after the values that they meet, and so may a detector of another package.
    kind = rule.detector_type
    is_open = kind in (Change, Number) or not kind.__module__.startswith("anticip_ros.")
    return is_open and event.startswith(f"{rule.name}/")
