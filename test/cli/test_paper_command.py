import json

import pytest
from matplotlib.image import imread

from anticip_ros import Anticipator
from anticip_ros.cli.main import main
from anticip_ros.experiments.runs import feed
from anticip_ros.experiments.skinner import skinner_box


def test_it_draws_the_four_figures_and_prints_their_numbers(tmp_path, capsys):
    assert main(["paper", "--runs", "1", "--jobs", "2", "-o", str(tmp_path / "new")]) == 0
    for number in ("4a", "4b", "5a", "5b"):
        assert imread(tmp_path / "new" / f"figure-{number}.png").std() > 0
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if "| kappa" in line]
    assert len(rows) == 3
    assert float(rows[0][2]) > 0.6 > 0.2 > float(rows[0][-2])


@pytest.mark.parametrize(
    ("experiments", "row"),
    [("criteria", "| Omissions of noise"), ("undone", "| default | six events")],
)
def test_it_compares_both_methods(experiments, row, capsys):
    assert main(["paper", experiments, "--runs", "1", "--jobs", "1"]) == 0
    assert row in capsys.readouterr().out


@pytest.mark.parametrize("option", [["--seed", "-1"], ["--runs", "1000000"], ["-o", __file__]])
def test_a_bad_option_is_refused_before_any_run(option, capsys):
    assert main(["paper", *option]) == 2
    assert capsys.readouterr().err.startswith("anticip paper: ")


def test_a_config_chooses_the_method_for_learn(tmp_path, capsys):
    events = skinner_box(3000, seed=0)
    log, config, saved = (tmp_path / name for name in ("box.csv", "paper.yaml", "box.model"))
    log.write_text("time,event\n" + "".join(f"{time},{name}\n" for name, time in events))
    config.write_text("method: paper\nsettings: {saliency: false, omissions: false, seed: 7}\n")
    assert main(["learn", str(log), "--config", str(config), "-o", str(saved)]) == 0

    direct = Anticipator(method="paper", saliency=False, omissions=False, seed=7)
    feed(direct, events)
    assert Anticipator.load(saved).links() == direct.links()
    capsys.readouterr()
    assert main(["show", str(saved), "--json"]) == 0
    links = json.loads(capsys.readouterr().out)["links"]
    assert ("L1", "Food", 14) in [
        (each["cause"], each["effect"], round(each["delay"])) for each in links
    ]
