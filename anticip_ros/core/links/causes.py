"""What is believed about one cause of one effect."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from anticip_ros.codec import stored
from anticip_ros.core.links.delays import Delays
from anticip_ros.core.links.reliability import Reliability
from anticip_ros.core.sequences import Sequence

SETTLED_SUPPORT, SETTLED_DRIFT, SETTLED_SKEW = 100, 0.1, 0.25
NEGLIGIBLE = 0.06
"""A context is no link if it changes the chance by less than this share of the cause's best."""


@stored("context")
@dataclass(slots=True, eq=False)
class Context:
    """Occurrences of a cause that work equally often: all of them, or those in some sequence."""

    name: str
    """The cause itself, or the `sequence` that extends `parent` by one event."""
    parent: str | None = None
    sequence: Sequence | None = None
    fitted: float = 0.5
    """How often it worked over the kept history."""
    share: float = 0.0
    """How many of the parent's occurrences become part of this sequence."""
    evidence: float = 0.0
    established: bool = False
    lead: float = 0.0
    """The typical time from the cause to the end of the sequence."""
    longest_lead: float = 0.0
    reliability: Reliability = field(default_factory=Reliability)

    @property
    def comes_after(self) -> bool:
        """Whether the added event follows the parent, instead of preceding it."""
        return self.sequence is not None and self.sequence.second != self.parent

    @property
    def added_event(self) -> str:
        if self.sequence is None:
            return self.name
        return self.sequence.second if self.comes_after else self.sequence.first


@stored("cause", but="compared_at")
@dataclass(slots=True, eq=False)
class Cause:
    """Each occurrence brings at most one effect, after a delay that its contexts have in common."""

    name: str
    row: int
    delays: Delays
    contexts: list[Context]
    """The plain cause first. An occurrence counts for the last one that it is part of."""
    inclusion: float = 0.0
    """The probability that it is a cause at all, which weights forecasts. 1 once established."""
    compared_at: int = 0
    """How many trials it had when it was last compared with other candidates."""
    skew: float = 0.0
    """How far the latest delays have lain to one side of the fitted ones, from -0.5 to 0.5."""
    is_rhythm: bool = False
    """Whether it only marks the timing of the effect's own source, and so is no link."""
    is_habit: bool = False
    """Whether that timing is the driver's or the route's, which is not spoken of as expected."""
    must_last: bool = False
    """Whether it acts only while its state holds."""
    withheld: list[float] = field(default_factory=list)
    """The moments of its latest trials that a fault spoiled."""

    @property
    def plain(self) -> Context:
        return self.contexts[0]

    def context(self, name: str | None) -> Context | None:
        return next((context for context in self.contexts if context.name == name), None)

    def waits_for(self, event: str) -> bool:
        """Whether it works best when this event follows it."""
        best = max(self.contexts, key=lambda each: each.fitted)
        lineage = best, self.context(best.parent) or best
        return any(each.comes_after and each.added_event == event for each in lineage)

    def blended_chance(self, context: Context, undecided: list[tuple[Context, float]]) -> float:
        """The chance in `context`, allowing for each sequence that it joins with some chance."""
        own = context.reliability.chance
        total = max(1.0, sum(share for _, share in undecided))
        return (
            own
            + sum(share * (other.reliability.chance - own) for other, share in undecided) / total
        )

    def is_settled(self, can_wait: bool) -> bool:
        """Whether a new fit would change little. One that can wait needs far more delays."""
        hits = sum(each.reliability.chance * each.reliability.trials for each in self.contexts)
        enough = min(SETTLED_SUPPORT, hits / 1.5) if can_wait else SETTLED_SUPPORT
        is_known = self.delays.support >= enough and abs(self.skew) < SETTLED_SKEW
        return is_known and all(
            each.established and abs(each.fitted - each.reliability.chance) < SETTLED_DRIFT
            for each in self.contexts
        )

    def overall_chance(self) -> float:
        """How often it works, whatever comes with it."""
        children = [(each, each.share) for each in self.contexts if each.parent == self.name]
        return self.blended_chance(self.plain, children)

    def listed(self) -> Iterator[tuple[Context, float, bool]]:
        """The contexts that are links, each with its probability and whether it prevents."""
        if not self.plain.established:
            return
        best = max(context.reliability.chance for context in self.contexts)
        for context in self.contexts:
            own, parent = context.reliability.chance, self.context(context.parent)
            children = [each for each in self.contexts if each.parent == context.name]
            doubtful = [(each, each.share) for each in children if not each.established]
            chance = self.blended_chance(context, doubtful)
            change = chance - (parent.reliability.chance if parent else 0.0)
            if not context.established or abs(change) < NEGLIGIBLE * best:
                continue
            if parent and change < 0:
                yield context, -change / parent.reliability.chance, True
            elif doubtful or not context.reliability.has_stopped:
                # An exception is a link of its own, and does not count against this one.
                counted = [c for c in children if not c.established or c.reliability.chance > own]
                yield context, self.blended_chance(context, [(c, c.share) for c in counted]), False
