import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from armlet.envs.registration import register_envs
from armlet.errors import InputError
from armlet.skills import scripted
from armlet.skills.grasping import plan_pick
from armlet.skills.placing import plan_place
from armlet.skills.rollout import Call, Rollout

register_envs()
IDS = ["armlet/Lift-v0", "armlet/PickPlace-v0", "armlet/Bin-v0", "armlet/Stack-v0"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", IDS)
def test_passes_check_env(name):
    check_env(gymnasium.make(name).unwrapped, skip_render_check=True)


def test_the_vector_env_equals_single_ones_across_resets():
    options = {"max_episode_steps": 7, "reward": "dense"}
    native = gymnasium.make_vec("armlet/Bin-v0", 3, **options)
    singles = gymnasium.make_vec("armlet/Bin-v0", 3, "sync", **options)
    np.testing.assert_array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    native.action_space.seed(0)
    truncations = 0
    for step in range(20):
        if step == 3:  # so that the episodes end at different steps
            for envs in (native, singles):
                envs.reset(options={"reset_mask": np.array([False, True, False])})
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), singles.step(actions)
        for got, expected in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(got, expected)
        assert ours[0] in native.observation_space
        truncations += ours[3].sum()
    assert truncations == 6


def test_a_policy_can_lift_the_block_from_observations():
    env = gymnasium.make("armlet/Lift-v0")
    seen, _ = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        offset, holding = seen[10:13] - seen[:3], seen[9]
        turn = np.arctan2(seen[14], seen[13]) / 4 - seen[3]
        close = holding or np.linalg.norm(offset) < 0.004
        offset[2] += 0.1 * (holding or np.hypot(*offset[:2]) > 0.005)
        action = np.clip([*offset / 0.04, turn / 0.3, -1 if close else 1], -1, 1)
        seen, reward, terminated, truncated, info = env.step(action)
    assert (terminated, reward, info["is_success"]) == (True, 1.0, True)
    assert seen[12] > 0.1


@pytest.mark.parametrize("name", ["armlet/Bin-v0", "armlet/Stack-v0"])
def test_success_needs_every_block(name):
    env = gymnasium.make(name, blocks=2, reward="dense").unwrapped
    env.reset(seed=1)
    rollout, rng = Rollout(env.world), np.random.default_rng(0)

    def move(block, target):
        goal = plan_pick(rollout.workspace(0, block))
        yield from (Call(module, goal, rng) for module in (scripted.transition, scripted.pick))
        goal = plan_place(rollout.workspace(0, block), target)
        yield from (Call(module, goal, rng) for module in (scripted.transition, scripted.place))

    outcomes = []
    for block, target in [(0, 2), (1, 2 if "Bin" in name else 0)]:
        rollout.play({0: move(block, target)})
        outcomes.append(env.step(np.array([0, 0, 1, 0, 0.5]))[1:3])
    assert outcomes[0][0] < 0 and not outcomes[0][1]
    assert outcomes[1] == (1.0, True)


def test_bad_options_are_named():
    with pytest.raises(InputError, match="did you mean 'dense'"):
        gymnasium.make("armlet/Lift-v0", reward="dens")
    with pytest.raises(InputError, match="from 1 to 6 blocks"):
        gymnasium.make("armlet/Bin-v0", blocks=7)
