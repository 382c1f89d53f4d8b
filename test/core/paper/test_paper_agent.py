"""Actions as events, and decisions by expected reward, over the published method's links."""

from anticip_ros import Agent, Anticipator

COSTS = {"press": -0.05, "pull": -0.05}


def shown(trials, rewards):
    """An agent that has watched these trials, each a list of events, and does not explore."""
    model = Anticipator(method="paper", saliency=False)
    agent = Agent(list(COSTS), COSTS | rewards, model=model, explore=False)
    for trial in trials:
        agent.new_episode()
        for event in trial:
            agent.observe(*event)
        agent.advance(100)
    agent.new_episode()
    return agent


def test_it_takes_the_action_that_brings_a_reward_until_that_is_devalued():
    agent = shown([[("press", 0), ("food", 5)], [("pull", 0), ("hum", 5)]] * 10, {"food": 1})
    assert agent.propose(0).action == "press"
    agent.rewards["food"] = 0
    assert agent.propose(0) is None


def test_it_takes_the_action_that_is_linked_to_the_omission_of_a_punishment():
    ignored = [("cue", 0), ("shock", 8)]
    trials = [ignored, [("cue", 0), ("pull", 2), ("shock", 8)], [("cue", 0), ("press", 2)]]
    agent = shown(trials * 10, {"shock": -1})
    agent.observe("cue", 0)
    decision = agent.decide(2)
    assert decision.action == "press"
    assert "shock" in decision.reason


def test_it_finds_a_rewarded_action_by_itself():
    agent = Agent(list(COSTS), COSTS | {"food": 1}, model=Anticipator(method="paper"))
    choices = []
    for trial in range(30):
        start = 60 * trial + trial**2 % 37
        decision = agent.decide(start)
        choices.append(decision and decision.action)
        if choices[-1] == "press":
            agent.observe("food", start + 3)
    assert choices[-10:] == ["press"] * 10
