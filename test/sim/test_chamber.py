import pytest

from anticip_ros.sim.arena import Pose
from anticip_ros.sim.chamber import LEVER, ChamberReferee
from anticip_ros.sim.scenarios import CHAMBER, SCENARIOS
from anticip_ros.sim.topics import CONFIGS
from anticip_ros.storage.config import load_config

TICK = 0.2


def play(scenario, habits, x=0.0, trials=20):
    """A robot on a line, which answers the orders and signals in `habits` with actions."""
    actions = load_config(CONFIGS / f"{scenario}.yaml").acting.actions
    referee = SCENARIOS[scenario].referee(CHAMBER, 0)
    speeds, happened, time = [], [], 0.0
    while len(referee.trials) < trials:
        time += TICK
        x = max(LEVER[0], x + TICK * (speeds.pop(0) if speeds else 0))
        reaction = referee.watch(time, Pose(x, 0, 0), {"lever"} if x == LEVER[0] else set())
        x = 0.0 if "robot_home" in reaction.orders else x
        news = [*reaction.orders, *reaction.signals, *([] if speeds else ["idle"])]
        happened += news
        for action in (habits[each] for each in news if each in habits):
            for step in actions[action].steps:
                speeds += [step.command.linear] * round(step.duration / TICK)
    return [trial.outcome for trial in referee.trials], happened


@pytest.mark.parametrize(
    ("scenario", "habits", "outcome"),
    [
        ("feeder", {"lamp_on": "visit_feeder"}, "ate"),
        ("feeder", {"food_on": "visit_feeder"}, "missed the food"),
        ("feeder", {}, "missed the food"),
        ("two_step", {"lamp_on": "push_lever", "click": "visit_feeder"}, "ate"),
        ("two_step", {"lamp_on": "push_lever", "food_on": "visit_feeder"}, "missed the food"),
        ("two_step", {"lamp_on": "push_lever"}, "missed the food"),
        ("two_step", {"lamp_on": "visit_feeder"}, "left the lever alone"),
    ],
)
def test_only_anticipation_is_fed(scenario, habits, outcome):
    outcomes, happened = play(scenario, habits)
    assert set(outcomes) == {outcome}
    assert happened.count("eaten") == outcomes.count("ate")


def test_living_at_the_feeder_costs_more_than_the_food_and_is_no_success():
    outcomes, happened = play("feeder", {}, x=1.2)
    rewards = load_config(CONFIGS / "feeder.yaml").acting.rewards
    assert set(outcomes) == {"ate, but set off before the lamp"}
    assert sum(rewards.get(name, 0) for name in happened) < 0


def test_visiting_all_the_time_mostly_fails():
    outcomes, _ = play("feeder", {"idle": "visit_feeder"}, trials=100)
    assert outcomes.count("ate") < 25


def test_the_lever_clicks_once_for_each_lamp():
    _, happened = play("two_step", {"idle": "push_lever"})
    assert happened.count("click") == happened.count("lamp_on")


def test_a_robot_that_rests_off_its_mark_is_put_back_once():
    _, happened = play("feeder", {}, x=0.1, trials=1)
    assert happened.count("robot_home") == 1


def test_the_seed_sets_when_the_lamp_lights():
    def first_lamp(seed):
        referee = ChamberReferee(CHAMBER, seed, lever=False)
        return next(t for t in range(300) if referee.watch(t * TICK, Pose(0, 0, 0), ()).orders)

    assert first_lamp(1) == first_lamp(1) != first_lamp(2)
