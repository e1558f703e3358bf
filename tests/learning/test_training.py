import numpy as np
import pytest
import torch

from armlet.errors import InputError, JobError
from armlet.skills.learning.networks import load_into, mlp, seeded
from armlet.skills.learning.training import Run, Schedule, checkpoint_path, curve_path, train
from armlet.weights import load_weights


def fit_sine(
    output=None, *, steps=30, seed=0, width=16, stop_at=None, scale=1.0, optimizer="adamw"
):
    with seeded(seed):
        model = mlp([1, width, width, 1])
    steps_run = []

    def learn(step):
        if step.index == stop_at:
            raise KeyboardInterrupt
        steps_run.append(step.index)
        x = torch.from_numpy(step.rng.uniform(-3, 3, (32, 1))).float() + 0.1 * torch.randn(32, 1)
        return {"loss": step.descend(scale * (model(x) - x.sin()).square().mean())}

    run = Run(kind="sine", config={"net": {"sizes": (1, width)}}, command="fit", seed=seed)
    schedule = Schedule(steps=steps, learning_rate=0.03, optimizer=optimizer)
    return train(model, learn, schedule, run, output, checkpoint_period_s=0), steps_run


def test_it_learns_and_leaves_torchs_generator_alone():
    before = torch.get_rng_state()
    curve, _ = fit_sine(steps=400)
    assert np.mean(curve["loss"][-20:]) < 0.02 < curve["loss"][0]
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_broken_run_goes_on_to_the_same_bytes(tmp_path, optimizer):
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    fit_sine(whole, optimizer=optimizer)
    with pytest.raises(KeyboardInterrupt):
        fit_sine(broken, stop_at=17, optimizer=optimizer)
    assert not broken.exists()
    _, steps_run = fit_sine(broken, optimizer=optimizer)
    assert steps_run == list(range(17, 30))
    assert broken.read_bytes() == whole.read_bytes()
    assert curve_path(broken).read_text() == curve_path(whole).read_text()
    assert curve_path(whole).read_text().startswith("step,loss\n1,")
    assert not checkpoint_path(broken).exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"seed": 1}, "seed was 0, is 1"), ({"steps": 40}, "steps was 30"), ({"width": 8}, "sizes")],
)
def test_a_checkpoint_with_other_settings_is_refused_and_kept(tmp_path, change, message):
    output = tmp_path / "w.safetensors"
    with pytest.raises(KeyboardInterrupt):
        fit_sine(output, stop_at=3)
    kept = checkpoint_path(output).read_bytes()
    with pytest.raises(InputError, match=message):
        fit_sine(output, **change)
    assert checkpoint_path(output).read_bytes() == kept


def test_a_bad_output_fails_before_any_training(tmp_path):
    (tmp_path / "file").touch()
    for output in (tmp_path, tmp_path / "file" / "w.safetensors"):
        with pytest.raises(InputError):
            fit_sine(output, stop_at=0)


def test_divergence_writes_no_weights(tmp_path):
    with pytest.raises(JobError, match="diverged at step 0"):
        fit_sine(tmp_path / "w.safetensors", scale=float("inf"))
    assert not (tmp_path / "w.safetensors").exists()


def test_weights_for_another_network_are_refused(tmp_path):
    fit_sine(tmp_path / "w.safetensors", steps=1)
    with pytest.raises(InputError, match=r"w.safetensors.*'0.bias'.*\(8,\).*\(16,\)"):
        load_into(mlp([1, 8, 8, 1]), load_weights(tmp_path / "w.safetensors"))
