"""Search and synthesis in a user's domain, and the compiled driver against plain Python."""

import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yard import yard

from armlet import Budget, Domain, InputError, JobError, parse_program, run_domain, search
from armlet import task_named as named
from armlet.envs.custom.world_files import write_worlds
from armlet.envs.domains import domain_of
from armlet.synthesis.search import custom
from armlet.synthesis.search.imitation import synthesize_in_domain
from armlet.synthesis.search.task import batch_of, play_all

LIFT = Path(__file__).parents[2] / "examples" / "worlds" / "lift.py"
FEW = Budget(evaluations=20_000)


def test_the_example_is_short_and_its_program_scales():
    assert len((LIFT).read_text().splitlines()) < 60
    found = search(named("lift/serve", use=LIFT), FEW)
    assert all(run.solved for run in run_domain(found.program, 20, task="serve", size=40))


def test_a_search_over_objects():
    found = search(named("yard/sort", use=yard), FEW)
    assert all(run.solved for run in run_domain(found.program, 10, task="sort", size=12))


def test_workers_and_forgetting_change_nothing(monkeypatch):
    task, budget = named("lift/serve", use=LIFT), Budget(evaluations=1500)
    alone = str(search(task, budget).program)
    assert str(search(task, budget, workers=2).program) == alone
    monkeypatch.setattr(custom, "FORGET_AT_BYTES", 0)
    assert str(search(task, budget).program) == alone


@pytest.mark.parametrize("name", ["yard/sort", "lift/serve"])
@settings(max_examples=15, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_the_tables_agree_with_plain_python(name, seed):
    task, rng = named(name, use=[yard, LIFT]), np.random.default_rng(seed)
    domain = domain_of(task.vocabulary)
    start = domain.draw(rng, None, None)
    programs = [task.grammar.program(tokens) for tokens in task.grammar.sample(5, rng, room=14)]
    arena = custom.DomainSearchTask(task.vocabulary, name, worlds=(start,)).arena(rng)
    returns = play_all(arena, batch_of(task, programs))[:, 0]
    for program, earned in zip(programs, returns, strict=True):
        (run,) = run_domain(program, [copy.deepcopy(start)], task=name)
        assert earned == pytest.approx(run.episode_return - custom.FAILURE_COST * bool(run.failure))


@dataclass
class Count:
    value: int = 0


def counter(score, **options):
    domain = Domain("counter")
    domain.start(lambda rng: Count())
    domain.task(name="t", **options)(score)

    @domain.action
    def add(world: Count) -> None:
        world.value += 1

    return domain


def test_a_loop_that_only_counts_is_not_taken_for_endless():
    domain = counter(lambda world: world.value == 1)
    task = named("counter/t", use=domain)
    texts = ["n = 0\nwhile n < 9:\n    n = n + 1\nadd()\n", "add()\nwhile true:\n    pass\n"]
    programs = [parse_program(f"domain counter\n{text}", use=domain) for text in texts]
    returns = play_all(task.arena(np.random.default_rng(0)), batch_of(task, programs))
    assert returns[:, 0].tolist() == [1, 1 - custom.FAILURE_COST]


def test_costs_and_other_scales():
    domain = counter(lambda world: 10 * (world.value >= 3), best=7, cost=1, steps=20, starts=2)
    found = search(named("counter/t", use=domain), Budget(evaluations=500))
    (run,) = run_domain(found.program, 1, task="t")
    assert (found.solved, run.solved, run.episode_return, len(run.actions)) == (True, True, 7, 3)


def test_a_score_above_the_best_is_refused():
    with pytest.raises(InputError, match=r"more than 1.*best="):
        search(named("counter/t", use=counter(lambda world: world.value)), FEW)


def test_a_bug_in_a_word_stops_the_search():
    domain = counter(lambda world: world.value == 5)

    @domain.perception
    def odd(world: Count) -> bool:
        return [False, True][world.value]

    with pytest.raises(JobError, match=r"(?s)odd raised IndexError.*search.py:\d+.*Count\(value="):
        search(named("counter/t", use=domain), FEW)


def test_state_outside_the_world_cannot_pass_for_a_success():
    domain, outside = counter(lambda world: world.value == 1, starts=4), [True]

    @domain.action
    def once(world: Count) -> None:
        world.value += outside[0]
        outside[0] = False

    task = named("counter/t", use=domain)
    program = parse_program("domain counter\nonce()\n", use=domain)
    assert play_all(task.arena(np.random.default_rng(0)), batch_of(task, [program])).min() == 1
    with pytest.raises(JobError, match="does not solve"):
        task.check(program)


def demos_of(program, count, folder, **options):
    runs = run_domain(program, count, keep=True, **options)
    paths = [folder / f"{len(list(folder.iterdir())) + n}.jsonl" for n in range(count)]
    for run, path in zip(runs, paths, strict=True):
        write_worlds(domain_of(program.vocabulary), run.worlds, path)
    return paths


def test_demos_with_objects_give_a_program_and_a_wrong_one_is_set_aside(tmp_path):
    text = "domain yard\nfor c in crates:\n    load(c, first(trucks where cargo {} c.cargo))\n"
    right, wrong = (parse_program(text.format(sign), use=yard) for sign in ("==", "!="))
    demos = demos_of(right, 3, tmp_path, size=4)
    found = synthesize_in_domain(right.vocabulary, demos)
    assert all(run.solved for run in run_domain(found.program, 10, task="sort", size=9))
    assert not found.set_aside
    (odd,) = demos_of(wrong, 1, tmp_path, size=4)  # from the same start as the first
    found = synthesize_in_domain(right.vocabulary, [*demos, odd], seconds=2)
    assert [miss.demo for miss in found.set_aside] == [str(odd)]
    with pytest.raises(JobError, match="fits most"):
        synthesize_in_domain(right.vocabulary, [demos[0], odd], seconds=0.2)
