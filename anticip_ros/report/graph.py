"""Lays links out as a graph that reads from left to right, in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

from anticip_ros.core.results import Link
from anticip_ros.report.text import printable, seconds, shortened

LONGEST_LABEL = 45
CHARACTER_WIDTH, PADDING, NODE_HEIGHT = 7.3, 20, 28
ROW, GAP, MARGIN = 44, 150, 14
LABEL_WIDTH, LABEL_HEIGHT = 46, 14

Point = tuple[float, float]


class Node(NamedTuple):
    name: str
    label: str
    left: float
    middle: float
    width: float


class Edge(NamedTuple):
    link: Link
    number: int
    """The link's place among those given."""
    path: str
    forward: bool
    label: str
    label_at: Point | None
    """`None` where there is no room."""


class Graph(NamedTuple):
    width: float
    height: float
    nodes: list[Node]
    edges: list[Edge]


def lay_out(links: Sequence[Link]) -> Graph:
    """Each event stands one column to the right of its nearest cause."""
    groups = _groups(links)
    labels = {
        name: shortened(printable(name), LONGEST_LABEL)
        for columns in groups
        for column in columns
        for name in column
    }
    widths = [0.0] * max(map(len, groups), default=0)
    for columns in groups:
        for depth, column in enumerate(columns):
            longest = max(len(labels[name]) for name in column)
            widths[depth] = max(widths[depth], longest * CHARACTER_WIDTH + PADDING)
    nodes: dict[str, Node] = {}
    top = float(MARGIN)
    for columns in groups:
        rows = max(map(len, columns))
        for depth, column in enumerate(columns):
            left = MARGIN + sum(widths[:depth]) + GAP * depth
            for row, name in enumerate(column):
                middle = top + ROW * rows * (row + 0.5) / len(column)
                nodes[name] = Node(name, labels[name], left, middle, widths[depth])
        top += ROW * rows + MARGIN
    edges: list[Edge] = []
    for number, link in enumerate(links):
        cause, effect = nodes[link.cause], nodes[link.effect]
        curve = _curve(cause, effect)
        path = "M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}".format(*sum(curve, ()))
        place = _free_place(curve, list(nodes.values()), edges)
        label = f"{seconds(link.delay)} s"
        edges.append(Edge(link, number, path, cause.left <= effect.left, label, place))
    return Graph(MARGIN + sum(widths) + GAP * (len(widths) - 0.2), top, list(nodes.values()), edges)


def _groups(links: Sequence[Link]) -> list[list[list[str]]]:
    """The columns of each set of events that links connect."""
    remaining, groups = list(links), []
    while remaining:
        names = {remaining[0].cause}
        while touching := {
            name
            for link in remaining
            if (link.cause in names) != (link.effect in names)
            for name in (link.cause, link.effect)
        }:
            names |= touching
        groups.append(_columns([link for link in remaining if link.cause in names]))
        remaining = [link for link in remaining if link.cause not in names]
    return groups


def _columns(links: list[Link]) -> list[list[str]]:
    effects: dict[str, list[str]] = {
        name: [] for link in links for name in (link.cause, link.effect)
    }
    for link in links:
        effects[link.cause].append(link.effect)

    def reached_from(front: list[str]) -> dict[str, int]:
        reached: dict[str, int] = {}
        for depth in range(len(effects)):
            reached |= dict.fromkeys(front, depth)
            front = list(dict.fromkeys(name for cause in front for name in effects[cause]))
            front = [name for name in front if name not in reached and name not in depths]
        return reached

    depths: dict[str, int] = {}
    caused = {link.effect for link in links}
    depths |= reached_from([name for name in effects if name not in caused])
    while unplaced := [name for name in effects if name not in depths]:
        # A cycle starts at the event that reaches the most others in the fewest steps.
        choices = (reached_from([name]) for name in unplaced)
        depths |= max(choices, key=lambda reached: (len(reached), -sum(reached.values())))
    columns: list[list[str]] = [[] for _ in range(max(depths.values()) + 1)]
    for name, depth in depths.items():
        columns[depth].append(name)
    for _ in range(2):
        for column in (*reversed(columns), *columns):
            _move_beside_neighbours(column, columns, links)
    return columns


def _move_beside_neighbours(column: list[str], columns: list[list[str]], links: list[Link]) -> None:
    """The barycentre rule, which removes most crossings."""
    rows = {name: row - len(each) / 2 for each in columns for row, name in enumerate(each)}
    pairs = [(link.cause, link.effect) for link in links]
    pairs += [(effect, cause) for cause, effect in pairs]
    beside = {name: [rows[other] for one, other in pairs if one == name] for name in column}
    column.sort(key=lambda name: sum(beside[name]) / len(beside[name]))


def _curve(cause: Node, effect: Node) -> tuple[Point, Point, Point, Point]:
    start, end = cause.middle, effect.middle
    right = cause.left + cause.width
    if cause.left < effect.left:
        return (
            (right, start),
            (right + GAP / 2, start),
            (effect.left - GAP / 2, end),
            (effect.left, end),
        )
    if cause.left == effect.left:
        bulge = right + min(GAP * 0.9, 40 + abs(end - start) / 3)
        return (right, start + 7), (bulge, start + 7), (bulge, end - 7), (right, end - 7)
    target, drop = effect.left + effect.width, NODE_HEIGHT / 3
    return (
        (cause.left, start + drop),
        (cause.left - GAP / 2, start + 3 * drop),
        (target + GAP / 2, end + 3 * drop),
        (target, end + drop),
    )


def _free_place(curve: Sequence[Point], nodes: list[Node], edges: list[Edge]) -> Point | None:
    """A point on the curve where a label covers no other, and no node."""
    boxes = [(node.left + node.width / 2, node.middle, node.width, NODE_HEIGHT) for node in nodes]
    boxes += [(*edge.label_at, LABEL_WIDTH, LABEL_HEIGHT) for edge in edges if edge.label_at]
    for t in (0.5, 0.65, 0.35, 0.75, 0.25):
        weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
        x, y = (sum(w * at[axis] for w, at in zip(weights, curve, strict=True)) for axis in (0, 1))
        if all(
            abs(x - across) > (LABEL_WIDTH + width) / 2
            or abs(y - down) > (LABEL_HEIGHT + height) / 2
            for across, down, width, height in boxes
        ):
            return x, y
    return None
