import subprocess
import sys

import numpy as np
import pytest

from armlet.benchmarks import Settings, run_benchmark
from armlet.errors import InputError
from armlet.skills.learning.embeddings import separation
from armlet.skills.learning.meta_training import evaluate
from armlet.skills.learning.methods import Method
from armlet.skills.learning.problems.catalog import (
    PROBLEMS,
    TRAINED,
    Experiment,
    find_weights,
    load_experiment,
)
from armlet.weights import load_weights


def shipped_scores(name, modes, method, tasks):
    experiment, model = load_experiment(Experiment(name, modes, method).shipped_path())
    return evaluate(experiment.problem(), model, tasks, seed=11).scores


@pytest.mark.parametrize(
    ("name", "method", "steps", "low", "high"),
    [
        ("regression", Method.MMAML, 100, 0, 3),  # the mean of y has an error of 16
        ("navigation", Method.MAML, 60, -7, 0),  # standing still returns -12
        ("images", Method.MULTI_MAML, 40, 0.7, 1),
    ],
)
def test_a_short_training_learns_and_loads_again(tmp_path, name, method, steps, low, high):
    experiment = Experiment(name, 2, method)
    model = experiment.train(seed=0, steps=steps, output=tmp_path / "w.safetensors")
    scores = evaluate(experiment.problem(), model, 100, seed=0).scores
    assert low < scores.mean() < high
    loaded_experiment, loaded = load_experiment(tmp_path / "w.safetensors")
    assert loaded_experiment == experiment
    assert (evaluate(experiment.problem(), loaded, 100, seed=0).scores == scores).all()


@pytest.mark.parametrize("name", PROBLEMS)
def test_multitask_training_takes_inner_steps_only_afterwards(name):
    model = Experiment(name, 2, Method.MULTITASK).train(seed=0, steps=2)
    assert len(model.learner().network.log_step_sizes.unique()) == 1
    assert model.learner().inner_steps == model.config.inner_steps > 0


@pytest.mark.parametrize(("modes", "paper"), [(2, 0.336), (3, 0.444), (5, 0.868)])
def test_shipped_regression_beats_the_paper(modes, paper):
    assert shipped_scores("regression", modes, Method.MMAML, 5000).mean() < paper


@pytest.mark.parametrize("modes", [2, 4, 6])
def test_shipped_navigation_beats_maml(modes):
    mmaml, maml = (shipped_scores("navigation", modes, x, 120) for x in (Method.MMAML, Method.MAML))
    assert mmaml.mean() > maml.mean()


@pytest.mark.parametrize("path", sorted(TRAINED.glob("*-[0-9].*")), ids=lambda path: path.stem)
def test_shipped_weights_are_of_todays_recipes(path):
    experiment, _ = load_experiment(path)
    recipe = experiment.problem().recipe(experiment.method)
    assert load_weights(path).config_as(type(recipe)) == recipe


@pytest.mark.parametrize(("name", "retrain"), [("regression", False), ("navigation", True)])
def test_the_benchmarks_rows_agree(name, retrain):
    figures = run_benchmark(f"mmaml-{name}", Settings(quick=True, retrain=retrain))
    rows = {figure.name: figure.value for figure in figures}
    assert rows["mmaml-minus-maml/2"] == pytest.approx(rows["mmaml/2"] - rows["maml/2"], abs=1e-4)


def test_separation_counts_nearest_neighbours():
    points = np.array([[0.0], [1], [10], [11]])
    assert separation(points, np.array([0, 0, 1, 1])) == 1
    assert separation(points, np.array([0, 0, 0, 1])) == 0.5


def test_wrong_names_get_a_hint():
    with pytest.raises(InputError, match="did you mean 'regression'"):
        find_weights("regresion", None)
    with pytest.raises(InputError, match="from 1 to 5 modes"):
        Experiment("regression", 6)
    with pytest.raises(InputError, match=r"These ship: .*regression-mmaml-5"):
        find_weights("regression", 4)


def test_train_and_then_plot_from_the_command_line(tmp_path):
    def armlet(line):
        command = [sys.executable, "-m", "armlet", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert "return: -" in armlet("train meta navigation --steps 3 --seed 4").stdout
    weights = load_weights(tmp_path / "navigation-mmaml-2.safetensors")
    assert weights.command.endswith("navigation --modes 2 --method mmaml --steps 3 --seed 4")
    assert (tmp_path / "navigation-mmaml-2.curve.csv").read_text().startswith("step,loss,return\n")
    assert "own mode" in armlet("plot embeddings navigation-mmaml-2.safetensors --tasks 40").stdout
    assert (tmp_path / "embeddings.png").read_bytes().startswith(b"\x89PNG")
