import numpy as np
import pytest
import torch

from motorcade.policy import NO_GROUP
from motorcade_training.algorithms.replay import Replay
from motorcade_training.experiment import Experiment, complete_settings, preset_settings
from motorcade_training.networks.cooperation import GroupActor
from motorcade_training.networks.graph import knn_graph
from motorcade_training.networks.grouping import Grouping, kmeans, one_hot
from motorcade_training.tasks import find_task


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def learner_with_experience(preset, steps=12):
    small = {"worlds": 16, "warm_up": 64, "batch": 64, "replay": 4096, "hidden": [32, 32]}
    settings = preset_settings("parking", "dcn", preset) | small | {"shared_layers": 0}
    experiment = Experiment(
        task="parking",
        algorithm="dcn",
        preset=preset,
        seed=0,
        minutes=None,
        steps=1,
        settings=complete_settings("parking", "dcn", settings),
        command="",
    )
    learner = experiment.new_learner(torch.device("cpu"))
    task = find_task("parking")(experiment.typed_settings(), 16)
    step = task.reset(np.arange(16))
    for _ in range(steps):
        step = task.step(learner.act(step, 0.0))
    return learner


def test_the_graph_joins_nearest_neighbours_and_leaves_out_the_absent():
    positions = torch.tensor([[[0.0, 0], [1, 0], [3, 0], [0.1, 0]]])
    adjacency = knn_graph(positions, torch.tensor([[True, True, True, False]]), 1)
    assert adjacency[0].tolist() == [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]]


def test_kmeans_finds_clusters_whatever_the_order():
    points = torch.randn(50, 6, 8) * 0.05 + torch.randn(50, 2, 8).repeat(1, 3, 1)
    present, order = torch.ones(50, 6, dtype=torch.bool), torch.randperm(6)
    labels = kmeans(points, present, 2).argmax(-1)
    assert (labels[:, 2:] == labels[:, :-2]).all()
    assert (labels[:, 0] != labels[:, 1]).all()
    assert (kmeans(points[:, order], present, 2).argmax(-1) == labels[:, order]).all()


def test_the_auto_encoder_learns_to_group_cars_that_are_near():
    grouping = Grouping(features=4, groups=2, neighbours=1)
    optimiser = torch.optim.Adam(grouping.parameters(), 1e-2)
    present = torch.ones(128, 4, dtype=torch.bool)

    def two_pairs():
        positions = 4 * torch.rand(128, 2, 2).repeat(1, 2, 1) + 0.05 * torch.randn(128, 4, 2)
        return 3 * torch.randn(128, 4, 4), positions, present

    before = grouping.loss(*two_pairs())
    for _ in range(100):
        optimiser.zero_grad()
        grouping.loss(*two_pairs()).backward()
        optimiser.step()
    assert grouping.loss(*two_pairs()) < 0.7 * before
    groups = grouping(*two_pairs(), torch.full((128, 4), NO_GROUP), present[:, 0])
    assert ((groups[:, 0] == groups[:, 2]) & (groups[:, 0] != groups[:, 1])).float().mean() > 0.9


def test_groups_keep_their_labels_and_change_only_when_told_to():
    grouping, present = Grouping(4, 2, 1), torch.ones(200, 5, dtype=torch.bool)
    scene, other_scene = ((torch.randn(200, 5, 4), torch.rand(200, 5, 2), present) for _ in "ab")
    now, later = present[:, 0], ~present[:, 0]
    groups = grouping(*scene, torch.full((200, 5), NO_GROUP), later)
    assert (groups >= 0).all()
    assert (grouping(*scene, 1 - groups, now) == 1 - groups).all(), "the same clusters were renamed"
    assert (grouping(*other_scene, groups, later) == groups).all()
    moved = (grouping(*other_scene, groups, now) != groups).sum(1)
    assert 0 < moved.max() <= 2, "the other naming would have moved fewer"


def test_messages_stay_within_a_group():
    actor, groups = GroupActor(6, 2, 2, (16, 16), 8, shared_layers=1), torch.tensor([[0, 0, 1]])
    observations = torch.randn(1, 3, 6, requires_grad=True)
    actor(observations, groups)[0, 0].sum().backward()
    assert observations.grad[0].abs().sum(1).bool().tolist() == [True, True, False]


def test_each_group_trains_parameters_of_its_own():
    actor, groups = GroupActor(6, 2, 2, (16, 16), 8, shared_layers=0), torch.tensor([[0, 0, 1]])
    actor(torch.randn(1, 3, 6), groups)[0, 2].sum().backward()
    for parameter in actor.parameters():
        assert parameter.grad.flatten(1).abs().sum(1).bool().tolist() == [False, True]


def test_the_papers_loss_fits_the_groups_summed_value_to_the_team_reward():
    learner = learner_with_experience("paper")
    batch = learner._replay.sample(64)

    def team_value(critics, state, actions):
        values = critics[0](state["observations"], actions, state["groups"])
        return (values[..., None] * one_hot(state["groups"], 2)).sum((1, 2))

    later = batch.later
    actions = torch.tanh(learner.target_actor(later["observations"], later["groups"]))
    future = team_value(learner.target_critics, later, actions)
    target = batch.returns.sum(1) + 0.95 * (batch.discounts[:, 0] > 0) * future
    error = target - team_value(learner.critics, batch.now, batch.now["actions"])
    assert learner.critic_loss(batch).item() == pytest.approx(
        (error * batch.usable).square().mean().item(), rel=1e-5
    )


@pytest.mark.parametrize("preset", ["paper", "tuned"])
def test_learning_moves_every_network(preset):
    learner = learner_with_experience(preset)
    before = {name: value.clone() for name, value in learner.state_dict().items()}
    for _ in range(16):
        learner.learn(0.0)
    assert [name for name, value in learner.state_dict().items() if value.equal(before[name])] == []


def test_returns_stop_at_an_episodes_end_and_only_terminal_cars_lose_their_future():
    replay = Replay(capacity=100, worlds=1, horizon=3, discount=0.5)
    for time in range(7):
        ended = torch.tensor([time == 2])
        terminal = torch.tensor([[time == 2, False]])
        replay.add({"time": torch.tensor([time])}, torch.full((1, 2), float(time)), terminal, ended)
    batch = replay.sample(100)
    found = {
        time: (later, returns[0], *discounts)
        for time, later, returns, discounts, usable in zip(
            batch.now["time"].tolist(),
            batch.later["time"].tolist(),
            *(field.tolist() for field in batch[2:]),
            strict=True,
        )
        if usable
    }
    assert found == {0: (2, 2.0, 0, 0.25), 1: (2, 2.0, 0, 0.5), 3: (6, 8.0, 0.125, 0.125)}
