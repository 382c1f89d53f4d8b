"""Links as text: a table for the terminal, and Graphviz."""

from collections.abc import Sequence

from anticip_ros.core.events import is_derived
from anticip_ros.core.results import Link

HEADINGS = (
    "cause",
    "effect",
    "delay",
    "window",
    "probability",
    "tau",
    "kappa",
    "evidence",
    "trials",
)
NAME_COLUMNS = 2


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shortened(text: str, length: int) -> str:
    """Both ends of a name, which tell more than its middle.

    >>> shortened("joint_states/left_wheel/moving", 21)
    'joint_stat…eel/moving'
    """
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"


def seconds(value: float) -> str:
    """Three significant digits, and never an exponent.

    >>> [seconds(value) for value in (0.0123, 5.0, 61.27, 1234.5)]
    ['0.012', '5.00', '61.3', '1234']
    """
    return f"{value:.{sum(abs(value) < limit for limit in (100, 10, 1))}f}"


def link_cells(link: Link) -> tuple[str, ...]:
    """A link's figures in the order of `HEADINGS`."""
    return (
        printable(link.cause),
        printable(link.effect),
        f"{seconds(link.delay)} s",
        f"{seconds(link.earliest)} to {seconds(link.latest)} s",
        f"{link.probability:.2f}",
        f"{link.tau:.2f}",
        f"{link.kappa:.2f}",
        f"{link.evidence:.0f} bits",
        str(link.trials),
    )


def links_table(links: Sequence[Link]) -> str:
    """One line for each link, never wrapped or cut, so that it can be searched."""
    rows = [HEADINGS, *map(link_cells, links)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < NAME_COLUMNS else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )


def links_dot(links: Sequence[Link]) -> str:
    names = dict.fromkeys(name for link in links for name in (link.cause, link.effect))
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    lines = ["digraph links {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    for name, node in ids.items():
        label = printable(name).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        style = ', style="rounded,dashed"' if is_derived(name) else ""
        lines.append(f'  {node} [label="{label}"{style}];')
    lines += (
        f'  {ids[link.cause]} -> {ids[link.effect]} [label="{seconds(link.delay)} s,'
        f' {link.probability:.0%}", penwidth={0.5 + 2 * link.probability:.1f}];'
        for link in links
    )
    return "\n".join([*lines, "}"])
