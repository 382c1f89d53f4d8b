import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from bag_support import HOSTILE_NAMES, anticip, chain_model

from anticip_ros import Anticipator


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("show") / "robot.model"
    chain_model(HOSTILE_NAMES).save(path)
    return path


def test_json_has_every_link_with_its_names_unchanged(path, capsys):
    links = json.loads(anticip(capsys, "show", path, "--json")[1])["links"]
    assert [(link["cause"], link["effect"], link["delay"]) for link in links] == [
        (link.cause, link.effect, link.delay) for link in Anticipator.load(path).links()
    ]
    assert {link["cause"] for link in links} >= set(HOSTILE_NAMES[:-1])


def test_the_table_has_a_line_for_each_link_and_no_control_character(path, capsys):
    lines = anticip(capsys, "show", path)[1].splitlines()
    assert len(lines) == 1 + len(Anticipator.load(path).links())
    assert all(line.isprintable() for line in lines)
    assert any(r"\x1b[31m[bold]" in line for line in lines)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_names_as_they_are(path, capsys):
    graph = anticip(capsys, "show", path, "--dot")[1]
    picture = subprocess.run(["dot", "-Tsvg"], input=graph.encode(), capture_output=True).stdout
    texts = {text.text for text in ElementTree.fromstring(picture).findall(".//{*}text")}
    assert texts >= {name for name in HOSTILE_NAMES if name.isprintable()}


def test_a_model_with_no_links_says_so(tmp_path, capsys):
    Anticipator().save(tmp_path / "new.model")
    status, _, note = anticip(capsys, "show", tmp_path / "new.model")
    assert (status, note) == (0, "No links yet in 0 events. Learn from more.\n")


def test_a_damaged_model_is_refused_by_name(path, tmp_path, capsys):
    (tmp_path / "cut.model").write_bytes(path.read_bytes()[:200])
    status, output, error = anticip(capsys, "show", tmp_path / "cut.model")
    assert (status, output) == (2, "")
    assert "cut.model: it is damaged" in error
