from dataclasses import replace

import numpy as np
import pytest
from faults import BINNING, EXAMPLES, TOWER, aside, binning_scene, crooked, tower_scene

from armlet import (
    Block,
    Camera,
    SceneSampler,
    Shove,
    TabletopWords,
    Tally,
    diagnose,
    load_program,
    parse_program,
    run_scenes,
)
from armlet.benchmarks import Settings, run_benchmark
from armlet.benchmarks._faults import write_noisy
from armlet.skills import scripted
from armlet.skills.protocol import Command


def diagnosis(program=BINNING, scene=None, **options):
    (found,) = diagnose(program, [scene or binning_scene()], **options)
    return found


def named(found):
    return [(cause.kind, cause.name) for cause in found.causes]


def with_block(scene, index, **changes):
    objects = list(scene.objects)
    objects[index] = replace(objects[index], **changes)
    return replace(scene, objects=tuple(objects))


def drop(seen):
    action, done = scripted.transition(seen)
    action[:, 4] = 0.08
    return Command(action, done)


def broken(_):
    raise RuntimeError("loose cable")


def test_a_healthy_run_has_no_cause_and_needs_no_experiment():
    found = diagnosis(scene=replace(binning_scene(), camera=Camera(noise=0.003)))
    assert (found.run.status, found.cause.kind, found.also, found.steps) == ("done", "none", (), 0)


def test_the_cause_may_lie_calls_before_the_symptom():
    found = diagnosis(TOWER, tower_scene(), use={"place": crooked})
    assert found.run.failure.module != "place"
    assert (named(found), found.cause.line) == ([("skill", "place")], 5)
    guilty = found.run.calls[found.cause.call]
    assert guilty.module == "place" and guilty.action < found.run.actions_done - 2
    assert "swapping that one call removes" in found.cause.proof
    assert found.swapped.status == "done"


@pytest.mark.parametrize(
    ("name", "module", "kind", "line"),
    [
        ("pick", aside, "skill", 2),
        ("place", "none", "skill", 3),
        ("place", broken, "skill", 3),
        ("to-place", drop, "transition", 3),
        ("to-pick", broken, "transition", 2),
        ("perception", lambda seen: seen.poses + np.array([0.035, 0.035, 0, 0]), "perception", 2),
        ("perception", broken, "perception", None),
    ],
)
def test_the_module_is_named(name, module, kind, line):
    found = diagnosis(use={name: module})
    assert (named(found), found.cause.line) == ([(kind, name)], line)


def test_a_missing_transition_is_blamed_and_not_the_skill_that_then_knocks_a_tower():
    scenes = [SceneSampler(blocks=6, tower=5, bins=1)(np.random.default_rng(n)) for n in range(4)]
    failed = [x for x in diagnose(BINNING, scenes, use=["to-pick=none"]) if x.run.failure]
    assert failed and all(named(found) == [("transition", "to-pick")] for found in failed)


def test_noisy_weights_are_named(tmp_path):
    path = write_noisy("pick", 0.5, np.random.default_rng(0), tmp_path / "noisy.safetensors")
    assert named(diagnosis(use=[f"pick={path}"])) == [("skill", "pick")]


def test_a_module_that_is_swapped_and_sound_is_not_blamed():
    sound = {"pick": lambda seen: scripted.pick(seen), "to-pick": "scripted"}
    assert named(diagnosis(use={**sound, "to-place": drop})) == [("transition", "to-place")]


def test_two_faults_are_both_named_though_the_run_meets_only_one():
    found = diagnosis(use={"pick": aside, "to-place": drop})
    assert {call.module for call in found.run.calls} == {"to-pick", "pick"}
    assert named(found) == [("skill", "pick"), ("transition", "to-place")]


def test_a_users_skill_with_no_reference_is_named():
    use = [EXAMPLES / "parts" / "workshop.py", "stamp=none"]
    program = load_program(EXAMPLES / "parts" / "stamp_heavy.arm", use)
    found = diagnosis(program, EXAMPLES / "parts" / "workshop.toml", use=use)
    assert (named(found), found.cause.line) == ([("skill", "stamp")], 2)


def test_a_users_attribute_that_raises_is_named():
    words = TabletopWords()

    @words.attribute
    def shiny(block: Block) -> bool:
        raise KeyError(block.name)

    program = parse_program("for b in blocks where shiny:\n    reach(b)\n", use=[words])
    assert named(diagnosis(program, use=[words])) == [("perception", "shiny")]


def test_it_says_so_when_it_cannot_tell():
    starts = []

    def once_off(seen):
        """Only in its first run, it puts the blocks out of reach for a moment."""
        starts.extend(seen.step[seen.step == 0])
        return seen.poses + np.outer(seen.step == 1, (0.5 * (len(starts) == 1), 0, 0, 0))[:, None]

    found = diagnosis(use={"perception": once_off})
    assert found.run.failure.module == "pick"
    assert found.cause.kind == "unknown" and "does not repeat" in found.cause.reason


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"size": 0.09, "position": (0.45, 0.1, 0.045)}, "too wide"),
        ({"mass": 8.0}, "too heavy"),
        ({"position": (0.9, 0.1, 0.02)}, "out of reach"),
        ({"friction": 0.0, "mass": 1.0}, "friction of 0"),
    ],
)
def test_the_scene_is_blamed_with_the_reason(changes, why):
    found = diagnosis(scene=with_block(binning_scene(), 1, **changes))
    assert named(found) == [("scene", "b")] and why in found.cause.reason


def test_a_shove_is_the_scenes_fault():
    scene = replace(binning_scene(), shoves=(Shove(0.5, "b", (3.0, 0.0, 0.0)),))
    found = diagnosis(scene=scene)
    assert found.cause.kind == "scene" and "shoves" in found.cause.reason


def test_a_missed_expect_blames_the_line_whose_edit_meets_it():
    text = "for b in blocks where color == blue:\n    pick(b)\n    place(first(bins))\n"
    found = diagnosis(parse_program(text + "expect all(blocks where color == red, inside(bins))\n"))
    assert (found.run.failure.line, found.cause.kind, found.cause.line) == (4, "program", 1)
    assert "move 1 puts blue block b into" in found.cause.reason
    assert "blocks where color == red:" in str(found.edit)


@pytest.fixture(scope="module")
def demos():
    scenes = [SceneSampler(blocks=n, bins=1, pads=1)(np.random.default_rng(n)) for n in (2, 3, 4)]
    return [run.demo() for run in run_scenes(BINNING, scenes, trace=True)]


def test_a_program_for_another_task_is_blamed_though_its_run_is_done(demos):
    stacking = parse_program("for b in blocks:\n    pick(b)\n    place(first(pads))\n")
    found = diagnosis(stacking, demos=demos)
    assert (found.run.status, found.cause.kind, found.cause.line) == ("done", "program", 3)
    assert "move 1 puts red block a onto" in found.cause.reason


def test_another_order_or_another_way_to_the_same_end_is_no_fault(demos):
    ordered = "for b in blocks by size:\n    pick(b)\n    place(first(bins))\n"
    roundabout = "pick(first(blocks))\nplace(table)\n" + ordered
    for text in (ordered, roundabout):
        assert diagnosis(parse_program(text), demos=demos).cause.kind == "none"


def test_an_order_that_the_demos_keep_is_part_of_the_task():
    scenes = [SceneSampler(blocks=4, pads=1)(np.random.default_rng(n)) for n in range(4)]
    towers = [run.demo() for run in run_scenes(TOWER, scenes, trace=True)]
    any_order = parse_program("for b in blocks:\n    pick(b)\n    place(first(pads))\n")
    found = diagnosis(
        any_order, SceneSampler(blocks=3, pads=1)(np.random.default_rng(7)), demos=towers
    )
    assert (found.cause.kind, found.cause.line) == ("program", 1)
    assert "by size descending" in str(found.edit)


def test_a_faulty_skill_and_a_wrong_program_are_both_named(demos):
    stacking = parse_program("for b in blocks:\n    pick(b)\n    place(first(pads))\n")
    found = diagnosis(stacking, demos=demos, use={"pick": aside})
    assert named(found) == [("skill", "pick"), ("program", None)]


def test_many_runs_give_rates_and_the_circumstance_of_failure():
    def clumsy(seen):
        return scripted.pick(
            seen._replace(goal=seen.goal + np.outer(seen.size < 0.032, (0, 0, 0.05, 0)))
        )

    rng, tally = np.random.default_rng(0), Tally()
    scenes = [SceneSampler(blocks=2, bins=1, sizes=(0.026, 0.05))(rng) for _ in range(24)]
    for found in diagnose(BINNING, scenes, use={"pick": clumsy}, retries=0):
        tally.add(found)
    small = sum(any(o.size < 0.032 for o in scene.objects) for scene in scenes)
    ((culprit, line, runs),) = tally.rows()
    assert (culprit, line, runs.count, runs.of) == ("pick", 2, small, 24)
    assert runs.interval[0] < runs.rate < runs.interval[1]
    (pattern,) = tally.patterns()
    assert str(pattern).startswith("pick fails on blocks under 3") and pattern.without.count == 0


def test_the_benchmark_runs():
    rows = {x.name: x.value for x in run_benchmark("diagnosis", Settings(quick=True))}
    assert rows["top-1"] == rows["healthy/none"] == 1
