import pickle
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.dsl.batch import Batch
from armlet.dsl.derivations import PAD
from armlet.dsl.grammar import grammar_for
from armlet.dsl.productions import Dialect
from armlet.dsl.recognition import tokens_of
from armlet.dsl.types import CONDITION, NUMBER, a_list, an_object
from armlet.dsl.vocabulary import Action, Perception, Vocabulary
from armlet.envs.domains import parse_program
from armlet.envs.karel.vocabulary import KAREL
from armlet.envs.tabletop.vocabulary import TABLETOP
from armlet.errors import InputError
from armlet.synthesis.latent.chance import ChanceWorlds
from armlet.synthesis.search.mutation import mutate

GARDEN = Vocabulary(
    name="garden",
    actions=(Action("water", (an_object(), NUMBER)), Action("rest")),
    perceptions=(
        Perception("plants", (), a_list()),
        Perception("dry", (an_object(),), CONDITION),
        Perception("hour", (), NUMBER),
    ),
)
EXTRAS = Dialect(symbols=("teal",), numbers=(Decimal("0.04"),))
GRAMMARS = [grammar_for(KAREL), grammar_for(TABLETOP, EXTRAS), grammar_for(GARDEN)]
every_grammar = pytest.mark.parametrize("grammar", GRAMMARS, ids=lambda g: g.vocabulary.name)


def mutants(grammar, rng):
    programs = grammar.sample(8, rng)
    for _ in range(rng.integers(30)):
        programs = mutate(grammar.tables, programs, rng)
    return programs


@every_grammar
@given(seed=st.integers(0, 2**32))
@settings(max_examples=25, derandomize=True, deadline=None)
def test_tokens_act_as_their_printed_text_does(grammar, seed):
    rng = np.random.default_rng(seed)
    programs, worlds = mutants(grammar, rng), ChanceWorlds.draw(grammar.vocabulary, 8, 20, rng)
    printed = Batch.of([grammar.program(tokens) for tokens in programs])
    assert np.array_equal(worlds.run(printed)[0], worlds.run(grammar.compile(programs))[0])


@pytest.mark.parametrize("vocabulary", [KAREL, TABLETOP, GARDEN], ids=lambda v: v.name)
def test_a_printed_program_is_recognized(vocabulary):
    grammar = grammar_for(vocabulary)
    for tokens in grammar.sample(60, np.random.default_rng(0)):
        program = grammar.program(tokens)
        assert str(grammar.program(tokens_of(program, grammar))) == str(program)


def test_recognition_ignores_the_names_of_variables():
    grammar = grammar_for(TABLETOP)
    text = "for b in blocks where clear(b):\n    pick(b)\n    place(table)\n"
    assert "block in blocks where clear" in str(
        grammar.program(tokens_of(parse_program(text), grammar))
    )
    with pytest.raises(InputError, match="not among"):
        tokens_of(parse_program("b = first(blocks)\npick(b)"), grammar)


@every_grammar
def test_samples_fit_their_room_and_mutants_differ(grammar):
    rng = np.random.default_rng(0)
    programs = grammar.sample(500, rng, room=12)
    assert (programs != PAD).sum(axis=1).max() == 12
    assert (mutate(grammar.tables, programs, rng) != programs).any(axis=1).mean() > 0.95


def test_a_barred_token_never_occurs():
    grammar = grammar_for(KAREL, Dialect(emphasis=(("repeat", 0.0), ("move", 0.0))))
    rng = np.random.default_rng(0)
    programs = mutate(grammar.tables, grammar.sample(2000, rng), rng)
    assert not np.isin(programs, [grammar.tokens["repeat"], grammar.tokens["move"]]).any()


def test_a_grammar_travels_to_a_worker():
    assert pickle.loads(pickle.dumps(GRAMMARS[0])).tokens == GRAMMARS[0].tokens


def test_a_vocabulary_with_nothing_to_do_is_refused():
    with pytest.raises(InputError, match="no action"):
        grammar_for(Vocabulary(name="idle", actions=(), perceptions=()))
