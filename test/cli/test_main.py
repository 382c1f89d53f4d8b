import subprocess
import sys
from pathlib import Path

import pytest
from bag_support import anticip, chain_model

from anticip_ros import Anticipator
from anticip_ros.cli.main import COMMANDS, main
from anticip_ros.storage import model_file

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(("words", "status"), [([], 2), (["--help"], 0), (["lern"], 2)])
def test_with_no_command_all_are_listed(words, status, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(words)
    said = "".join(capsys.readouterr())
    assert stopped.value.code == status
    assert all(name in said for name in COMMANDS)


def test_inputs_may_follow_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("time,event\n1,bell\n")
    assert "in 2 episodes" in anticip(capsys, "learn", "log.csv", "-o", "m", "log.csv")[1]
    assert anticip(capsys, "report", "m", "-o", "page.html", "log.csv")[0] == 0
    assert "log.csv" in (tmp_path / "page.html").read_text()


def test_output_to_a_full_disk_is_an_error(tmp_path):
    chain_model("ab").save(tmp_path / "m")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-E", "-m", "anticip_ros", "show", tmp_path / "m"]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    assert (run.returncode, run.stderr) == (2, "anticip show: [Errno 28] No space left on device\n")


@pytest.mark.parametrize(
    "words",
    [
        "show m",
        "check m log.csv",
        "report m -o page.html",
        "learn log.csv -o m",
        "learn log.csv --from m -o other",
    ],
)
@pytest.mark.parametrize("cause", ["damaged", "newer"])
def test_a_model_that_cannot_be_read_is_refused_and_kept(
    tmp_path, monkeypatch, capsys, words, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("time,event\n1,bell\n")
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        Anticipator().save("m")
    content = (tmp_path / "m").read_bytes()[: -40 if cause == "damaged" else None]
    (tmp_path / "m").write_bytes(content)
    status, output, error = anticip(capsys, *words.split())
    assert (status, output) == (2, "")
    assert "the model m: " in error
    assert cause in error
    assert (tmp_path / "m").read_bytes() == content
    assert sorted(file.name for file in tmp_path.iterdir()) == ["log.csv", "m"]
