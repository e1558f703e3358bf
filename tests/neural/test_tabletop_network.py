"""The network on the tabletop: what it is trained on, and what it proposes."""

import itertools
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from armlet.dsl.derivations import PAD
from armlet.dsl.recognition import tokens_of
from armlet.envs.domains import parse_program
from armlet.envs.tabletop.support import NOTHING
from armlet.envs.tabletop.vocabulary import TABLE
from armlet.synthesis.from_demos.moves import Move
from armlet.synthesis.from_demos.plays import play, result
from armlet.synthesis.from_demos.sketches import sketch
from armlet.synthesis.lessons.lessons import TEST_BLOCKS, Lesson, taught
from armlet.synthesis.lessons.settings import Setting
from armlet.synthesis.neural.tabletop.corpus import draw_corpus
from armlet.synthesis.neural.tabletop.proposals import likeliest, propose
from armlet.synthesis.neural.tabletop.statements import is_held_out, tabletop_grammar

TWO_PHASES = """\
pick(largest(blocks))
place(first(pads))
for block in blocks where on(table) and color == green:
    pick(block)
    place(first(bins))
"""
BRANCHES = """\
for block in blocks where color != red and not any(bins where color == block.color) by size:
    pick(block)
    if block.color == blue:
        place(table)
    elif any(pads where color == block.color):
        place(first(pads where color == block.color))
    else:
        place(first(bins))
"""


@pytest.fixture(scope="module")
def lesson():
    task = Lesson(parse_program(TWO_PHASES), Setting(bins=(1,), pads=(1,), named=("green",)))
    return next(filter(None, (taught(task, Random(seed)) for seed in range(20))))


@pytest.mark.parametrize("text", [TWO_PHASES, BRANCHES])
def test_the_grammar_says_a_program_as_people_do(text):
    grammar = tabletop_grammar()
    assert str(grammar.program(tokens_of(parse_program(text), grammar))) == text


def test_the_corpus_has_programs_that_work_and_none_that_is_held_out():
    grammar, corpus = tabletop_grammar(), draw_corpus(1500, np.random.default_rng(0))
    assert len(corpus.programs) > 50
    for rows, places in zip(corpus.programs, corpus.places, strict=True):
        text = "".join(str(grammar.program(corpus.statements[row])) for row in rows[rows != PAD])
        assert not is_held_out(text)
        states = [corpus.scenes.states[at, : corpus.scenes.sizes[at]] for at in places]
        assert all(play(parse_program(text), states))


def test_a_program_is_held_out_in_any_colors_or_in_none():
    sources = [
        f"blocks where color {sign} red{order}"
        for sign in ("==", "!=")
        for order in ("", " by size")
    ]
    places = ["table", "first(bins)", "first(pads)", "largest(blocks)", "first(pads where clear)"]
    texts = [
        f"for block in {x}:\n    pick(block)\n    place({y})\n" for x in sources for y in places
    ]
    held = [*map(is_held_out, texts)]
    assert 0 < sum(held) < len(held) / 2
    assert held == [is_held_out(text.replace("red", "blue")) for text in texts]


def test_proposals_make_the_demos_moves_and_one_does_the_task(lesson):
    proposed = [*itertools.islice(propose(lesson.demos), 5)]
    states = [demo.twin().state for demo in lesson.demos]
    meant = [*map(result, play(lesson.program, states))]
    assert all([*map(result, play(program, states))] == meant for program in proposed)
    larger = [*itertools.islice(lesson.more_demos(Random(0), TEST_BLOCKS), 6)]
    assert larger
    assert any(all(lesson.is_done_by(program, demo) for demo in larger) for program in proposed)


@pytest.mark.parametrize(("color", "said"), [("magenta", True), ("teal", False)])
def test_a_color_that_training_never_had_is_said_if_it_has_a_word(color, said):
    demos = []
    for others in (("red", "blue"), ("green", "red"), ("blue", "blue"), ("white", "green")):
        sizes = Random(len(demos)).sample([0.03, 0.035, 0.04, 0.045], 4)
        blocks = [("block", *pair) for pair in zip((color, color, *others), sizes, strict=True)]
        start = sketch([*blocks, ("bin", "black", 0.18)], [TABLE] * 4 + [NOTHING])
        demos.append(replace(start, moves=(Move(0, 4), Move(1, 4))))
    texts = [str(program) for program in itertools.islice(propose(demos), 1)]
    assert any(f"color == {color}" in text for text in texts) == said
    assert (f"color == {color}" in str(likeliest(demos))) == said
