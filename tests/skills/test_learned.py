import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from armlet import InputError, SceneSampler, load_modules, parse_program, run_scenes
from armlet.skills import encoding, scripted
from armlet.skills.encoding import SKILLS
from armlet.skills.learned import skill_from
from armlet.skills.learning.primitives.training import model_from
from armlet.skills.practice import Variety, practise, unseen_starts
from armlet.skills.protocol import Observation
from armlet.weights import save_weights

STACK = parse_program("for block in blocks:\n    pick(block)\n    place(first(pads))\n")


def observations(skill, controller):
    rng, steps = np.random.default_rng(0), []
    scenes = [Variety()(rng) for _ in range(6)]
    practise(skill, controller, scenes, rng, watch=lambda seen, _: steps.append(seen))
    return steps


@pytest.mark.parametrize("skill", SKILLS)
def test_each_skill_succeeds_where_doing_nothing_does_not(shipped, skill):
    assert unseen_starts(skill, skill_from(shipped, skill), 30, seed=7).sum() >= 29
    assert not unseen_starts(skill, lambda seen: (scripted.hold(seen)[0] * 0, True), 5, 7).any()


@pytest.mark.parametrize("skill", SKILLS)
def test_a_row_does_not_depend_on_its_batch(shipped, skill):
    policy = skill_from(shipped, skill)
    for seen in observations(skill, policy):
        together = policy(seen)
        alone = policy(Observation(*(column[-1:] for column in seen)))
        assert alone.action.tobytes() == together.action[-1:].tobytes()
        assert alone.done[0] == together.done[-1]


def test_the_policy_that_runs_is_the_one_that_was_trained(shipped):
    policy, model = skill_from(shipped, "push"), model_from(shipped)
    for seen in observations("push", policy)[::5]:
        state, correction = encoding.state_of(seen), np.zeros((len(seen.hand), 4))
        features = encoding.features(torch.tensor(state), torch.tensor(correction), torch)
        outputs = model.policy(features.float(), model.codes[SKILLS.index("push")])
        expected = encoding.command_of(outputs.numpy(force=True), state, correction)
        assert policy(seen).action == pytest.approx(expected.action, abs=1e-5)


def test_a_command_survives_encoding():
    for seen in observations("push", scripted.push)[::5]:
        state, command = encoding.state_of(seen), scripted.push(seen)
        outputs = encoding.outputs_for(command, state)
        again = encoding.command_of(outputs, state, np.zeros((len(state), 4)))
        assert again.action == pytest.approx(command.action, abs=1e-12)
        assert (again.done == command.done).all()


def test_the_defaults_are_learned_and_run_without_torch():
    skills = [module for module in load_modules().values() if module.kind == "skill"]
    assert [module.name for module in skills] == list(SKILLS)
    assert all(module.weights.is_file() and not module.is_reference for module in skills)
    code = (
        "import sys, numpy, armlet\n"
        "scene = armlet.SceneSampler()(numpy.random.default_rng(0))\n"
        "run = armlet.run_scene(armlet.parse_program('pick(first(blocks))'), scene)\n"
        "print(run.status, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "done False\n"


def test_noisy_weights_load_and_do_worse(shipped, tmp_path):
    rng = np.random.default_rng(0)
    arrays = {name: rng.normal(array, 0.2) for name, array in shipped.arrays.items()}
    save_weights(path := tmp_path / "noisy.safetensors", replace(shipped, arrays=arrays))
    scenes = [SceneSampler(blocks=3, pads=1)(rng) for _ in range(4)]
    assert all(run.status == "done" for run in run_scenes(STACK, scenes))
    failures = [run.failure for run in run_scenes(STACK, scenes, use=[f"place={path}"])]
    assert sum(bool(failure) for failure in failures) >= 3


@pytest.mark.parametrize("name", ["codes", "policy.layers.3.weight", "calibrations.pick.0.bias"])
def test_weights_that_lack_an_array_or_misshape_it_are_refused(shipped, name):
    lacking = {key: array for key, array in shipped.arrays.items() if key != name}
    for arrays in (lacking, lacking | {name: np.zeros((3, 5), np.float32)}):
        with pytest.raises(InputError, match=r"skills-mmaml\.safetensors: its arrays do not make"):
            skill_from(replace(shipped, arrays=arrays), "pick")
