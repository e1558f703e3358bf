from pathlib import Path

import numpy as np
import pytest
import torch

from armlet.dsl.derivations import PAD
from armlet.dsl.grammar import grammar_for
from armlet.dsl.types import CONDITION
from armlet.dsl.vocabulary import Action, Perception, Vocabulary
from armlet.envs.domains import load_program
from armlet.errors import InputError
from armlet.skills.learning.networks import seeded
from armlet.synthesis.latent.decoder import MaskedDecoder
from armlet.synthesis.latent.plots import between, plot_space
from armlet.synthesis.latent.training import VaeTraining, agreement, draw_corpus, train_vae
from armlet.synthesis.latent.vae import ProgramVae
from armlet.synthesis.search.cem import CrossEntropy, LatentSampling
from armlet.synthesis.search.choices import task_named
from armlet.synthesis.search.grammars import usual_grammar
from armlet.synthesis.search.loop import Budget, search

EXAMPLES = Path(__file__).parents[2] / "examples"
LIFT = Vocabulary(
    name="lift",
    actions=(Action("up"), Action("down")),
    perceptions=(Perception("at_top", (), CONDITION),),
)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.mark.parametrize("domain", ["karel", "tabletop"])
def test_even_an_untrained_decoder_writes_only_valid_programs(domain):
    grammar = usual_grammar(domain)
    with seeded(0):
        decoder, vectors = MaskedDecoder(grammar, 4, 8, 8), 5 * torch.randn(60, 4)
        programs = decoder.decode(vectors, temperature=1.0)
    assert len({str(grammar.program(tokens)) for tokens in programs}) > 30
    assert (decoder.log_likelihood(vectors, programs) > -1000).all()


@pytest.mark.parametrize("domain", ["karel", "tabletop"])
def test_the_shipped_vae_reconstructs_most_short_programs(domain):
    vae = ProgramVae.load(usual_grammar(domain))
    corpus = draw_corpus(vae.grammar, 5000, np.random.default_rng(99))
    programs = corpus[(corpus != PAD).sum(axis=1) <= 12]
    assert (vae.decoder.decode(vae.encode(programs)[0]) == programs).all(axis=1).mean() > 0.6


def test_a_users_vocabulary_trains_and_loads(tmp_path):
    grammar, path = grammar_for(LIFT), tmp_path / "lift.safetensors"
    train_vae(grammar, VaeTraining(steps=40, batch=32, draws_per_step=50), output=path)
    curve = np.genfromtxt(path.with_suffix(".curve.csv"), delimiter=",", names=True)
    assert curve["policy"][-5:].mean() < curve["policy"][:5].mean()
    assert ProgramVae.load(grammar, path).config.tokens == tuple(grammar.tokens)
    with pytest.raises(InputError, match="not for the vocabulary 'karel'"):
        ProgramVae.load(usual_grammar("karel"), path)


def test_agreement_is_the_share_before_the_first_difference():
    original = np.array([[[1, 2, 3, 4, 0]]] * 3)
    decoded = np.array([[[1, 2, 3, 4, 0]], [[1, 2, 0, 0, 0]], [[2, 2, 3, 4, 0]]])
    assert agreement(decoded, original) == pytest.approx([1, 0.5, 0], abs=1e-5)


def test_cem_beats_sampling_from_its_decoder():
    task, budget = task_named("karel/seeder"), Budget(evaluations=15_000)
    assert search(task, budget, CrossEntropy()).score > search(task, budget, LatentSampling()).score


def test_cem_solves_a_tabletop_goal():
    task = task_named("expect all(blocks, inside(bins))", [EXAMPLES / "goals" / "table.toml"])
    assert search(task, Budget(evaluations=5000), CrossEntropy()).solved


def test_the_line_between_two_programs_is_drawn(tmp_path):
    vae = ProgramVae.load(usual_grammar("karel"))
    ends = [load_program(EXAMPLES / "karel" / x) for x in ("topoff-draft.arm", "corners.leaps")]
    line = between(vae, *ends)
    plot_space(vae, tmp_path / "space.png", np.random.default_rng(0), line)
    assert line[0].program.module == ends[0].module
    assert len(line) > 2
    assert (tmp_path / "space.png").stat().st_size > 10_000
