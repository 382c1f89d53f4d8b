"""What `anticip learn` says of the topics that it was given."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.report.text import printable
from anticip_ros.storage.event_log import Episode

MOST_NAMED = 12
WIDTH = 100


def topic_summary(model: Anticipator, episodes: Sequence[Episode]) -> Iterator[str]:
    """A line for the topics that gave events, and one for each reason why others gave none."""
    topics = {name: why for each in episodes for name, why in (each.topics or {}).items()}
    heard = {name for each in episodes for name in each.heard or ()}
    events = Counter(
        model.world.meaning(name).variable.topic for each in episodes for name, _ in each.events
    )
    groups: dict[str, list[str]] = defaultdict(list)
    for topic in sorted(topics, key=lambda name: (-events[name], name)):
        if topics[topic]:
            groups[f"Ignored, {topics[topic]}"].append(topic)
        elif events[topic]:
            groups["Events from"].append(f"{topic} ({events[topic]})")
        else:
            why = "nothing changed enough to be one" if topic in heard else "it has no messages"
            groups[f"No events, as {why}"].append(topic)
    for heading, names in groups.items():
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        line = printable(f"{heading}: {', '.join(names[:MOST_NAMED])}{more}")
        yield textwrap.fill(line, WIDTH, initial_indent="  ", subsequent_indent="    ")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
