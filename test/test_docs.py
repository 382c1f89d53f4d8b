"""The examples in the manual and in docstrings run, and its links and its layout hold."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from bag_support import record_lamp

from anticip_ros.cli.main import main
from anticip_ros.storage.config import KEYS, parse_config
from anticip_ros.storage.settings import parse_settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
YAML_BLOCK = re.compile(r"^```yaml\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "anticip_ros").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_hold(module):
    if ".nodes." in module:
        pytest.importorskip("rclpy")
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON_BLOCK.search(text_of(page))], ids=lambda p: p.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in PYTHON_BLOCK.findall(text_of(page)):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_first_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("healthy_bag", "todays_bag")):
        record_lamp(tmp_path / name, seed)
    block = re.search(r"^```sh\n(anticip .*?)^```", text_of(ROOT / page), re.MULTILINE | re.DOTALL)
    for line in block[1].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


def test_config_examples_are_accepted():
    blocks = (block for page in PAGES for block in YAML_BLOCK.findall(text_of(page)))
    configs = [parse_settings(block) for block in blocks]
    configs = [each for each in configs if each.is_mapping and each.mapping().keys() & KEYS]
    assert configs
    for config in configs:
        parse_config(config)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_a_folder_imports_only_from_those_above_it():
    order = re.findall(r"^\| `(\w+)/` \|", text_of(ROOT / "docs/contributing.md"), re.MULTILINE)[1:]
    package = ROOT / "anticip_ros"
    assert set(order) == {file.parent.name for file in package.glob("*/__init__.py")}
    upward = set()
    for place, folder in enumerate(order):
        for file in (package / folder).rglob("*.py"):
            imports = re.findall(r"^ *(?:from|import) anticip_ros\.(\w+)(\S*)", text_of(file), re.M)
            upward |= {(folder, top + rest) for top, rest in imports if top in order[place + 1 :]}
    assert upward == {("core", "storage.model_file"), ("episodes", "storage.model_file")}
