import os
import sys
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL

import pytest

from anticip_ros.errors import InputError
from anticip_ros.sim.installation import check_installation

MARK = "ANTICIP_TEST_FOLDER"


class Demo:
    """Starts one run, and finds all that it has started by a mark in their environment."""

    def __init__(self, folder):
        self.output = folder / "a run"
        self._folder = folder

    def run(self, *command, **variables):
        from ros_support import CHECKOUT, Program

        path = os.pathsep.join([str(CHECKOUT), *filter(None, [os.environ.get("PYTHONPATH")])])
        environment = {**os.environ, **variables, "PYTHONPATH": path, MARK: str(self._folder)}
        return Program([sys.executable, *command], environment, self._folder / "output.txt")

    def start(self, *words, **variables):
        return self.run("-m", "anticip_ros", "demo", "-o", self.output, *words, **variables)

    def processes(self):
        """The command line and the environment of each, by process id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                variables = os.fsdecode((folder / "environ").read_bytes()).split("\0")
                if f"{MARK}={self._folder}" in variables:
                    found[int(folder.name)] = ((folder / "cmdline").read_text(), variables)
        return found

    def pid(self, word):
        [pid] = (pid for pid, (command, _) in self.processes().items() if word in command)
        return pid


@pytest.fixture
def demo(tmp_path):
    try:
        check_installation()
    except InputError as error:
        pytest.skip(str(error))
    demo = Demo(tmp_path)
    yield demo
    for pid in demo.processes():
        with suppress(ProcessLookupError):
            os.kill(pid, SIGKILL)
