import math
from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np
import pytest

import armlet
from armlet.dsl.words import Words
from armlet.envs.domains import load_program, parse_program
from armlet.envs.tabletop.demo_file import write_demo
from armlet.envs.tabletop.scene import Camera, Scene, SceneObject
from armlet.envs.tabletop.table import Block, Color, Pad, Table
from armlet.envs.tabletop.twin import Twin
from armlet.errors import InputError, JobError
from armlet.skills import scripted
from armlet.skills.placing import plan_place
from armlet.skills.registry import load_modules
from armlet.skills.words import TabletopWords
from armlet.synthesis.search.choices import method_named, task_named
from armlet.synthesis.search.loop import Budget, search

PARTS = Path(armlet.__file__).parent / "examples" / "parts"
WORKSHOP = [str(PARTS / "workshop.py")]
PAD = SceneObject("mark", "pad", "blue", 0.08, (0.5, 0.2, 0.0))
A = SceneObject("a", "block", "red", 0.04, (0.5, -0.2, 0.02), tags=("glass",))
B = SceneObject("b", "block", "blue", 0.04, (0.4, 0.0, 0.02))
SCENE = Scene((A, B, PAD))

words, faulty = TabletopWords(), TabletopWords()


class Material(Enum):
    GLASS = 1
    WOOD = 2


@words.attribute
def material(block: Block) -> Material:
    return Material.GLASS if "glass" in block.tags else Material.WOOD


@words.perception
def side(table: Table, block: Block) -> float:
    return block.position[1]


@words.perception
def leftish(table: Table, block: Block) -> bool:
    return block.position[1] > 0.01


@words.perception
def colored(table: Table, shade: Color, kind: Material) -> list[Block]:
    blocks = table.ask("blocks")
    return [block for block in blocks if block.color == shade and material(block) is kind]


@faulty.perception
def broken(table: Table, block: Block) -> float:
    return 1 / 0 if block.name == "a" else "wide"


def next_to(space, pad, gap):
    x, y, _ = pad.position
    return plan_place(space, None, (x - gap, y, space.height / 2))


def is_beside(table, pad, gap):
    x, y, _ = table[table.before.held.name].position
    return math.dist((x + gap, y), pad.position[:2]) < 0.005


@words.skill(like="place", aim=next_to, ensures=is_beside)
def place_beside(table: Table, pad: Pad, gap: float) -> None:
    table.put(table.held)


@words.skill(ensures=lambda table, block: True)
def boast(table: Table, block: Block) -> None:
    table.put(block, table["mark"])


def run(text, scene=SCENE, *use):
    return armlet.run_scene(parse_program(text, use=[words, faulty, *WORKSHOP]), scene, use=use)


def test_the_example_stamps_the_heavy_blocks():
    program = load_program(PARTS / "stamp_heavy.arm", WORKSHOP)
    result = armlet.run_scene(program, PARTS / "workshop.toml")
    assert result.status == "done"
    stamped = [result.scene.names[c.goal.block] for c in result.calls if c.module == "stamp"]
    assert stamped == ["steel", "brass"]
    assert [step.target for step in Twin(result.scene).run(program)] == [0, 1]


def test_a_skill_with_a_number_borrows_the_learned_place():
    result = run('pick(first(blocks where material == glass))\nplace_beside("mark", 0.1)\n')
    assert result.status == "done"
    assert math.dist(result.positions["a"], (0.4, 0.2, 0.02)) < 0.004
    assert [call.module for call in result.calls[2:]] == ["to-place_beside", "place_beside"]


def test_perceptions_follow_the_blocks_on_the_arm_and_in_the_twin():
    text = (
        'expect "a".side < -0.19\npick(first(colored(red, glass)))\nplace("mark")\n'
        'expect "a".side > 0.19 and "a".near("mark") and not any(colored(red, wood))\n'
    )
    assert run(text).status == "done"
    assert len([*Twin(SCENE).run(parse_program(text, use=[words, *WORKSHOP]))]) == 2


def test_a_wrong_answer_that_changes_the_outcome_is_not_done():
    text = 'if "b".leftish:\n    stamp("b")\n'
    assert run(text).status == "done"
    program = parse_program(text, use=[words, *WORKSHOP])
    use = {"perception": lambda seen: seen.poses + np.array([0, 0.012, 0, 0])}
    failure = armlet.run_scene(program, replace(SCENE, camera=Camera()), use=use).failure
    assert (failure.module, failure.line) == ("perception", 1)


@pytest.mark.parametrize(
    ("text", "use", "module", "reason"),
    [
        ('pick("a")\nplace("b")\nstamp("b")\n', (), "stamp", "requires that nothing is on the b"),
        ('stamp("mark")\n', (), "stamp", "mark is not a block"),
        ('stamp("a")\n', ["stamp=none"], "stamp", "did not ensure that the fingertips are on"),
        ('stamp("a")\n', ["stamp=armlet.skills.scripted:hold"], "stamp", "did not end within"),
        ('boast("a")\n', (), "boast", "a is on the table, not on mark"),
        ('pick("a")\nplace_beside("mark", -0.5)\n', (), "place_beside", "out of reach"),
        ('expect "a".broken > 0\n', (), None, "broken raised ZeroDivisionError"),
        ('expect "b".broken > 0\n', (), None, "broken gave 'wide', which is not a number"),
    ],
)
def test_a_word_is_held_to_what_it_declares(text, use, module, reason):
    failure = run(text, SCENE, *use).failure
    assert (failure.module, failure.line) == (module, text.count("\n"))
    assert reason in failure.reason


def test_the_checker_and_the_twin_know_the_words():
    with pytest.raises(InputError, match="nothing is in hand"):
        parse_program("place_beside(first(pads), 0.1)\n", use=[words])
    with pytest.raises(InputError, match="a block"):
        parse_program("stamp(first(pads))\n", use=WORKSHOP)
    with pytest.raises(JobError, match="cannot stamp: mark is not a block"):
        [*Twin(SCENE).run(parse_program('stamp("mark")\n', use=WORKSHOP))]


def test_a_skill_and_its_transition_are_modules():
    vocabulary = parse_program("stamp(first(blocks))\n", use=[words, *WORKSHOP]).vocabulary
    usual = load_modules((), vocabulary)
    assert usual["stamp"].reference is None and usual["to-stamp"].weights
    swapped = load_modules(["skills=scripted", "To_Place_Beside=none"], vocabulary)
    assert swapped["place_beside"].implementation is scripted.place
    assert swapped["stamp"].implementation is usual["stamp"].implementation
    assert swapped["to-place_beside"].implementation is None


def test_a_mistake_in_a_declaration_names_the_function():
    def wave(table: Table) -> None: ...

    def apart(one: Block, other: Block) -> bool: ...

    with pytest.raises(InputError, match=r"test_own_words.py:\d+: wave: give it an aim"):
        TabletopWords().skill(ensures=bool)(wave)
    with pytest.raises(InputError, match="apart: an attribute takes one object"):
        TabletopWords().attribute(apart)
    (plain := Words("tabletop")).action(wave)
    with pytest.raises(InputError, match="wave: the arm cannot do an action"):
        armlet.run_scene(parse_program("wave()\n", use=[plain]), SCENE)


def test_search_finds_a_program_in_the_new_words():
    goal = "expect all(blocks where heavy, stamped)"
    task = task_named(goal, [PARTS / "workshop.toml"], use=WORKSHOP)
    program = search(task, Budget(evaluations=3000), method_named("anneal"), 0, 1).program
    masses = (0.1, 0.9, 0.3, 0.05)
    blocks = [replace(B, name=f"b{m}", position=(m, 0, 0.02), mass=m) for m in masses]
    assert {step.target for step in Twin(Scene((*blocks, PAD))).run(program)} == {1, 2}


@pytest.mark.parametrize("test", ["heavy", "material == glass", "near(first(pads))"])
def test_synthesis_uses_the_new_words(test, tmp_path):
    use = [words, *WORKSHOP]
    meant = parse_program(
        f"for b in blocks where {test}:\n    pick(b)\n    place(first(bins))\n", use=use
    )
    rng, scenes = np.random.default_rng(0), []
    while len(scenes) < 4:
        scene = armlet.SceneSampler(blocks=4, pads=1, bins=1)(rng)
        traits = (
            {"mass": rng.uniform(0.05, 0.4), "tags": ("glass",) * rng.integers(2)} for _ in range(6)
        )
        scene = replace(scene, objects=tuple(replace(x, **next(traits)) for x in scene.objects))
        if 0 < len([*Twin(scene).run(meant)]) < 8:
            scenes.append(scene)
    for index, result in enumerate(armlet.run_scenes(meant, scenes, trace=True)):
        write_demo(result.demo(), tmp_path / f"{index}.csv")
    found = armlet.synthesize(sorted(tmp_path.iterdir()), use=use)
    assert test.replace("first(pads)", "pads") in str(found.program) and not found.set_aside
