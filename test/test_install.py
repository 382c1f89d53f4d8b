"""The package as users get it: built by colcon, or installed from a wheel with no ROS."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from bag_support import record_lamp
from checkout_support import copy_checkout
from packaging.requirements import Requirement

PACKAGE = "anticip_ros"


def run(*command, folder, **variables):
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shared_files(source):
    files = [source / "package.xml", *source.glob("launch/*.py"), *source.glob("config/*")]
    return {f"share/{PACKAGE}/{file.relative_to(source)}" for file in files}


def link_requirements(requirements, site):
    """Put what `requirements` ask for into `site`, from the packages that are installed here."""
    for requirement in map(Requirement, requirements or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        distribution = metadata.distribution(requirement.name)
        if not distribution.files:
            pytest.skip(f"{requirement.name} was installed with no list of its files")
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
        link_requirements(distribution.requires, site)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = copy_checkout(tmp_path_factory.mktemp("wheel") / "source")
    options = "--no-deps", "--no-index", "--no-build-isolation"
    run(sys.executable, "-m", "pip", "wheel", *options, "--wheel-dir", "..", ".", folder=source)
    return next(source.parent.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package(wheel, tmp_path):
    source = copy_checkout(tmp_path / "source")
    names = {name.split(".data/data/")[-1] for name in zipfile.ZipFile(wheel).namelist()}
    files = {str(f.relative_to(source)) for f in (source / PACKAGE).rglob("*") if f.is_file()}
    assert (files | shared_files(source)) - names == set()


def test_the_wheel_learns_and_reports_with_only_what_it_declares(wheel, tmp_path):
    site = tmp_path / "site"
    options = "--no-deps", "--no-index", "--no-compile", "--target", site
    run(sys.executable, "-m", "pip", "install", *options, wheel, folder=tmp_path)
    (installed,) = metadata.distributions(path=[str(site)])
    link_requirements(installed.requires, site)

    def python(*words):
        return run(sys.executable, "-S", *words, folder=tmp_path, PYTHONPATH=str(site))

    finding = (
        "from importlib.util import find_spec as f; print(f('rclpy'), f('anticip_ros').origin)"
    )
    assert python("-c", finding).split() == ["None", str(site / PACKAGE / "__init__.py")]
    anticip = site / "bin/anticip"
    python(anticip, "learn", record_lamp(tmp_path / "bag"), "-o", "robot.model")
    links = json.loads(python(anticip, "show", "robot.model", "--json"))["links"]
    assert ("button/true", "lamp/true") in {(link["cause"], link["effect"]) for link in links}
    python(anticip, "report", "robot.model", "bag", "-o", "report.html")
    assert "lamp/true" in (tmp_path / "report.html").read_text()


@pytest.mark.skipif(not shutil.which("colcon"), reason="colcon is not installed")
def test_plain_colcon_builds_it(tmp_path):
    source = copy_checkout(tmp_path / "src" / PACKAGE)
    run("colcon", "build", folder=tmp_path)
    prefix = tmp_path / "install" / PACKAGE
    expected = {f"share/ament_index/resource_index/packages/{PACKAGE}", f"lib/{PACKAGE}/nodes"}
    assert [name for name in expected | shared_files(source) if not (prefix / name).exists()] == []
    script = f"source install/local_setup.bash && {prefix}/lib/{PACKAGE}/anticip learn --help"
    assert "usage: anticip learn" in run("bash", "-c", script, folder=tmp_path)
