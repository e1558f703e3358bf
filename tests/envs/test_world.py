import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.envs.tabletop.kinematics import can_reach, forward, solve
from armlet.envs.tabletop.layout import layout_problem
from armlet.envs.tabletop.robot import load_robot
from armlet.envs.tabletop.sampling import SceneSampler
from armlet.envs.tabletop.scene import Scene, SceneObject
from armlet.envs.tabletop.world import World
from armlet.errors import InputError

PANDA = load_robot("panda")
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def scenes(*samplers):
    rng = np.random.default_rng(0)
    return [sample(rng) for sample in samplers]


def plough(world, steps, runs=None):
    """Drive each hand through its first block, so that there are contacts."""
    runs = np.arange(len(world)) if runs is None else np.array(runs)
    for _ in range(steps):
        actions = np.zeros((len(runs), 5))
        actions[:, :3] = world.now.poses[runs, 0, :3] - world.now.hand[runs, :3]
        world.step(actions, runs)


@seeded
@given(st.lists(st.floats(-1, 1), min_size=7, max_size=7))
def test_forward_kinematics_match_mujoco(offsets):
    model = PANDA.spec().compile()
    data = mujoco.MjData(model)
    data.qpos[:7] = angles = PANDA.chain.home + offsets
    mujoco.mj_forward(model, data)
    expected = np.zeros((6, model.nv))
    mujoco.mj_jacSite(model, data, expected[:3], expected[3:], model.site("grip").id)
    frame, jacobian = forward(PANDA.chain, angles)
    np.testing.assert_allclose(frame[:, 3], data.site("grip").xpos, atol=1e-9)
    np.testing.assert_allclose(jacobian, expected[:, :7], atol=1e-9)


@seeded
@given(st.floats(0.32, 0.68), st.floats(-0.33, 0.33), st.floats(0.01, 0.3), st.floats(-1, 1))
def test_inverse_kinematics_cover_the_work_area(x, y, z, yaw):
    angles, pose = PANDA.chain.home.copy(), np.array([x, y, z, yaw])
    assert can_reach(PANDA.chain, pose)
    solve(PANDA.chain, angles, pose, 50)
    np.testing.assert_allclose(forward(PANDA.chain, angles)[0][:, 3], pose[:3], atol=1e-4)
    assert not can_reach(PANDA.chain, pose + np.array([0.6, 0, 0, 0]))


def test_the_hand_goes_straight_down_and_stops():
    world, goal = World(scenes(SceneSampler(blocks=0, pads=1))), np.array([0.45, 0, 0.05, 0])
    strays = []
    for _ in range(30):
        world.step([[*(goal - world.now.hand[0]), 0.03]])
        strays.append(math.hypot(*(world.now.hand[0] - goal)[:2]))
    assert max(strays) < 0.002
    assert world.now.hand[0] == pytest.approx(goal, abs=3e-4)
    assert world.now.opening[0] == pytest.approx(0.03, abs=3e-4)


def test_a_run_does_not_depend_on_its_batch_or_on_threads():
    mixed = scenes(SceneSampler(blocks=3, tower=3), SceneSampler(bins=1), SceneSampler(blocks=3))
    together = World(mixed, threads=2)
    plough(together, 40)
    for run, scene in enumerate(mixed):
        alone = World([scene], threads=1)
        plough(alone, 40)
        assert alone.qpos(0).tobytes() == together.qpos(run).tobytes()
    assert math.dist(together.now.poses[0, 2, :3], mixed[0].objects[2].position) > 0.01


def test_runs_left_out_stand_still():
    world = World(scenes(SceneSampler(), SceneSampler()))
    before = world.qpos(0).copy()
    plough(world, 3, runs=[1])
    assert world.steps.tolist() == [0, 3]
    assert (world.qpos(0) == before).all()


def test_a_saved_state_replays_exactly_in_a_new_world():
    tower = scenes(SceneSampler(blocks=4, tower=3))
    first, second = World(tower), World(tower)
    plough(first, 8)
    second.restore(0, first.save(0))
    for world in (first, second):
        plough(world, 30)
    assert first.qpos(0).tobytes() == second.qpos(0).tobytes()
    assert second.steps[0] == 38


def test_divergence_is_flagged_and_leaves_no_log(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    world = World(scenes(SceneSampler(), SceneSampler()))
    plough(world, 2)
    last_sound = world.now.hand[0].copy()
    world.qpos(0)[-7] = 1e12
    plough(world, 2)
    assert world.diverged.tolist() == [True, False]
    assert (world.now.hand[0] == last_sound).all()
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_a_blocks_own_friction_counts():
    def slide(friction):
        block = SceneObject("b", "block", "red", 0.04, (0.5, 0, 0.02), friction=friction)
        world = World([Scene((block,))])
        for move in [(0, 0, -0.04, 0, 0)] * 17 + [(0.04, 0, 0, 0, 0)] * 4 + [(0,) * 5] * 10:
            world.step([move])
        return world.now.poses[0, 0, 0]

    assert slide(0.02) > slide(None) + 0.05


@pytest.mark.parametrize("actions", [np.zeros((1, 4)), np.full((1, 5), np.nan)])
def test_bad_actions_are_refused(actions):
    with pytest.raises(ValueError, match="finite numbers of shape"):
        World(scenes(SceneSampler())).step(actions)


def test_an_unknown_robot_names_the_scene():
    scene = replace(scenes(SceneSampler())[0], robot="pando", source="cell.toml")
    with pytest.raises(InputError, match=r"cell\.toml: unknown robot 'pando'.*'panda'"):
        World([scene])


@seeded
@given(st.integers(0, 2**32), st.integers(3, 6), st.integers(0, 2), st.integers(0, 3))
def test_sampled_scenes_are_valid(seed, blocks, bins, tower):
    sample = SceneSampler(blocks=blocks, pads=1, bins=bins, tower=tower)
    scene = sample(np.random.default_rng(seed))
    assert len(scene.objects) == blocks + 1 + bins
    assert layout_problem(list(scene.objects)) is None
