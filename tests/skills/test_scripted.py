import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.envs.tabletop.sampling import SceneSampler
from armlet.envs.tabletop.world import World
from armlet.skills import scripted
from armlet.skills.clearance import clearance
from armlet.skills.grasping import plan_pick
from armlet.skills.placing import plan_place
from armlet.skills.protocol import Observation
from armlet.skills.rollout import Call, Ending, Rollout


def pick_and_place(count, wrap=lambda module: module):
    rng = np.random.default_rng(0)
    world = World([SceneSampler(pads=1)(rng) for _ in range(count)])
    rollout, endings = Rollout(world), []
    transition, pick, place = map(wrap, (scripted.transition, scripted.pick, scripted.place))

    def script(run):
        for skill, plan in ((pick, plan_pick), (place, lambda space: plan_place(space, 1))):
            goal = plan(rollout.workspace(run, 0))
            endings.append((yield Call(transition, goal, rng)))
            endings.append((yield Call(skill, goal, rng, max_steps=20)))

    rollout.play({run: script(run) for run in range(count)})
    return world, endings


def test_skills_end_themselves_and_place_within_a_millimetre():
    world, endings = pick_and_place(40)
    assert endings == [Ending.DONE] * 160
    block, pad = world.now.poses[:, 0], world.now.poses[:, 1]
    assert np.abs(block[:, :2] - pad[:, :2]).max() < 0.001
    assert np.abs(block[:, 2] - world.now.sizes[:, 0] / 2).max() < 0.001
    assert (world.now.held == -1).all()


def test_controllers_keep_no_state_and_treat_rows_alone():
    log = []

    def logged(module):
        def controller(seen):
            log.append((module, seen, module(seen)))
            return log[-1][2]

        return controller

    pick_and_place(4, logged)
    for module, seen, command in reversed(log):
        again = module(Observation(*(column[-1:] for column in seen)))
        assert again.action.tobytes() == command.action[-1:].tobytes()
        assert again.done[0] == command.done[-1]


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(st.floats(0.0, 0.08), st.floats(-math.pi, math.pi))
def test_clearance_is_the_gap_between_boxes_whatever_the_frame(distance, yaw):
    part = np.array([[0, 0, 0.01, 0.02, 0]])
    x, y = distance * math.cos(yaw), distance * math.sin(yaw)
    diamond = np.array([[x, y, 0.02, 0.02, yaw + math.pi / 4, 0.2]])
    gap = distance - 0.01 - 0.02 * math.sqrt(2)
    assert clearance(part, diamond, 0.0, 0.0, 0.0, yaw) == pytest.approx(gap)
    assert clearance(part, diamond, 0.0, 0.0, 0.21, yaw) == pytest.approx(max(gap, 0.01))
