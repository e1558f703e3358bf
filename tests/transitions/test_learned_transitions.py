import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from armlet import InputError, Scene, SceneObject, SceneSampler, parse_program, run_scenes
from armlet.benchmarks import Settings, run_benchmark
from armlet.skills import scripted
from armlet.skills.encoding import SKILLS
from armlet.skills.protocol import Observation
from armlet.skills.transitions import encoding
from armlet.skills.transitions.learned import SHIPPED_WEIGHTS, transition_from
from armlet.skills.transitions.terrain import MARGIN, floors
from armlet.weights import load_weights

SHIPPED = load_weights(SHIPPED_WEIGHTS)
MOVE_ALL = "for block in blocks:\n    pick(block)\n    place(first({}))\n"


def transitions(weights=SHIPPED):
    return {f"to-{skill}": transition_from(weights, f"to-{skill}") for skill in SKILLS}


def run_all(text, sampler, count, use):
    rng = np.random.default_rng(11)
    scenes = [sampler(rng) for _ in range(count)]
    return list(run_scenes(parse_program(text), scenes, use=use, retries=0))


def sights(text, scenes, name="transitions"):
    steps = []

    def watch(seen):
        steps.append(seen)
        return scripted.transition(seen)

    list(run_scenes(parse_program(text), scenes, use={name: watch}))
    return steps


@pytest.fixture(scope="module")
def busy_steps():
    rng = np.random.default_rng(0)
    scenes = [SceneSampler(blocks=n, tower=n - 1, bins=1)(rng) for n in (4, 3, 2)]
    return sights(MOVE_ALL.format("bins"), scenes)[::3]


@pytest.mark.parametrize(
    ("text", "sampler"),
    [
        (MOVE_ALL.format("bins"), SceneSampler(blocks=6, tower=6, bins=1)),
        (MOVE_ALL.format("pads"), SceneSampler(blocks=7, tower=7, pads=1, sizes=(0.04, 0.04))),
        ("reach(first(pads))\npush(first(blocks), first(pads))\n", SceneSampler(pads=1)),
    ],
)
def test_chains_hold_with_no_retries_and_beat_the_scripted_time(text, sampler):
    learned = run_all(text, sampler, 6, transitions())
    reference = run_all(text, sampler, 6, {"transitions": "scripted"})
    assert [run.failure for run in learned] == [None] * 6
    assert sum(run.sim_seconds for run in learned) < sum(run.sim_seconds for run in reference)


def test_weights_with_noise_added_load_and_do_worse():
    rng = np.random.default_rng(0)
    arrays = {name: x + rng.normal(0, 0.2, x.shape) for name, x in SHIPPED.arrays.items()}
    noisy = transitions(replace(SHIPPED, arrays=arrays))
    runs = run_all(MOVE_ALL.format("bins"), SceneSampler(blocks=5, tower=5, bins=1), 4, noisy)
    assert sum(run.status == "failed" for run in runs) >= 3


def test_a_row_does_not_depend_on_its_batch(busy_steps):
    transition = transition_from(SHIPPED, "to-place")
    for seen in busy_steps:
        alone = Observation(*(column[-1:] for column in seen))
        assert transition(alone).action.tobytes() == transition(seen).action[-1:].tobytes()


def test_a_move_survives_encoding(busy_steps):
    for seen in busy_steps:
        action = scripted.transition(seen).action
        outputs = np.pad(encoding.outputs_for(action, seen), ((0, 0), (0, 2)))
        assert encoding.command_of(outputs, seen).action[:, :4] == pytest.approx(action[:, :4])


def test_the_floor_clears_a_tower_with_the_load_the_palm_and_the_arm():
    tower = [
        SceneObject(f"t{i}", "block", "red", 0.05, (0.45, 0, 0.025 + i / 20)) for i in range(5)
    ]
    scene = Scene((SceneObject("a", "block", "red", 0.04, (0.5, 0.3, 0.02)), *tower))
    seen = sights('pick("a")\nplace(table)\n', [scene], "to-place")[0]
    over, beside, behind, far, here = (0.45, 0), (0.45, 0.12), (0.7, 0), (0.4, -0.3), (0.5, 0.3)
    lowest = floors(seen, np.array([[over, beside, behind, far, here]]))[0] - MARGIN
    assert lowest == pytest.approx([0.27, 0.25 - 0.037, 0.25 - 0.12, 0.02, 0.02], abs=0.003)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"config": {"skills": ["place"]}}, "holds no to-pick, only to-place"),
        ({"config": {"skills": 3}}, "does not say which skills"),
        ({"arrays": {}}, "do not make a transition"),
        ({"arrays": {**SHIPPED.arrays, "policy.0.weight": np.eye(3)}}, "do not make a transition"),
    ],
)
def test_weights_that_do_not_fit_are_explained(change, message):
    with pytest.raises(InputError, match=message):
        transition_from(replace(SHIPPED, **change), "to-pick")


def test_a_run_imports_no_torch():
    script = (
        "import sys, numpy, armlet; from armlet.skills.transitions import learned;"
        "weights = armlet.weights.load_weights(learned.SHIPPED_WEIGHTS);"
        "use = {'to-pick': learned.transition_from(weights, 'to-pick')};"
        "scene = armlet.SceneSampler()(numpy.random.default_rng(0));"
        "program = armlet.parse_program('pick(first(blocks))');"
        "print(armlet.run_scene(program, scene, use=use).status, 'torch' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["done", "False"], result.stderr


def test_the_benchmark_tells_the_transitions_apart():
    rows = {row.name: row.value for row in run_benchmark("transitions", Settings(quick=True))}
    assert rows["learned/of-5"] == rows["scripted/of-5"] == 5 > rows["none/of-5"]
    assert rows["learned/transition-saving"] > rows["warm-start/transition-saving"] + 0.1
