"""Numbers and times as people and spreadsheets write them.

A column is read as a whole, since one cell often settles what another leaves open.
"""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone

UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60, "h": 1 / 3600, "days": 1 / 86400}
"""How many of each make a second."""
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
EMPTY = {"", "na", "n/a", "#n/a", "null", "none", "-"}

GROUPING = str.maketrans("\N{MINUS SIGN}", "-", " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
WELL_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(\D)\d{3}(\1\d{3})*([.,]\d*)?")
DATE = re.compile(
    r"(?:[a-z]{3,9},? +(?=\d{1,2} [a-z]|[a-z]))??"  # The day of the week.
    r"(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})(?:$|t|,? +|_)"
)
CLOCK = re.compile(
    r"(\d{1,4}):(\d\d)(?::(\d\d))?(?:[.,](\d+))? *(?:([ap])\.?m\.?)?"
    r" *(?:(z|utc|gmt)? *(?:([+-])(\d\d):?(\d\d)?)?)"
)


class CellError(Exception):
    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def numbers(cells: Sequence[str]) -> list[float]:
    """An empty cell is NaN."""
    try:
        return list(map(float, cells))
    except ValueError:
        pass
    decimal = _decimal_mark(cells)
    thousands = ",."[decimal == ","]
    values = []
    for row, cell in enumerate(cells):
        text = cell.replace("\N{MINUS SIGN}", "-")
        if WELL_GROUPED.fullmatch(text):
            text = text.translate(GROUPING).replace(thousands, "")
        try:
            if thousands in text:
                raise ValueError(text)
            values.append(math.nan if text.lower() in EMPTY else float(text.replace(",", ".")))
        except ValueError:
            raise CellError(row, f"{cell!r:.60} is not a number like the others.") from None
    return values


def _decimal_mark(cells: Sequence[str]) -> str:
    open_question = None
    for row, cell in enumerate(cells):
        marks = re.findall("[.,]", cell)
        if len(set(marks)) == 2:
            return str(marks[-1])
        if len(marks) > 1:
            return ",."[marks[0] == ","]
        if marks and not re.fullmatch(r"\D?[1-9]\d{0,2}[.,]\d{3}", cell):
            return str(marks[0])
        if marks == [","] and open_question is None:
            open_question = row
    if open_question is not None:
        cell = cells[open_question]
        raise CellError(
            open_question,
            f"{cell!r} could be {cell.replace(',', '.')} or {cell.replace(',', '')}."
            " Write decimal points and no thousands separators.",
        )
    return "."


def times(cells: Sequence[str], unit: str | None) -> list[float]:
    """Seconds, from numbers of `unit`, times of day, or dates. A date with no zone is in UTC."""
    first = cells[0].lower() if cells else ""
    if DATE.match(first) or CLOCK.fullmatch(first):
        return _moments([" ".join(cell.lower().split()) for cell in cells])
    values = numbers(cells)
    for row, value in enumerate(values):
        if not math.isfinite(value):
            raise CellError(row, f"{cells[row]!r:.60} is not a time. Give one, or remove the row.")
    if unit is None and _are_spreadsheet_dates(values):
        raise CellError(
            0,
            f"{cells[0]!r} could be seconds or a spreadsheet's date."
            " Name the column time_s or time_days.",
        )
    return [value / UNITS[unit or "s"] for value in values]


def _are_spreadsheet_dates(values: list[float]) -> bool:
    """Days since 1900, in this century, that are whole seconds but not round numbers."""

    def is_whole(number: float) -> bool:
        return abs(number - round(number)) < 1e-3

    return all(36526 < day < 73051 and is_whole(day * 86400) for day in values) and (
        sum(not is_whole(day * 1e4) for day in values) > 1
    )


def is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds words, and nothing that starts like a number."""
    filled = {cell.lower() for cell in cells} - EMPTY
    return bool(filled) and not any(re.match(r"\W*(\d|nan$|inf$)", cell) for cell in filled)


def _moments(cells: list[str]) -> list[float]:
    dates = [DATE.match(cell) for cell in cells]
    order = _date_order(dates)
    values: list[float] = []
    first_form = None
    for row, (cell, date) in enumerate(zip(cells, dates, strict=True)):
        clock = CLOCK.fullmatch(cell[date.end() :] or "0:00" if date else cell)
        try:
            if clock is None:
                raise ValueError(cell)
            seconds, zoned = _time_of_day(clock, dated=bool(date))
            value = (_midnight(date, order) if date else 0) + seconds
        except ValueError as error:
            raise CellError(row, f"{cell!r:.60} is not a time like 2024-03-01 14:05:09.") from error
        first_form = first_form or (bool(date), zoned)
        if (bool(date), zoned) != first_form:
            raise CellError(row, f"{cell!r} and the first time differ in having a date or a zone.")
        if not date and clock[3] is None and not clock[4] and not clock[5]:
            raise CellError(row, f"{cell!r} could be hours or minutes. Write it as HH:MM:SS.")
        if not date and values and values[-1] - value > timedelta(hours=20).total_seconds():
            raise CellError(row, f"{cell!r} may be on the next day. Add dates to the times.")
        values.append(value + float(f"0.{clock[4] or 0}"))
    return values


def _time_of_day(clock: re.Match[str], dated: bool) -> tuple[int, bool]:
    """Whole seconds since midnight in UTC, and whether a zone was given."""
    *parts, fraction, half, zone, sign, zone_hours, zone_minutes = clock.groups()
    hours, minutes, seconds = (int(part or 0) for part in parts)
    if minutes > 59 or seconds > 60 or (dated and hours > 24) or (half and hours > 12):
        raise ValueError(clock[0])
    if fraction and parts[2] is None:  # 12:30.5 is minutes and seconds.
        hours, minutes, seconds = 0, hours, minutes
    if half:
        hours = hours % 12 + 12 * (half == "p")
    ahead = int(f"{sign}1") * (int(zone_hours) * 60 + int(zone_minutes or 0)) if sign else 0
    return (hours * 60 + minutes - ahead) * 60 + seconds, bool(zone or sign)


def _date_order(dates: list[re.Match[str] | None]) -> str:
    """Whether dates of three numbers with the year last start with the day or with the month."""
    unsettled = {}
    for row, date in enumerate(dates):
        if date and len(date[1]) < 3 and date[2].isdigit():
            if "-" in date[0] and len(date[3]) < 3:
                raise CellError(row, f"{date.string!r} has no clear year. Write YYYY-MM-DD.")
            if int(date[1]) > 12 or "." in date[0]:
                return "dmy"
            if int(date[2]) > 12:
                return "mdy"
            if int(date[1]) != int(date[2]):
                unsettled[row] = date[0].rstrip(", t_")
    for row, text in unsettled.items():
        raise CellError(row, f"{text!r} could start with the day or the month. Write YYYY-MM-DD.")
    return "dmy"


def _midnight(date: re.Match[str], order: str) -> float:
    first, second, third = date.groups()
    if first.isalpha():
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif second.isalpha():
        order = "dmy"
    year, month, day = ((first, second, third)[order.index(part)] for part in "ymd")
    century = (2000 if int(year) < 69 else 1900) if len(year) <= 2 else 0
    number = int(month) if month.isdigit() else MONTHS.split().index(month[:3]) + 1
    return datetime(century + int(year), number, int(day), tzinfo=timezone.utc).timestamp()
