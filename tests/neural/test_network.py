"""The network: in torch, in numpy, and trained for a user's domain."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from armlet.envs.custom.run import run_domain
from armlet.envs.custom.world_files import write_worlds
from armlet.envs.domains import load_program
from armlet.envs.karel.generator import karel_grammar
from armlet.errors import InputError
from armlet.skills.learning.networks import load_into
from armlet.skills.learning.training import curve_path
from armlet.synthesis.neural.catalog import lessons_for
from armlet.synthesis.neural.config import SHIPPED, NetworkConfig, Readings
from armlet.synthesis.neural.domain_rows import DomainReader, propose_in_domain
from armlet.synthesis.neural.model import Demo2Program
from armlet.synthesis.neural.proposer import Proposer
from armlet.synthesis.neural.training import train_network
from armlet.weights import load_weights

WORLDS = Path(__file__).parents[2] / "examples" / "worlds"
USE = [str(WORLDS / "lift.py")]


@pytest.fixture(scope="module")
def weights():
    return load_weights(SHIPPED / "karel.safetensors")


@pytest.fixture(scope="module")
def demos():
    rng = np.random.default_rng(0)
    return [(rng.random((length, 10)) < 0.3).astype(np.float32) for length in (9, 4, 12)]


def test_numpy_gives_the_odds_that_torch_does(weights, demos):
    model = Demo2Program(karel_grammar(), weights.config_as(NetworkConfig))
    load_into(model, weights)
    rows = np.array([[np.pad(x, ((0, 12 - len(x)), (0, 0)), constant_values=1) for x in demos]])
    programs, odds = Proposer(karel_grammar(), weights, 10).propose(demos, 8)
    with torch.no_grad():
        vectors, _ = model.summarizer(Readings(rows, np.array([[9, 4, 12]])))
        expected = model.decoder.log_likelihood(vectors.expand(len(programs), -1), programs)
    assert len({*map(bytes, programs)}) == 8
    assert odds == pytest.approx(expected.numpy(), abs=1e-3)
    assert (np.diff(odds) <= 0).all()


def test_the_order_of_the_demos_does_not_matter(weights, demos):
    proposer = Proposer(karel_grammar(), weights, 10)
    assert proposer.summarize(demos) == pytest.approx(proposer.summarize(demos[::-1]), abs=1e-4)


def test_weights_that_do_not_fit_are_refused(weights):
    with pytest.raises(InputError, match="not for 'karel'"):
        Proposer.load(karel_grammar(), SHIPPED / "tabletop.safetensors", 10)
    arrays = {name: x for name, x in weights.arrays.items() if name != "decoder.head.bias"}
    with pytest.raises(InputError, match="do not fit"):
        Proposer(karel_grammar(), replace(weights, arrays=arrays), 10)


def test_the_shipped_weights_are_small_and_say_how_they_were_made():
    paths = sorted(SHIPPED.glob("*.safetensors"))
    assert [path.stem for path in paths] == ["karel", "tabletop"]
    assert sum(path.stat().st_size for path in paths) < 6e6
    for path in paths:
        assert load_weights(path).command.startswith(f"armlet train demo2program {path.stem} ")


def test_a_network_for_a_users_domain_learns_and_proposes(tmp_path):
    lessons = lessons_for("lift", np.random.default_rng(0), 20, USE)
    output = tmp_path / "lift.safetensors"
    train_network(replace(lessons, batch=16), 120, output=output)
    losses = np.genfromtxt(curve_path(output), delimiter=",", names=True)["program"]
    assert losses[-30:].mean() < 0.8 * losses[:10].mean()

    program = load_program(WORLDS / "lift.arm", USE)
    reader, paths = DomainReader(program.vocabulary), []
    for number, run in enumerate(run_domain(program, 4, keep=True)):
        paths.append(tmp_path / f"{number}.jsonl")
        write_worlds(reader.interpreter.domain, run.worlds, paths[-1])
        ups = reader.read(run.worlds)[:, program.vocabulary.index["up"]].sum()
        assert ups == run.actions.count("up()")
    proposed = propose_in_domain(program.vocabulary, paths, output)
    assert len({*map(str, proposed)}) == len(proposed) > 10
