import json
from html.parser import HTMLParser
from itertools import combinations

import pytest
from bag_support import HOSTILE_NAMES, anticip, chain_model, record_lamp
from hypothesis import given
from hypothesis import strategies as st

from anticip_ros import Anticipator
from anticip_ros.core.results import DelayDistribution, Link
from anticip_ros.report.charts import delay_chart
from anticip_ros.report.graph import NODE_HEIGHT, lay_out


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, attribute):
        return [found[attribute] for _, found in self.tags if attribute in found]


@pytest.fixture
def report(tmp_path, capsys):
    def report(model, *inputs):
        model.save(tmp_path / "robot.model")
        words = "report", tmp_path / "robot.model", *inputs, "-o", tmp_path / "page.html"
        status, _, error = anticip(capsys, *words)
        assert status == 0, error
        return Page(tmp_path / "page.html")

    return report


@pytest.mark.parametrize("method", ["default", "paper"])
def test_every_link_is_shown_with_its_delays(report, method):
    model = chain_model(["light", "click", "food"], method)
    page = report(model)
    assert page.values("class").count("delays") == len(model.links()) >= 2
    assert ("ideal" in page.values("class")) == (method == "default")
    assert {target[1:] for target in page.values("href")} <= set(page.values("id"))


def test_names_stay_text_and_nothing_is_loaded(report, tmp_path):
    (tmp_path / "<i>.csv").write_text(f"time,event\n0,{HOSTILE_NAMES[0]}\n90,{HOSTILE_NAMES[0]}")
    page = report(chain_model(HOSTILE_NAMES), tmp_path / "<i>.csv")
    assert set(page.texts) >= {name for name in HOSTILE_NAMES if name.isprintable()}
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe", "i"}
    assert not page.values("src") + page.values("onload")


def test_an_empty_model_and_an_empty_recording_give_a_page(report, tmp_path):
    (tmp_path / "one.csv").write_text("time,event\n5,a")
    page = report(Anticipator(), record_lamp(tmp_path / "bag", trials=0), tmp_path / "one.csv")
    assert {"There are no links yet", "It has no events"} <= {t.split(".")[0] for t in page.texts}


def test_the_timeline_has_the_alarms_that_check_finds(report, tmp_path, capsys):
    model = tmp_path / "healthy.model"
    anticip(capsys, "learn", record_lamp(tmp_path / "healthy", trials=80), "-o", model)
    faulty = record_lamp(tmp_path / "faulty", seed=1, failing=(10, 20))
    alarms = json.loads(anticip(capsys, "check", model, faulty, "--json")[1])["alarms"]
    page = report(Anticipator.load(model), faulty)
    assert page.values("class").count("kind") == len(alarms) > 0
    assert {f"{alarm['time']:.3f}" for alarm in alarms} <= set(page.texts)


def test_only_a_page_is_overwritten(tmp_path, capsys):
    Anticipator().save(model := tmp_path / "robot.model")
    status, _, error = anticip(capsys, "report", model, "-o", model)
    assert status == 2
    assert "not an HTML page" in error
    assert Anticipator.load(model).links() == []


def link(cause, effect, delay=1.0, earliest=0.5, latest=1.5):
    return Link(cause, effect, delay, 0.9, earliest, latest, 0.5, 0.5, 20.0, 10)


@given(st.sets(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh")), min_size=1))
def test_any_graph_fits_its_picture_with_no_node_on_another(pairs):
    graph = lay_out([link(*pair) for pair in sorted(pairs)])
    assert sorted(node.name for node in graph.nodes) == sorted(set().union(*pairs))
    assert len(graph.edges) == len(pairs)
    assert all(n.left + n.width < graph.width and n.middle < graph.height for n in graph.nodes)
    for one, other in combinations(graph.nodes, 2):
        assert one.left != other.left or abs(one.middle - other.middle) > NODE_HEIGHT


def test_a_distribution_is_drawn_as_a_density():
    distribution = DelayDistribution(edges=(1.0, 2.0, 5.0), masses=(0.5, 0.5))
    chart = delay_chart(link("a", "b", 2.0, 1.0, 5.0), distribution)
    heights = [100 - float(step.split("h")[0]) for step in chart.path.split("V")[1:-1]]
    assert (chart.first, chart.last) == (0.0, 6.0)
    assert (heights[5], heights[20] / heights[50]) == (0, pytest.approx(3, abs=0.1))


def test_a_bags_timeline_starts_with_the_bag(tmp_path, capsys):
    chain_model("ab").save(tmp_path / "m")
    anticip(
        capsys, "report", tmp_path / "m", record_lamp(tmp_path / "bag"), "-o", tmp_path / "page"
    )
    assert "from time 1000.000." in (tmp_path / "page").read_text()
