import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros.core.events import Event, is_derived
from anticip_ros.errors import InputError
from anticip_ros.storage import tables
from anticip_ros.storage.event_log import Episode, read_event_log, write_event_log

EVENTS = [Event("door open", 0.5), Event("café", 1234.25), Event("door open", 2000.0)]
MARCH_14 = 1710374400


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log.csv"

    def read(text):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_event_log(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time,event\n0.5,door open\n1234.25,café\n2000,door open",
        "\ufeffTime;EVENT\r\n0,5;door open\r\n1.234,25;café\r\n2000;door open\r\n",
        "event\ttime\rcafé\t1 234,25\rdoor open\t2000\rdoor open\t0,5\r",
        'sep=,\n"time","event"\n"0.5","door open"\n"1,234.25","café"\n"2,000","door open"\n',
        "Time and event, run 4\n\ntime, event, note\n0.5, door open, x\n,,\n1234.25, café\n"
        "# a pause\n2e3, door open ,,\n",
        "# time (ms) | Event name\n500 | door open\n1234250 | café\n2000000 | door open\n",
        "t,event\nms,-\n500,door open\n1234250,café\n2000000,door open\n",
        'time event\n0.5   "door open"\n1234.25 café\n2000 "door open"\n',
        ",time,event\n0,0.5,door open\n,time,event\n1,1234.25,café\n2,2000,door open\n",
        "time,event\n00:00:00.5,door open\n00:20:34.25,café\n00:33:20,door open\n",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(read, text):
    (episode,) = read(text)
    assert (episode.events, episode.end) == (EVENTS, 2000)


@pytest.mark.parametrize(
    "time",
    [
        "2024-03-14T15:00:01.5Z",
        "2024-03-14 16:00:01,500+01:00",
        "2024/03/14 15:00:01.500000000",
        "14.03.2024 15:00:01,5",
        "14/03/24 15:00:01.5",
        "3/14/2024 3:00:01.5 PM",
        "Thu, 14 Mar 2024 10:00:01.5 -0500",
        "March 14, 2024 15:00:01.5",
    ],
)
def test_a_date_is_a_time(read, time):
    assert read(f"time;event\n{time};a")[0].events == [Event("a", MARCH_14 + 15 * 3600 + 1.5)]


def test_a_date_column_goes_with_the_time_and_other_rows_settle_its_order(read):
    (episode,) = read("Date,Time,Event\n03/12/2024,23:59:59,a\n03/14/2024,00:00:01,b")
    assert episode.events == [Event("a", MARCH_14 - 86401), Event("b", MARCH_14 + 1)]


@pytest.mark.parametrize(("column", "delay"), [("time_days", 2), ("time_s", 2 / 86400)])
def test_a_unit_settles_a_spreadsheets_dates(read, column, delay):
    first, second = read(f"{column},event\n45365.6250115741,a\n45365.6250347222,b")[0].events
    assert second.time - first.time == pytest.approx(delay, rel=1e-4)


def test_episodes_are_kept_apart_and_ties_keep_their_order(read):
    episodes = read("episode,time,event\ny,5,b\nx,1,c\ny,5,a\ny,2,c")
    assert [(each.name, [event.name for event in each.events]) for each in episodes] == [
        ("y", ["c", "b", "a"]),
        ("x", ["c"]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "header row.*empty"),
        ("when,what\n1,a", "'time' and 'event'.*when,what"),
        ("time,event,time\n1,a,2", "two columns named 'time'"),
        ("time,event\n1,a\nsoon,b", "line 3.*'soon'"),
        ("time,event\n1,a\nnan,b", "line 3.*'nan' is not a time"),
        ("time,event\n1,a\n,b", "line 3.*not a time"),
        ("time,event\n1,a\n2,", "line 3.*needs a name"),
        ("time,event\n1,missed(a)", "line 2.*derives itself"),
        ("time,event\n1,5,a", "line 2: 3 cells"),
        ('time,event\n1,"a\n2,b\n', "line 2.*quotes"),
        ("time;event\n1,234;a", "line 2.*1.234 or 1234"),
        ("time;event\n1,5;a\n2.5;b", "line 3.*'2.5'"),
        ("time,event\n01/02/2024 10:00,a", "line 2.*day or the month"),
        ("time,event\n24-03-14 10:00,a", "line 2.*no clear year"),
        ("time,event\n2024-03-14 10:00Z,a\n2024-03-14 11:00,b", "line 3.*zone"),
        ("time,event\n23:59:59,a\n00:00:01,b", "line 3.*next day"),
        ("time,event\n45365.6250115741,a\n45365.6250347222,b", "line 2.*time_s or time_days"),
        ("time,event\n10:30,a", "line 2.*hours or minutes"),
        ("time,event\n1710374400000,a", "line 2.*time_ms"),
        ("episode,time,event\nx,1,a\n,2,b", "line 3.*no episode"),
        ("time,event\n1,café".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(read, text, message):
    with pytest.raises(InputError, match=f"log.csv.*{message}"):
        read(text)


def test_a_log_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        read("time,event\n" + "1,a\n" * 30)


AWKWARD = st.text("=+-@'\"#,;| \t\r\nas1", min_size=1, max_size=6)
NAMES = (AWKWARD | st.text(min_size=1, max_size=20)).filter(
    lambda name: not is_derived(name) and "\0" not in name
)
EVENT_LISTS = st.lists(st.builds(Event, NAMES, st.floats(-1e10, 1e10)), min_size=1, max_size=8)


@given(st.lists(st.tuples(NAMES, EVENT_LISTS), min_size=1, max_size=3))
def test_a_written_log_reads_back_exactly_and_holds_no_formula(read, drawn):
    episodes = [Episode(name, sorted(events, key=lambda e: e.time), 0) for name, events in drawn]
    write_event_log(episodes, output := io.StringIO(newline=""))
    assert [each.events for each in read(output.getvalue())] == [each.events for each in episodes]
    output.seek(0)
    for row in csv.DictReader(output):
        for cell in (row["event"], row.get("episode", "")):
            assert not cell.lstrip().startswith(("=", "+", "-", "@"))


@given(st.text('0123456789,;.:/-"\n aTZ', max_size=60))
def test_any_text_gives_ordered_events_or_a_refusal(read, text):
    with suppress(InputError):
        for episode in read(f"time,event\n{text}"):
            times = [event.time for event in episode.events]
            assert times == sorted(times)
            assert all(abs(time) <= 1e10 for time in times)
