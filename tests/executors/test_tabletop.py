import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from armlet.envs.domains import parse_program
from armlet.envs.tabletop.sampling import SceneSampler
from armlet.envs.tabletop.scene import Scene, SceneObject
from armlet.errors import InputError
from armlet.executors.tabletop import run_scene, run_scenes
from armlet.skills import scripted

ALL_INTO = "for block in blocks:\n    pick(block)\n    place(first({}))\n"
TO_BIN, TO_PAD = (parse_program(ALL_INTO.format(kind)) for kind in ("bins", "pads"))
BIN = SceneObject("box", "bin", "blue", 0.18, (0.5, 0.25, 0.0))
PAD = SceneObject("mark", "pad", "blue", 0.08, (0.5, 0.2, 0.0))
SCRIPTED = {"skills": "scripted", "transitions": "scripted", "perception": "scripted"}


def block(name="a", size=0.04, x=0.5, y=-0.1, level=0, **options):
    return SceneObject(name, "block", "red", size, (x, y, size * (level + 0.5)), **options)


def loose(count, size):
    spots = itertools.product((0.33, 0.43, 0.53, 0.63), (-0.3, -0.2, -0.1, 0.0))
    return [block(f"b{i}", size, *next(spots), yaw=i) for i in range(count)]


def run(program, *objects, **use):
    program = parse_program(program) if isinstance(program, str) else program
    return run_scene(program, Scene(objects), use=SCRIPTED | use)


def sample(count, **options):
    rng = np.random.default_rng(0)
    return [SceneSampler(**options)(rng) for _ in range(count)]


def inside(box, result):
    points = [at for name, at in result.positions.items() if name != box.name]
    return all(max(map(abs, box.local(x, y))) < box.size / 2 for x, y, _ in points)


def test_a_tower_of_seven_is_rebuilt_on_a_pad():
    tower = [block(f"b{level}", level=level) for level in range(7)]
    result = run(TO_PAD, PAD, *tower)
    assert (result.status, result.retries) == ("done", 0)
    for level in range(7):
        assert math.dist(result.positions[f"b{6 - level}"], (0.5, 0.2, 0.02 + 0.04 * level)) < 0.003


@pytest.mark.parametrize(
    ("count", "size", "box"),
    [
        (6, 0.05, replace(BIN, yaw=0.6)),
        (12, 0.03, BIN),
        (1, 0.05, replace(BIN, size=0.06)),
        (9, 0.05, replace(BIN, size=0.28, position=(0.5, 0.26, 0.0))),
    ],
)
def test_bins_are_packed_in_one_layer(count, size, box):
    result = run(TO_BIN, box, *loose(count, size))
    assert result.status == "done" and inside(box, result)
    assert max(z for *_, z in result.positions.values()) < 0.55 * size


def test_blocks_come_out_of_a_full_bin_onto_free_spots_and_go_back():
    text = ALL_INTO.format("bins")
    there_and_back = text + text.replace("first(bins)", "table") + text
    result = run(there_and_back, BIN, *loose(6, 0.05))
    assert result.status == "done" and inside(BIN, result)
    assert len(result.calls) == 3 * 6 * 4


def test_the_wrist_keeps_clear_of_a_tower_beside_the_bin():
    box = replace(BIN, position=(0.497, 0.322, 0.0))
    tower = [block(f"t{level}", x=0.465, y=0.152, level=level) for level in range(6)]
    program = 'pick("a")\nplace("box")\npick("b")\nplace("box")\n'
    result = run(program, box, *tower, block("a", 0.03, 0.62), block("b", 0.035, 0.34, -0.3))
    assert result.status == "done"
    assert math.dist(result.positions["t5"], tower[5].position) < 0.001


def test_a_heavy_block_is_carried():
    assert run(TO_PAD, PAD, block(mass=2.0)).status == "done"


@pytest.mark.parametrize(
    ("objects", "line", "module", "reason"),
    [
        ([BIN, block(x=0.9)], 2, "pick", "a is out of reach"),
        ([BIN, block(size=0.09)], 2, "pick", "a is too wide"),
        ([BIN, block(mass=8.0)], 2, "pick", "a is too heavy"),
        ([replace(BIN, position=(0.95, 0.3, 0.0)), block()], 3, "place", "box is out of reach"),
        ([replace(BIN, size=0.06), *loose(3, 0.05)], 3, "place", "box is full"),
        ([replace(BIN, size=0.03), block()], 3, "place", "a is too wide for box"),
        ([BIN, block(), block("b", x=0.541), block("c", y=-0.141)], 2, "pick", "no room for the"),
        ([BIN, block(friction=0.01)], 3, "to-place", "it dropped a"),
        ([block()], 3, None, "no such object"),
        ([BIN, block(x=1e11)], None, None, "diverged"),
    ],
)
def test_a_failure_says_where_and_why(objects, line, module, reason):
    failure = run(TO_BIN, *objects).failure
    assert (failure.line, failure.module) == (line, module)
    assert reason in failure.reason and reason in failure.message


def test_a_covered_block_is_refused():
    failure = run('pick("a")\n', block(), block("b", level=1)).failure
    assert failure.reason == "b is on top of a"


def test_a_table_with_no_free_spot_is_refused():
    carpet = SceneObject("carpet", "pad", "red", 0.9, (0.5, 0.0, 0.0))
    assert "no free spot" in run('pick("a")\nplace(table)\n', carpet, block()).failure.reason


def test_an_expectation_is_checked_against_the_world():
    failure = run('pick("a")\nplace(table)\nexpect "a".on("mark")\n', PAD, block()).failure
    assert (failure.line, failure.module) == (3, None)


def faulty(module, fault, calls):
    """`module`, with `fault` applied to its commands during its first `calls` calls."""
    count = 0

    def controller(seen):
        nonlocal count
        count += seen.step[0] == 0
        return fault(module, seen) if count <= calls else module(seen)

    return controller


def stay_open(module, seen):
    command = module(seen)
    command.action[:, 4] = 0.08
    return command._replace(done=command.done | (seen.step > 25))


def aim_aside(module, seen):
    return module(seen._replace(goal=seen.goal + np.array([0.08, 0, 0, 0])))


@pytest.mark.parametrize(
    ("name", "module", "fault", "reason"),
    [
        ("pick", scripted.pick, stay_open, "it did not get hold of a (3 tries)"),
        ("to-place", scripted.transition, stay_open, "it dropped a (3 tries)"),
        ("place", scripted.place, aim_aside, "a is on the table, not on mark (3 tries)"),
    ],
)
def test_a_slip_is_retried_and_a_lasting_fault_is_blamed(name, module, fault, reason):
    once = run(TO_PAD, PAD, block(), **{name: faulty(module, fault, 1)})
    assert (once.status, once.retries) == ("done", 1)
    assert math.dist(once.positions["a"], (0.5, 0.2, 0.02)) < 0.003
    always = run(TO_PAD, PAD, block(), **{name: faulty(module, fault, 99)}).failure
    assert (always.module, always.reason) == (name, reason)


def test_a_transition_that_knocks_a_tower_over_fails_the_run():
    def low(seen):
        return scripted.transition(seen._replace(travel_z=0 * seen.travel_z))

    tower = [block(f"t{level}", y=0.05, level=level) for level in range(4)]
    program = 'pick("a")\nplace("mark")\n'
    assert run(program, PAD, block(), *tower).status == "done"
    failure = run(program, PAD, block(), *tower, **{"to-place": low}).failure
    assert failure.module == "to-place" and "something was knocked" in failure.reason


def test_a_bystander_that_is_only_pushed_fails_the_run():
    def dragging(seen):
        if abs(seen.hand[0, 1] - 0.2) > 0.08:
            return np.array([[0, 0.02, 0, 0, 0]]), [False]
        return scripted.transition(seen)

    objects = PAD, block(), block("b", y=0.05)
    failure = run('pick("a")\nplace("mark")\n', *objects, **{"to-place": dragging}).failure
    assert failure.module == "to-place" and "b was pushed" in failure.reason


def test_a_tower_that_falls_after_the_last_action_is_not_done():
    def crooked(seen):
        return scripted.place(seen._replace(goal=seen.goal + np.array([0.015, 0, 0, 0])))

    result = run(TO_PAD, PAD, *loose(3, 0.04), place=crooked)
    assert result.status == "failed"
    assert max(z for *_, z in result.positions.values()) < 0.09


def test_the_program_believes_perception_and_the_checks_do_not():
    def shifted(detections):
        return detections.poses + np.array([0.07, 0, 0, 0])

    assert "did not get hold" in run(TO_PAD, PAD, block(), perception=shifted).failure.reason


@pytest.mark.parametrize("name", ["pick", "to-place", "perception"])
def test_a_module_that_raises_fails_only_its_own_run(name):
    sound = {"pick": scripted.pick, "to-place": scripted.transition}.get(
        name, scripted.ground_truth
    )

    def picky(seen):
        if (seen.sizes == 0.03).any():
            raise ZeroDivisionError("too small")
        return sound(seen)

    scenes = [Scene((PAD, block(size=size))) for size in (0.03, 0.04)]
    bad, good = run_scenes(TO_PAD, scenes, use=SCRIPTED | {name: picky})
    assert (bad.failure.module, bad.failure.reason) == (name, "ZeroDivisionError: too small")
    assert good.status == "done"


def test_an_action_with_a_nan_fails_the_run():
    result = run(TO_PAD, PAD, block(), pick=lambda seen: (np.full((1, 5), np.nan), False))
    assert "NaN" in result.failure.reason


def test_results_depend_on_the_seed_and_not_on_the_batch():
    def shaky(seen):
        action, done = scripted.place(seen)
        action[:, :2] += [rng.normal(0, 0.0003, 2) for rng in seen.rngs]
        return action, done

    def summaries(scenes, seed):
        runs = run_scenes(TO_BIN, scenes, seed=seed, use=SCRIPTED | {"place": shaky})
        return [result.summary() for result in runs]

    scenes = sample(2, blocks=2, bins=1) + sample(1, blocks=3, bins=2, pads=1)
    together = summaries(scenes, 1)
    assert together == [summaries([scene], 1)[0] for scene in scenes]
    assert together != summaries(scenes, 2)


def test_a_scene_that_lacks_a_named_object_is_refused_before_anything_runs():
    scenes = [Scene((block(),)), Scene((block("b"),), source="other.toml")]
    with pytest.raises(InputError, match=r"other\.toml: .*no object called 'a'"):
        run_scenes(parse_program('pick("a")\n'), scenes)
