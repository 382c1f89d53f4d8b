"""Which of a model's links to hold a robot to."""

from collections import defaultdict

from anticip_ros.core.anticipator import Anticipator
from anticip_ros.core.events import is_derived, missed_event
from anticip_ros.core.results import Link
from anticip_ros.core.states import States, is_command, is_echo, is_motion
from anticip_ros.watchdog.norms import Promise

Pair = tuple[str, str]
"""A cause and an effect."""


class Promises:
    """A snapshot of what the watchdog needs of a model."""

    def __init__(self, model: Anticipator) -> None:
        perception, states = model.setup.perception, States()
        states.define(model.counts, perception.get("states", ()))
        self.groups = states.groups
        self.silences = set(perception.get("silences", ()))
        self.counts = dict(model.counts)
        self.sequences = model.method.sequences.state()
        self.echoes = {
            (command, motion): Promise(command, motion)
            for command in filter(is_command, self.counts)
            for motion in self.counts
            if is_echo(command, motion)
        }
        """Each command and the motion of its name, though the model may link them indirectly."""
        self.linked: dict[Pair, Promise] = {}
        self.averted_by: dict[str, list[tuple[str, float]]] = defaultdict(list)
        """The effects that an event averts, and for how long."""
        self._links: dict[str, list[Link]] = defaultdict(list)
        links = model.links()
        for link in links:
            self._links[link.cause].append(link)
        for link in links:
            if averted := missed_event(link.effect):
                if not is_motion(averted):  # There, the states say more.
                    self.averted_by[link.cause].append((averted, link.latest))
            elif link.effect in self.counts and not self._is_habit(link, model.method.actions):
                delays = model.delay_distribution(link.cause, link.effect)
                self.linked[link.cause, link.effect] = Promise.of(link, delays)

    def _is_habit(self, link: Link, actions: set[str]) -> bool:
        """How long a state lasts, and what someone chooses to do next and when, promise nothing."""
        follows_motion = is_motion(link.cause) or is_derived(link.cause)
        if link.effect in actions or (follows_motion and is_command(link.effect)):
            return True
        if link.cause in self.groups.get(link.effect, (link.effect,)):
            return True
        if is_command(link.cause) and is_motion(link.effect):
            return not is_echo(link.cause, link.effect)  # Any other motion is only on the way.
        return self._is_wait_for_next_round(link)

    def _is_wait_for_next_round(self, link: Link) -> bool:
        """Whether it is the slowest link of a cycle."""
        reached = [link.effect]
        for name in reached:
            quicker = {each.effect for each in self._links[name] if each.delay < link.delay}
            reached.extend(quicker.difference(reached))
        return link.cause in reached
