import pytest

pytest.importorskip("rclpy")

from bag_support import record_lamp

from anticip_ros import Anticipator


def test_the_nodes_learn_by_the_method_of_their_config(ros, tmp_path):
    config, saved = tmp_path / "paper.yaml", tmp_path / "replayed"
    config.write_text("method: paper\nsettings: {step: 0.1, saliency: false}\n")
    bag = record_lamp(tmp_path / "bag", trials=20)
    replay = ("-m", "anticip_ros.nodes.replay")
    assert ros.start(python=replay, bag=bag, model=saved, config=config).wait() == 0
    model = Anticipator.load(saved)
    assert model.method_name == "paper"
    assert ("button/true", "lamp/true") in [(link.cause, link.effect) for link in model.links()]
