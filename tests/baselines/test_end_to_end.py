import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.baselines.end_to_end.agent import (
    Recipe,
    load_agent,
    shipped_weights,
    train_agent,
    validate,
)
from armlet.baselines.end_to_end.forms import Form
from armlet.baselines.end_to_end.instructions import LEXICON, in_english, words
from armlet.baselines.end_to_end.network import facts_of, padded
from armlet.baselines.end_to_end.programs import LONG, SHORT, depth_of, lines_of
from armlet.baselines.end_to_end.scenes import CAST, random_scene
from armlet.baselines.end_to_end.tasks import held_out_tasks, random_tasks
from armlet.benchmarks import Settings, run_benchmark
from armlet.envs.domains import parse_program
from armlet.envs.tabletop.layout import layout_problem
from armlet.envs.tabletop.support import NOTHING
from armlet.envs.tabletop.twin import Twin

seeds = st.integers(0, 2**32)
quickly = settings(max_examples=10, deadline=None, derandomize=True)

INSIDE = 'if "red".clear:\n    pick("red")\n    place("bin")\n    pick("blue")\n    place(table)\n'
AFTER = 'if "red".clear:\n    pick("red")\n    place("bin")\npick("blue")\nplace(table)\n'


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def short():
    return held_out_tasks(SHORT, "validation", 100, rng())


@pytest.fixture(scope="module")
def long():
    return held_out_tasks(LONG, "validation", 10, rng())


@quickly
@given(seeds)
def test_scenes_are_possible(seed):
    scene = random_scene(rng(seed))
    assert tuple(scene.names) == CAST
    assert layout_problem(scene.objects) is None
    assert NOTHING not in Twin(scene).support[:4]


def test_every_long_program_is_longer_and_deeper_than_every_short_one(short, long):
    def sizes(tasks):
        texts = [str(task.program).splitlines() for task in tasks]
        depths = [max(len(line) - len(line.lstrip()) for line in text) // 4 for text in texts]
        return np.array([[len(text) for text in texts], depths]).T

    assert (sizes(long).min(axis=0) > sizes(short).max(axis=0)).all()
    bodies = [task.program.module.body for task in (*short, *long)]
    assert [[lines_of(x), depth_of(x)] for x in bodies] == sizes([*short, *long]).tolist()


def test_a_task_is_not_done_at_its_start_and_is_done_by_its_moves(short, long):
    for task in (*short, *long):
        twin = task.start.copy()
        assert not task.is_done_in(twin)
        for block, target in task.moves.tolist():
            twin.act("pick", block)
            twin.act("place", target)
        assert task.is_done_in(twin)


def test_parts_share_no_program_even_from_one_seed():
    train, test = (
        {str(task.program) for task, *_ in random_tasks(SHORT, part, 100, rng())}
        for part in ("train", "test")
    )
    assert len(train) == len(test) == 100
    assert not train & test


@pytest.mark.parametrize("form", Form)
def test_words_tell_where_a_branch_ends(form):
    def read(text):
        return [LEXICON[word] for word in words(parse_program(text), form, rng())]

    closers = {"dedent", ";"}
    inside, after = read(INSIDE), read(AFTER)
    assert not closers & set(inside[: inside.index("blue")])
    assert closers & set(after[: after.index("blue")])


@pytest.mark.parametrize("form", Form)
def test_long_programs_use_no_word_that_short_ones_lack(form, short, long):
    known, needed = (
        {word for task in tasks for word in words(task.program, form, stream)}
        for tasks, stream in ((short, rng()), (long, rng()))
    )
    assert needed <= known


def test_the_wording_varies_and_names_the_objects_in_order():
    sentences = {in_english(parse_program(INSIDE), rng(seed)) for seed in range(10)}
    assert len(sentences) > 5
    for sentence in sentences:
        named = re.findall(r"\b(red|bin|blue|table)\b", sentence)
        assert named == ["red", "red", "bin", "blue", "table"]


def test_a_choice_depends_neither_on_later_steps_nor_on_padding(long):
    network, task = load_agent(shipped_weights(Form.TOKENS)).network, long[0]
    instruction = torch.tensor(words(task.program, Form.TOKENS, rng()))
    facts, moves = facts_of(task.states)[None], torch.from_numpy(task.moves % 8)[None]
    whole = network(padded([instruction, instruction.repeat(2)])[:1], facts, moves)
    start = network(instruction[None], facts[:, :2], moves[:, :1])
    for all_steps, two_steps in zip(whole, start, strict=True):
        torch.testing.assert_close(all_steps[:, :2], two_steps, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("form", Form)
def test_shipped_networks_follow_short_programs(form):
    agent = load_agent(shipped_weights(form))
    assert agent.form == form
    assert validate(agent, 100, seed=1) >= 70


def test_training_lowers_the_loss(short):
    first, later = (train_agent(Recipe(form=Form.TOKENS).with_steps(n), 0) for n in (1, 20))
    assert later.loss(short, rng()) < 0.9 * first.loss(short, rng())


def test_the_command_writes_weights_that_load(tmp_path):
    command = [sys.executable, "-m", "armlet", "train", "end-to-end", "sentences", "--steps", "2"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "of 500 new programs" in result.stdout
    assert load_agent(tmp_path / "sentences.safetensors").form == Form.SENTENCES


def test_the_benchmark_runs_long_programs_on_the_arm():
    figures = {x.name: x.value for x in run_benchmark("program-guided", Settings(quick=True))}
    assert figures["lines/long"] > figures["lines/short"]
    assert figures["program-guided/long"] == 1
    assert {"tokens/long", "sentences/long", "tokens/short", "sentences/short"} <= set(figures)
