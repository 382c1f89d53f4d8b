"""CSV tables as people save them: any usual separator, a title, empty rows, comments."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from anticip_ros.errors import InputError, not_found
from anticip_ros.storage import cells

MAX_TABLE_BYTES = 2**28
MAX_MISSING_CELLS = 2**25
ROWS_BEFORE_HEADER = 100
BRACKETS = " []()"
SEPARATORS = ",;\t| "

TIME = ("time", "timestamp", "datetime", "date time", "stamp", "t", "seconds", "date")
"""The names of a time column. One may be followed by its unit, as in `time_ms` or `Time (s)`."""
EPISODE = ("episode", "episode id", "episode name")

UNIT_NAMES = {
    **{unit: unit for unit in cells.UNITS},
    **dict.fromkeys(("sec", "secs", "seconds", "utc"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("usec", "\N{GREEK SMALL LETTER MU}s", "microseconds"), "us"),
    **dict.fromkeys(("nsec", "nanoseconds"), "ns"),
    "minutes": "min",
    "hours": "h",
}


@dataclass(frozen=True)
class Table:
    path: str
    columns: list[str]
    cells: list[list[str]]
    """A list for each column."""
    lines: list[int]
    """The line of the file on which each row ends."""

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, whatever its case and its unit."""
        return _find(self.columns, names)

    def raw(self, column: str) -> list[str]:
        if self.columns.count(column) > 1:
            raise InputError(f"{self.path} has two columns named {column!r}. Rename one.")
        if column not in self.columns:
            raise not_found("column", column, self.columns, where=self.path)
        return self.cells[self.columns.index(column)]

    def texts(self, column: str) -> list[str]:
        return [cell.strip() for cell in self.raw(column)]

    def numbers(self, column: str) -> list[float]:
        """NaN where a cell is empty."""
        return self._read(column, cells.numbers, self.texts(column))

    def times(self, column: str) -> list[float]:
        """Seconds; since 1970 if the column holds dates or stands beside a `date` column."""
        texts, date = self.texts(column), self.find("date")
        if date and date != column and texts and cells.CLOCK.fullmatch(texts[0].lower()):
            texts = [f"{day} {time}" for day, time in zip(self.texts(date), texts, strict=True)]
        unit = _name_and_unit(column)[1]
        return self._read(column, lambda texts: cells.times(texts, unit), texts)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _read(
        self, column: str, parse: Callable[[list[str]], list[float]], texts: list[str]
    ) -> list[float]:
        try:
            return parse(texts)
        except cells.CellError as error:
            raise self.error(error.row, f"in the column {column!r}, {error}") from None


def read_table(path: str | Path, required: Sequence[Sequence[str]] = (TIME,)) -> Table:
    """The table under the first row that has a column with one of each `required` set of names."""
    text = _read_text(path)
    separator, header_line, header = _find_header(text, required, path)
    header = _without_empty_end(header)
    width, padding = len(header), 0
    table = Table(str(path), [name.strip() for name in header], [[] for _ in header], [])
    for line, row in _rows(text, separator, path, strict=True):
        if line <= header_line or not "".join(row).strip():
            continue
        if row[0].startswith(("#", "```")) and not (len(row) == width and any(row[1:])):
            continue
        if len(row) != width:
            row = _without_empty_end(row)
            if len(row) > width:
                raise InputError(
                    f"{path}, line {line}: {len(row)} cells under a header of {width}."
                    f" Put quotes around a value that has {separator!r} in it."
                )
            padding += width - len(row)
            if padding > MAX_MISSING_CELLS:
                raise InputError(f"{path} has far more columns than its rows fill. Drop some.")
            row += [""] * (width - len(row))
        if not table.lines and _are_units(row):
            for index, unit in enumerate(row):
                if unit.strip(BRACKETS) in UNIT_NAMES and _find([header[index]], TIME):
                    table.columns[index] += f" {unit.strip()}"
        elif row != header:  # Files that were joined end to end repeat it.
            table.lines.append(line)
            for column, cell in zip(table.cells, row, strict=True):
                column.append(cell)
    return table


def _read_text(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
        if len(content) > MAX_TABLE_BYTES:
            raise InputError(f"{path} is over the limit of 256 MiB for a table. Split it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is neither a bag nor UTF-8 text. Save a table as 'CSV UTF-8'."
        ) from error


def _rows(
    text: str, separator: str, path: str | Path, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 0
    try:
        for row in reader:
            yield (line := reader.line_num), row
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line + 1}: {error}. Check its quotes.") from error


def _find_header(
    text: str, required: Sequence[Sequence[str]], path: str | Path
) -> tuple[str, int, list[str]]:
    opening = text[: 2**20]
    for separators in (SEPARATORS[:-1], SEPARATORS[-1]):  # Any title has spaces in it.
        candidates = [
            (separator, line, row)
            for separator in separators
            for line, row in islice(_rows(opening, separator, path, False), ROWS_BEFORE_HEADER)
            if all(_find(row, names) for names in required)
        ]
        if candidates:
            return max(candidates, key=lambda each: (sum(map(bool, each[2])), -each[1]))
    needs = " and ".join(repr(names[0]) for names in required)
    first = opening.strip().partition("\n")[0].strip()
    found = f"It starts with {first[:80]!r}." if first else "It is empty."
    raise InputError(f"{path} needs a header row with the columns {needs}. {found}")


def _find(columns: Sequence[str], names: Sequence[str]) -> str | None:
    for name in names:
        if found := [column for column in columns if _name_and_unit(column)[0] == name]:
            return found[0]
    return None


def _name_and_unit(column: str) -> tuple[str, str | None]:
    words = re.findall(r"[^\W_]+", column[:100].casefold())
    unit = UNIT_NAMES[words.pop()] if len(words) > 1 and words[-1] in UNIT_NAMES else None
    return " ".join(words), unit


def _are_units(row: list[str]) -> bool:
    """Data loggers put a row of units under the header."""
    is_unit = (cell.strip(BRACKETS) in UNIT_NAMES for cell in row)
    return any(is_unit) and not re.search(r"\d", "".join(row))


def _without_empty_end(row: list[str]) -> list[str]:
    filled = max((index for index, cell in enumerate(row) if cell.strip()), default=-1)
    return row[: filled + 1]
