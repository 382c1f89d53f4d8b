import numpy as np
import pytest

from anticip_ros import Agent, Anticipator, InputError
from benchmarks.agent import curiosity
from benchmarks.agent.chambers import ACTIONS, COST, GOALS, REWARDS, Task, run_chamber
from benchmarks.learner.quality import learned
from benchmarks.learner.worlds import merged

LATER = 100_000.0
COSTS = dict.fromkeys(ACTIONS, -COST)


def trained(task, trials=50, rewards=REWARDS, **options):
    agent = Agent(ACTIONS, rewards, seed=0, **options)
    run_chamber(agent, task, trials, seed=0)
    agent.new_episode()
    agent.explore = False
    return agent


def answer(agent, cue="cue"):
    agent.new_episode()
    agent.observe(cue, LATER)
    return agent.decide(LATER + 0.1)


@pytest.mark.parametrize("goal", GOALS.values(), ids=GOALS)
def test_earns_most_of_the_best_reward(goal):
    runs = [run_chamber(Agent(ACTIONS, REWARDS, s), goal.task, goal.last, s) for s in (3, 4)]
    assert np.mean([run.share(goal.first, goal.last) for run in runs]) >= 0.8


def test_the_last_of_several_needed_actions_is_the_cause():
    """Here the first rewards fit the action before it just as well, and no plan can use that."""
    goal = GOALS["three steps"]
    run = run_chamber(Agent(ACTIONS, REWARDS, 119), goal.task, 60, 119)
    assert run.share(40, 60) > 0.8


def test_a_lucky_try_long_after_the_cue_is_followed_up():
    """Other events lie between the cue and the try, and each of them may be why it paid."""
    task = Task(window=(10, 12))
    runs = [run_chamber(Agent(ACTIONS, REWARDS, seed), task, 50, seed) for seed in range(6)]
    assert sum(run.share(35, 50) > 0.8 for run in runs) >= 5


def test_a_reward_that_comes_by_chance_is_not_hunted_for_ever():
    random, agent, acted = np.random.default_rng(0), Agent(ACTIONS, REWARDS), []
    for time in np.arange(0, 2000, 0.5):
        for name, rate in ("hum", 0.05), ("flash", 0.1), ("food", 0.02):
            if random.random() < rate / 2:
                agent.observe(name, time)
        acted.append(agent.decide(time) is not None)
    assert sum(acted[-1000:]) < sum(acted[:1000]) / 5


def test_gives_its_reason_and_answers_each_cue_once():
    agent = trained(Task(avoidance=True))
    decision = answer(agent)
    assert decision.value == pytest.approx(0.9, abs=0.1)
    assert decision.reason.startswith(f"{decision.action}: shock expected in 3.9 s (0.")
    assert ") after cue, 0.0" in decision.reason
    assert agent.decide(LATER + 0.2) is None


def test_a_proposal_counts_only_once_it_is_carried_out():
    agent = trained(Task())
    agent.observe("cue", LATER)
    proposal = agent.propose(LATER + 0.1)
    assert agent.propose(LATER + 0.2, without=[proposal.action]) is None
    assert agent.propose(LATER + 0.2).action == proposal.action
    assert agent.model.probability("food", within=3) < 0.2
    agent.observe(proposal.action, LATER + 0.3)
    assert agent.model.probability("food", within=3) > 0.9


def test_uses_what_it_learned_without_reward_as_soon_as_the_reward_changes():
    agent = trained(Task(steps=2), trials=80, rewards=COSTS)
    assert answer(agent) is None
    agent.rewards["food"] = 1.0
    assert answer(agent).reason.endswith("which leads to food")
    agent.rewards["food"] = 0.0
    assert answer(agent) is None


def test_does_not_pay_more_for_a_reward_than_it_is_worth():
    agent = trained(Task())
    agent.rewards[answer(agent).action] = -1.5
    assert answer(agent) is None


def test_explores_less_and_less_where_nothing_pays():
    run = run_chamber(Agent(ACTIONS, REWARDS), Task(window=(-2, -1)), 150, seed=0)
    assert np.mean(run.actions[100:]) < 0.3 < 3 < np.mean(run.actions[:15])


def test_drops_a_superstition():
    """Food follows the cue whatever it does, so its early tries all seem to work."""
    random, agent, acted = np.random.default_rng(0), Agent(ACTIONS, REWARDS), []
    for start in np.cumsum(random.uniform(15, 25, 120)):
        agent.observe("cue", start)
        acted.append(sum(agent.decide(start + lag) is not None for lag in (0.1, 1.1, 2.1)))
        agent.observe("food", start + 3)
    assert np.mean(acted[80:]) < 0.2 < np.mean(acted[:20])


@pytest.mark.parametrize("allowed", [[], ["pull"]])
def test_explores_only_what_it_may(allowed):
    agent = Agent(ACTIONS, REWARDS, explore=allowed or False)
    run_chamber(agent, Task(), 20, seed=0)
    assert set(agent.model.counts) & set(ACTIONS) == set(allowed)


def test_waits_for_a_long_action_to_end():
    agent = Agent(ACTIONS, REWARDS, durations=dict.fromkeys(ACTIONS, 5.0))
    assert agent.decide(0.0)
    assert agent.decide(4.9) is None
    assert agent.decide(5.1)


def test_a_saved_model_of_someone_elses_commands_drives_it(tmp_path):
    random = np.random.default_rng(0)
    cues = np.cumsum(random.uniform(15, 25, 60))
    turned = random.random(60) < 0.5
    times = {"front_near": cues, "turn": cues[turned] + random.uniform(0.2, 0.8, turned.sum())}
    learned(merged(times | {"bump": cues[~turned] + 2})).save(tmp_path / "model")
    model = Anticipator.load(tmp_path / "model")
    agent = Agent(["beep", "turn"], {"bump": -1}, model=model, explore=False)
    assert answer(agent, "front_near").action == "turn"


@pytest.mark.parametrize(
    ("explore", "lag", "acts"), [(True, 0.3, 1), (True, 2, 0), (False, 0.3, 0)]
)
def test_a_window_that_was_just_missed_is_tried_all_the_same(explore, lag, acts):
    random = np.random.default_rng(0)
    cues, turned = np.cumsum(random.uniform(15, 25, 100)), random.random(100) < 0.4
    late = cues[~turned][::2] + random.uniform(0.5, 3, len(cues[~turned][::2]))
    turns = np.r_[cues[turned] + random.uniform(0.01, 0.05, turned.sum()), late]
    model = learned(merged({"cue": cues, "turn": turns, "bump": cues[~turned] + 4}))
    agent = Agent(["turn"], {"bump": -1}, model=model, explore=explore)
    agent.new_episode()
    agent.observe("cue", LATER)
    decision = agent.decide(LATER + model.method.sequences.get("seq(cue,turn)").latest + lag)
    assert bool(decision and "a little later" in decision.reason) == acts


def test_the_same_seed_gives_the_same_run():
    runs = [run_chamber(Agent(ACTIONS, REWARDS, seed), Task(), 15, 0) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_set_of_actions_and_a_numpy_seed_give_the_same_run_in_every_process():
    loose, plain = Agent(set(ACTIONS), REWARDS, np.int64(1)), Agent(sorted(ACTIONS), REWARDS, 1)
    assert run_chamber(loose, Task(), 5, 0) == run_chamber(plain, Task(), 5, 0)


def test_a_bad_question_is_refused_before_time_passes():
    agent = Agent(ACTIONS, REWARDS)
    with pytest.raises(InputError, match="list of names"):
        agent.propose(5.0, without="press")
    with pytest.raises(InputError, match="not within"):
        agent.decide(np.inf)
    agent.rewards["food"] = np.nan
    with pytest.raises(InputError, match="reward of 'food'"):
        agent.decide(5.0)
    agent.rewards["food"] = 1.0
    assert agent.decide(0.0) == Agent(ACTIONS, REWARDS).decide(0.0)


def test_curiosity_finds_the_links_in_half_the_actions_and_is_not_held_by_noise():
    curious = [curiosity.explore(curiosity.curious_agent(seed), seed) for seed in range(2)]
    random = [curiosity.explore(curiosity.RandomAgent(seed), seed) for seed in range(2)]
    assert sum(run.actions_needed for run in curious) <= sum(r.actions_needed for r in random) / 2
    assert all(run.late_noise_rate < 0.2 for run in curious)


def test_empowerment_alone_makes_it_seek_the_event_that_gives_it_control():
    agent = trained(Task(steps=2), trials=80, rewards=COSTS)
    assert agent.empowerment("click") == pytest.approx(1, abs=0.25)
    assert agent.empowerment("hum") == pytest.approx(0, abs=0.01)
    assert agent.empowerment("cue", steps=2) > 0.7
    agent.drives["empowerment"] = 1.0
    assert "click expected" in answer(agent).reason


def test_the_free_energy_policy_tells_situations_apart_only_at_high_beta():
    agent = trained(Task())
    right = answer(agent).action
    keen, careless = agent.policy(beta=200), agent.policy(beta=0.01)
    assert keen["cue"][right] > 0.99 > 0.01 > keen["hum"][right]
    assert careless["cue"][right] == pytest.approx(careless["hum"][right], abs=0.05)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"explore": ["pres"]}, "Did you mean 'press'"),
        ({"durations": {"jump": 1}}, "unknown action 'jump'"),
        ({"drives": {"hunger": 1}}, "empowerment, predictive_information"),
        ({"rewards": {"food": float("nan")}}, "finite"),
        ({"actions": "press"}, "list of names"),
        ({"actions": None}, "list of names"),
        ({"explore": None}, "list of names"),
        ({"rewards": ["food"]}, "dict from names to numbers"),
        ({"rewards": {1: 1.0, "food": 1.0}}, "dict from names to numbers"),
        ({"durations": {"press": -1}}, "from 0 to"),
        ({"seed": 0.5}, "whole number"),
        ({"model": "robot.model"}, "Anticipator.load"),
        ({"actions": ["missed(x)"]}, "derives itself"),
    ],
)
def test_bad_arguments_are_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        Agent(**{"actions": ACTIONS, **options})
