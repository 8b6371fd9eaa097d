import numpy as np
import pytest

from motorcade.radio.cell_setup import PERIOD_SLOTS
from motorcade.radio.observation import allocation_of
from motorcade_training.tasks.cv2x import Cv2x, Cv2xSettings
from motorcade_training.tasks.radio_rewards import AGE_TASK, CAM_TASK, TEAM


def begun(worlds, **changes):
    task = Cv2x(Cv2xSettings(**changes), worlds)
    return task, task.reset(np.arange(worlds))


def random_actions(seed, *shape):
    return np.random.default_rng(seed).uniform(-1, 1, (*shape, 3)).astype(np.float32)


def test_rewards_follow_eqs_15_16_22_and_23():
    task, _ = begun(50)
    actions = random_actions(0, 50, 5)
    step, view, (_, cam, power) = task.step(actions), task.cells.view, allocation_of(actions, 3)
    cost = 0.5 * np.log(np.maximum(10 * np.log10(power), 1)) / np.log(5)
    cam_reward = -4.95 * view.unsent - cost * cam
    age_reward = -view.age / 20 + 0.05 * (view.age == 1) - cost * ~cam
    team = -(10 * np.log10(view.interference) - 114 + 60).mean(-1) / 60
    for part, expected in {CAM_TASK: cam_reward, AGE_TASK: age_reward, TEAM: team}.items():
        np.testing.assert_allclose(step.hints[..., part], expected, atol=1e-5)
    np.testing.assert_allclose(step.rewards, cam_reward + age_reward, atol=1e-5)


def test_an_episode_is_a_period_and_the_next_step_begins_another():
    task, step = begun(2)
    for slot in range(PERIOD_SLOTS):
        assert (step.age == slot).all()
        assert not step.ended.any()
        step = task.step(random_actions(slot, 2, 5))
    assert step.ended.all()
    assert step.terminal.all()
    step = task.step(random_actions(0, 2, 5))
    assert not step.age.any()
    assert not step.rewards.any()


@pytest.mark.parametrize("observation", ["ranked", "paper"])
def test_observations_fill_the_contracts_layout(observation):
    changes = {"platoons": 9, "size": 3, "subchannels": 4, "observation": observation}
    _, step = begun(2, **changes)
    layout = Cv2x.contract(Cv2xSettings(**changes)).observation_layout
    assert step.observations.shape == (2, 9, sum(layout.values()))
    np.testing.assert_array_equal(step.observations[0, :, -9:], 2 * np.eye(9))


@pytest.mark.parametrize("observation", ["ranked", "paper"])
def test_gains_are_observed_in_decibels_over_their_links_zero(observation):
    task, _ = begun(3, observation=observation)
    step, view = task.step(random_actions(0, 3, 5)), task.cells.view
    if observation == "paper":
        parts = [(view.rsu, 10), (view.followers, 30), (view.interference, 10)]
    else:
        parts = [(view.rsu, 10), (view.weakest, 30), (view.mean_rsu, 10), (view.mean_weakest, 30)]
    scaled = [(10 * np.log10(gain).reshape(3, 5, -1) - zero) / 15 for gain, zero in parts]
    expected = np.concatenate(scaled, -1)
    np.testing.assert_allclose(step.observations[..., : expected.shape[-1]], expected, atol=1e-5)


def test_variety_mixes_sizes_and_layouts():
    task, _ = begun(100, variety=1.0)
    assert set(task.cells.channel.followers) == set(range(2, 10))
    assert 20 < task.cells.channel.urban.sum() < 80


def test_what_if_foretells_the_change_in_the_teams_shaped_reward():
    actions, candidates = random_actions(1, 30, 5), random_actions(2, 30, 5, 2)

    def ready():
        task, _ = begun(30, reward="shaped", stagger=True)
        task.cells.backlog.age[:] = 3
        return task

    def team_reward(leader, own_actions):
        changed = actions.copy()
        changed[:, leader] = own_actions
        return ready().step(changed).rewards.sum(1)

    foretold = ready().what_if(actions, candidates, np.full((30, 5), 3.0))
    assert np.abs(foretold).max() > 1
    for leader, number in np.ndindex(5, 2):
        gain = team_reward(leader, candidates[:, leader, number]) - team_reward(leader, -1)
        np.testing.assert_allclose(foretold[:, leader, number], gain, atol=1e-3)
