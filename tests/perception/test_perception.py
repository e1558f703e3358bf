from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from demonstrator import layout

import armlet
from armlet.benchmarks import Settings, run_benchmark
from armlet.envs.tabletop.scene import Camera
from armlet.skills.learning.perceiving.training import Recipe, train_perception
from armlet.skills.learning.training import Schedule
from armlet.skills.perception.learned import SHIPPED, LearnedPerception
from armlet.weights import load_weights, save_weights

SCENE = layout("red", "blue:0.03", "green/red:0.035", "yellow pad", "white bin")
NOISY = replace(SCENE, camera=Camera(noise=0.005, missing=0.1, confusion=0.2))
REDS_TO_BIN = armlet.parse_program(
    "for b in blocks where color == red and clear:\n    pick(b)\n    place(first(bins))\n", "p.arm"
)


def in_bin(run):
    twin = armlet.Twin(run.scene, [*run.positions.values()])
    return [index for index in range(4) if twin.ask("inside", index, 5)]


def test_with_a_perfect_camera_it_moves_as_with_the_truth():
    learned = armlet.run_scene(REDS_TO_BIN, SCENE)
    reference = armlet.run_scene(REDS_TO_BIN, SCENE, use=["perception=scripted"])
    assert (learned.status, in_bin(learned)) == ("done", [0, 3])
    assert learned.sim_seconds == reference.sim_seconds
    np.testing.assert_allclose(
        [*learned.positions.values()], [*reference.positions.values()], atol=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_with_a_noisy_camera_it_looks_again_and_gets_it_right(seed):
    run = armlet.run_scene(REDS_TO_BIN, NOISY, seed=seed)
    assert (run.status, in_bin(run)) == ("done", [0, 3])
    assert run.calls[0].step > 8


def test_the_reference_sees_through_the_noise():
    noisy, clean = (
        armlet.run_scene(REDS_TO_BIN, s, use=["perception=scripted"]) for s in (NOISY, SCENE)
    )
    assert noisy.positions == clean.positions


def test_a_noisy_run_depends_on_its_seed_and_not_on_its_batch():
    larger = replace(
        layout("red", "red", "red", "blue", "blue", "blue", "white bin"), camera=NOISY.camera
    )
    alone = armlet.run_scene(REDS_TO_BIN, NOISY, seed=1)
    assert [*armlet.run_scenes(REDS_TO_BIN, [larger, NOISY], seed=1)][
        1
    ].positions == alone.positions
    assert armlet.run_scene(REDS_TO_BIN, NOISY, seed=2).positions != alone.positions


class Misbelieving(LearnedPerception):
    def __init__(self, change):
        super().__init__(load_weights(SHIPPED))
        self.change = change

    def believe(self, run, scene):
        return self.change(super().believe(run, scene))


def test_a_run_misled_by_a_wrong_answer_is_not_done():
    all_red = Misbelieving(lambda belief: belief._replace(colors=np.full(6, belief.colors[0])))
    run = armlet.run_scene(REDS_TO_BIN, SCENE, use={"perception": all_red})
    assert in_bin(run) == [0, 1, 3]
    assert (run.failure.module, run.failure.line) == ("perception", 1)
    assert "wrong answer to 'color'" in run.failure.reason


def test_a_belief_in_a_ring_of_blocks_fails_the_run():
    ring = Misbelieving(lambda belief: belief._replace(supports=np.array([1, 0, -1, 2, -3, -3])))
    assert (
        armlet.run_scene(REDS_TO_BIN, SCENE, use={"perception": ring}).failure.module
        == "perception"
    )


def test_weights_for_another_network_are_refused(tmp_path):
    weights = load_weights(SHIPPED)
    arrays = {name: x for name, x in weights.arrays.items() if not name.startswith("support.4")}
    save_weights(tmp_path / "cut.safetensors", replace(weights, arrays=arrays))
    with pytest.raises(armlet.InputError, match=r"cut\.safetensors: its arrays do not make"):
        armlet.load_modules({"perception": tmp_path / "cut.safetensors"})


def test_training_lowers_the_error_and_gives_weights_that_load(tmp_path):
    recipe = Recipe(
        films=6,
        layouts=20,
        clip_steps=16,
        batch=64,
        schedule=Schedule(steps=60, learning_rate=0.02),
    )
    train_perception(recipe, 0, tmp_path / "p.safetensors")
    curve = np.genfromtxt(tmp_path / "p.curve.csv", delimiter=",", names=True)
    assert curve["support_loss"][-10:].mean() < curve["support_loss"][:5].mean() / 2
    assert armlet.load_modules({"perception": tmp_path / "p.safetensors"})["perception"].weights


def test_it_beats_thresholds_on_the_latest_detections():
    figures = run_benchmark("perception", Settings(quick=True))
    values = {figure.name: figure.value for figure in islice(figures, 5)}
    assert values["wrong/learned"] < values["wrong/thresholds"]
    assert values["error-mm/learned"] < values["error-mm/thresholds"] / 3


def test_bins_and_pads_are_seen_where_they_are_whatever_the_hand_does():
    frames = armlet.run_scene(REDS_TO_BIN, NOISY).frames().frames
    assert np.abs(frames["perceived"] - frames["poses"])[:, 4:].max() < 1e-9
