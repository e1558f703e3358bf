from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from demonstrator import Demonstrator, layout

import armlet
from armlet.benchmarks import Settings, run_benchmark

COLORS = ["red", "green", "blue", "yellow", "orange", "purple"]


def loose(rng, count, sure=(), among=COLORS):
    """Blocks of distinct sizes, with the `sure` colors among them."""
    colors = rng.permutation([*sure, *rng.choice(among, count - len(sure))])
    sizes = rng.choice(np.arange(30, 51, 2), count, replace=False) / 1000
    return [f"{color}:{size}" for color, size in zip(colors, sizes, strict=True)]


def pair(rng):
    return rng.choice(COLORS, 2, replace=False).tolist()


def teams(rng, count, kind):
    two = pair(rng)
    return [*loose(rng, count, two, two), *(f"{color} {kind}" for color in two)]


def buried(rng, count):
    return "/".join(loose(rng, count, ["red"], COLORS[1:]))


def place(rng, kind):
    return f"{rng.choice(COLORS)} {kind}"


# Each program is what the demonstrator does, and word for word what synthesis must write.
TASKS = {
    "negation": (
        lambda rng, n: [*loose(rng, n, ["red", "blue"]), place(rng, "bin")],
        """
        for block in blocks where color != red:
            pick(block)
            place(first(bins))
        """,
    ),
    "order": (
        lambda rng, n: [*loose(rng, n), place(rng, "pad")],
        """
        for block in blocks by size descending:
            pick(block)
            place(first(pads))
        """,
    ),
    "any order": (
        lambda rng, n: [*loose(rng, n), place(rng, "pad")],
        """
        for block in blocks:
            pick(block)
            place(first(pads))
        """,
    ),
    "nested loops": (
        lambda rng, n: teams(rng, n + 1, "pad"),
        """
        for pad in pads:
            for block in blocks where color == pad.color by size descending:
                pick(block)
                place(pad)
        """,
    ),
    "two phases": (
        lambda rng, n: [*loose(rng, n, ["red", "green"]), place(rng, "pad")],
        """
        for block in blocks where color == red:
            pick(block)
            place(first(pads))
        for block in blocks where color != red:
            pick(block)
            place(first(pads))
        """,
    ),
    "a condition on the scene": (
        lambda rng, n: [*loose(rng, n), place(rng, "pad"), *[place(rng, "bin")] * (n % 2)],
        """
        for block in blocks:
            pick(block)
            if any(bins):
                place(first(bins))
            else:
                place(first(pads))
        """,
    ),
    "digging": (
        lambda rng, n: [buried(rng, n + 1), place(rng, "pad")],
        """
        for block in blocks where above(blocks where color == red):
            pick(block)
            place(table)
        for block in blocks where color == red:
            pick(block)
            place(first(pads))
        """,
    ),
    "rebuilding": (
        lambda rng, n: [buried(rng, n), place(rng, "pad"), place(rng, "bin")],
        """
        order = blocks by level
        for block in blocks:
            pick(block)
            place(first(bins))
        for block in order:
            pick(block)
            place(first(pads))
        """,
    ),
    "a landmark": (
        lambda rng, n: [*loose(rng, n + 1, ["red"], COLORS[1:]), place(rng, "bin")],
        """
        red_block = first(blocks where color == red)
        for block in blocks where size < red_block.size:
            pick(block)
            place(first(bins))
        """,
    ),
    "a color with no word": (
        lambda rng, n: [*loose(rng, n, ["teal", "red"]), place(rng, "bin")],
        """
        for block in blocks where color == "teal":
            pick(block)
            place(first(bins))
        """,
    ),
    "pushing": (
        lambda rng, n: teams(rng, n, "pad"),
        """
        for pad in pads:
            push(largest(blocks where color == pad.color), pad)
        """,
    ),
    "reaching": (
        lambda rng, n: [*loose(rng, n), place(rng, "pad")],
        """
        reach(smallest(blocks))
        for pad in pads:
            reach(pad)
        """,
    ),
}


def demos_of(task, seed=0, count=6):
    words, text = TASKS[task]
    program, rng = armlet.parse_program(dedent(text).lstrip()), np.random.default_rng(seed)
    demos = []
    for index in range(count):
        scene = layout(*rng.permutation(words(rng, 3 + index % 3)))
        demos.append(Demonstrator(scene).follow(program).demo(index, f"demo{index}.csv"))
    return program, demos


@pytest.mark.parametrize("task", TASKS)
def test_it_writes_the_demonstrators_program(task):
    program, demos = demos_of(task)
    found = armlet.synthesize(demos)
    assert str(found.program) == str(program)
    assert found.set_aside == ()


def test_independent_moves_may_be_interleaved():
    rng, demos = np.random.default_rng(1), []
    for index in range(6):
        scene = layout(*teams(rng, 4 + index % 2, "pad"))
        *blocks, one, _ = scene.objects
        person, waiting = Demonstrator(scene), sorted(blocks, key=lambda block: -block.size)
        for color in rng.permutation([block.color for block in blocks]):
            block = next(block for block in waiting if block.color == color)
            waiting.remove(block)
            person.move(blocks.index(block), len(blocks) + (color != one.color))
        demos.append(person.demo(index))
    assert str(armlet.synthesize(demos).program).splitlines() == [
        "for block in blocks by size descending:",
        "    pick(block)",
        "    place(first(pads where color == block.color))",
    ]


def test_many_demos_give_the_same_program():
    program, demos = demos_of("negation", count=30)
    assert str(armlet.synthesize(demos).program) == str(program)


@pytest.mark.parametrize(("telling", "set_aside"), [(1, ["demo0.csv"]), (2, [])])
def test_an_exception_takes_two_demos_among_many(telling, set_aside):
    program, shown = demos_of("negation", count=telling)
    rng = np.random.default_rng(2)
    scenes = [layout(*loose(rng, 3, among=COLORS[1:]), "white bin") for _ in range(12)]
    found = armlet.synthesize([*(Demonstrator(s).follow(program).demo() for s in scenes), *shown])
    assert [mismatch.demo for mismatch in found.set_aside] == set_aside
    assert ("color != red" in str(found.program)) == (not set_aside)


def test_one_wrong_demo_in_six_is_set_aside_by_name():
    program, demos = demos_of("order")
    scene = layout("red:0.05", "green:0.04", "blue:0.03", "white pad")
    demos[2] = Demonstrator(scene).move(2, 3).move(1, 0).demo(source="wrong.csv")
    found = armlet.synthesize(demos)
    assert str(found.program) == str(program)
    assert [mismatch.demo for mismatch in found.set_aside] == ["wrong.csv"]


def test_a_forgotten_block_is_a_wrong_demo_and_no_rule_about_its_color():
    rng = np.random.default_rng(3)
    scenes = [layout(*loose(rng, 4, among=COLORS[:4]), "white bin") for _ in range(5)]
    demos = [Demonstrator(s).move(0, 4).move(1, 4).move(2, 4).move(3, 4).demo() for s in scenes]
    forgetful = Demonstrator(layout("red", "blue", "purple", "white bin")).move(0, 3).move(1, 3)
    found = armlet.synthesize([*demos, forgetful.demo(source="forgot.csv")])
    assert str(found.program).startswith("for block in blocks:")
    (mismatch,) = found.set_aside
    assert str(mismatch).startswith("forgot.csv: the demo ends after move 2, but line 3")


def test_one_tower_in_the_wrong_order_does_not_make_the_order_free():
    program, demos = demos_of("order")
    scene = layout("red:0.05", "green:0.04", "blue:0.03", "white pad")
    demos[0] = Demonstrator(scene).move(1, 3).move(2, 3).move(0, 3).demo(source="muddled.csv")
    found = armlet.synthesize(demos)
    assert str(found.program) == str(program)
    assert [mismatch.demo for mismatch in found.set_aside] == ["muddled.csv"]


@pytest.mark.parametrize("later", [False, True])
def test_a_block_put_down_in_the_wrong_place_and_moved_again_is_a_slip(later):
    rng, demos = np.random.default_rng(4), []
    for index in range(6):
        person = Demonstrator(layout(*loose(rng, 3), "white pad", "black bin")).move(0, 3)
        for block in (1, 0, 2) if later else (0, 1, 2):
            person.move(block, 4)
        demos.append(person.demo(index, f"demo{index}.csv"))
    found = armlet.synthesize(demos)
    assert str(found.program) == "for block in blocks:\n    pick(block)\n    place(first(bins))\n"
    assert [remark.split(":")[0] for remark in found.remarks] == [demo.source for demo in demos]
    assert "onto white pad o3; that was taken for a slip" in found.remarks[0]


def test_sizes_that_differ_by_the_noise_are_a_tie():
    rng, demos = np.random.default_rng(5), []
    for index in range(6):
        sizes = np.add([0.05, 0.04, 0.04, 0.03], rng.uniform(-0.001, 0.001, 4)).round(4)
        person = Demonstrator(layout(*(f"red:{size}" for size in sizes), "white pad"))
        demos.append(person.move(0, 4).move(1, 4).move(2, 4).move(3, 4).demo(index))
    found = armlet.synthesize(demos)
    assert (str(found.program), found.set_aside) == (str(demos_of("order", count=0)[0]), ())


def test_demos_with_one_pad_give_a_program_for_several():
    rng, demos = np.random.default_rng(6), []
    program = armlet.load_program(
        Path(armlet.__file__).parent / "examples/programs/pad_else_bin.arm"
    )
    for _ in range(6):
        color, other = pair(rng)
        scene = layout(*loose(rng, 4, [color, other]), f"{color} pad", "black bin")
        demos.append(Demonstrator(scene).follow(program).demo())
    assert armlet.synthesize(demos).program.module == program.module


def two_tasks(*colors):
    """Demos that fill the bin and demos that build a tower, by turns."""
    people = (Demonstrator(layout(*two.split(), "white pad", "black bin")) for two in colors)
    return [x.move(0, 2 + n % 2).move(1, 2 + n % 2).demo(n) for n, x in enumerate(people)]


def test_two_demos_of_different_tasks_are_not_joined_by_a_chance_condition():
    with pytest.raises(armlet.NoProgramFits):
        armlet.synthesize(two_tasks("red blue", "green blue"))


def test_a_condition_that_chance_might_give_is_said_to_be():
    colors = "red blue", "green blue", "red green", "green yellow", "red yellow", "orange blue"
    found = armlet.synthesize(two_tasks(*colors))
    assert "if any(blocks where color == red)" in str(found.program)
    assert "by chance" in found.remarks[-1]


def test_contradictory_demos_name_the_demo_and_the_move():
    scene = layout("red", "green", "blue", "white pad", "black bin")
    to_bin = Demonstrator(scene).move(0, 4).move(1, 4).move(2, 4).demo(source="a.csv")
    to_pad = Demonstrator(scene).move(0, 4).move(1, 3).demo(source="b.csv")
    with pytest.raises(armlet.NoProgramFits) as caught:
        armlet.synthesize([to_bin, replace(to_bin, source="c.csv"), to_pad])
    (mismatch,) = caught.value.mismatches
    assert str(mismatch).startswith("b.csv: move 2, at ")
    assert "puts green block o1 onto white pad o3, but line 3" in str(mismatch)


def test_running_out_of_time_is_said():
    with pytest.raises(armlet.NoProgramFits, match="found in time"):
        armlet.synthesize(demos_of("digging")[1], seconds=0)


def test_demos_in_which_nothing_moves_are_refused():
    with pytest.raises(armlet.InputError, match=r"still\.csv: no block is ever moved"):
        armlet.synthesize([Demonstrator(layout("red")).demo(source="still.csv")])


def test_recorded_runs_give_their_program_back():
    figures = {f.name: f.value for f in run_benchmark("synth", Settings(quick=True))}
    assert figures["solved"] == 1
