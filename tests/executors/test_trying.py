"""Trying an edit: dry runs, stepping, random scenes, and what a notebook shows."""

import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from commands import armlet_command
from hypothesis import given, settings
from hypothesis import strategies as st

import armlet
from armlet.dsl.stepping import Stepper
from armlet.envs.tabletop.layout import layout_problem
from armlet.envs.tabletop.random_scenes import RandomScenes
from armlet.envs.tabletop.support import NOTHING, supports
from armlet.executors.dry import run_dry
from armlet.executors.fuzzing import fuzz, scenes_for
from armlet.executors.stepping import InTwin
from armlet.skills import scripted
from armlet.skills.protocol import Command

EXAMPLES = Path(__file__).parents[2] / "examples"
BURIED = "--scene scenes/buried_red.toml"
MOVES = "def move(block, target):\n    pick(block)\n    place(target)\n"
COUNTING = """\
from moves import move
n = 0
rest = blocks
for block in rest:
    move(block, table)
    n = n + 1
expect n == 3
"""
TO_BIN = armlet.parse_program("for b in blocks:\n    pick(b)\n    place(first(bins))\n")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("moves.arm").write_text(MOVES)
    Path("count.arm").write_text(COUNTING)


def answers(options, *commands):
    """What the prompt printed first, and then after each command."""
    result = armlet_command(f"run {options}", stdin="".join(f"{line}\n" for line in commands))
    first, *rest = result.stdout.split("(armlet) ")
    return [first.strip(), *(text.partition("\n")[2].strip() for text in rest)], result


def test_a_dry_run_lists_the_moves_up_to_its_failure():
    done = armlet_command(f"run programs/dig_out_red.arm {BURIED} --dry")
    assert done.status == 0 and done.stdout.splitlines()[-3:-1] == [
        "line 3: pick(red_block)",
        "line 4: place(white_pad)",
    ]
    Path("rash.arm").write_text('pick("orange_block")\nplace(table)\npick("red_block")\n')
    failed = armlet_command(f"run rash.arm {BURIED} --dry --json")
    run = json.loads(failed.stdout)
    assert (failed.status, run["failure"]["line"], run["failure"]["module"]) == (1, 3, "pick")
    assert len(run["moves"]) == 2 and run["blocks"]["blue_block"] == "on red_block"


@pytest.mark.parametrize("world", ["--dry", ""], ids=["twin", "physics"])
def test_stepping_shows_variables_and_the_world_as_they_are(world):
    said, result = answers(
        f"count.arm {BURIED} {world} --break '6 if n == 1'",
        *("variables", "p count(blocks where on(table)) + n", 'p "red_block".color', "p rest", "w"),
        *("delete", "continue", "p n", "quit"),
    )
    assert said[0].splitlines()[:2] == ["does pick(orange_block)", "  does place(table)"]
    assert "count.arm:6: n = n + 1" in said[0] and said[0].count("does") == 4
    assert {"n = 1", "block = yellow_block"} <= {*said[1].splitlines()}
    assert said[2:4] == ["4", "red"] and said[4].startswith("[orange_block, yellow_block, blue_")
    assert "yellow_block: yellow block, 0.04 m, on the table" in said[5]
    assert "failed\ncount.arm:7: expect n == 3" in said[7] and said[8] == "5"
    assert result.status == 1 and "count.arm:7:1: this expectation" in result.stderr


def test_strides_and_breakpoints_cross_files():
    said, result = answers(
        f"count.arm {BURIED} --dry --step",
        *("n", "n", "n", "n", "n", "s", "list", "finish", "b moves.arm:3", "c", "p n", "b 99"),
    )
    stops = [
        line.split(": ")[0]
        for text in said
        for line in text.splitlines()
        if line[:6] in ("count.", "moves.")
    ]
    assert stops[:9] == [
        *("count.arm:2", "count.arm:3", "count.arm:4", "count.arm:5", "count.arm:6", "count.arm:5"),
        *("moves.arm:2", "count.arm:6", "moves.arm:3"),
    ]
    assert said[7].endswith("called from count.arm:5: move(block, table)")
    assert "unknown name 'n'" in said[11] and "no statement on line 99" in said[12]
    assert result.status == 1  # with no more commands, it ran on to its end


def test_karel_and_users_domains_are_stepped_too():
    maze = "karel/maze.arm --scene karel/maze.json --task karel/maze --break 8"
    said, result = answers(maze, "c", "p front_is_clear", "w")
    assert said[2] == "true" and "# . > . . . 1 . #" in said[3]
    assert result.status == 0 and result.stdout.count("does ") == 5
    Path("door.py").write_text(
        "from armlet.envs.custom.domain import Domain\ndoor = Domain('door')\n"
        "@door.start\ndef start(rng) -> int: return 0\n"
        "@door.action\ndef knock(knocks: int) -> int: return knocks + 1\n"
        "@door.perception\ndef heard(knocks: int) -> int: return knocks\n"
    )
    Path("door.arm").write_text("domain door\nrepeat 3:\n    knock()\n")
    assert answers("door.arm --use door.py --break '3 if heard == 2'", "w")[0][1] == "2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"count.arm {BURIED} --dry --record runs", "--record does not go with --dry"),
        (f"count.arm {BURIED} {BURIED} --step", "a second --scene"),
        (f"count.arm {BURIED} --break nope.arm:2", "no file 'nope.arm'"),
        (f"count.arm {BURIED} --break '5 if n'", "needs a condition"),
        (f"count.arm {BURIED} --break x", "a breakpoint is like"),
        ("karel/maze.arm --scene karel/maze.json --dry", "--dry does not go with"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    result = armlet_command(f"run {options}")
    assert result.status == 2 and message in result.stderr


@given(st.integers(0, 10**6), st.sampled_from(sorted(EXAMPLES.glob("programs/*.arm"))))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_stepping_and_asking_change_nothing(seed, path):
    program = armlet.load_program(path)
    scene = scenes_for(program)(np.random.default_rng(seed))
    stage, calls, plain = InTwin(scene), [], run_dry(program, scene)

    def on_pause(pause):
        assert stepper.evaluate("count(blocks by size) > 0", pause) == "true"
        return "step"

    stepper = Stepper(program, scene.names, stage.ask, on_pause, calls.append)
    assert stage.run(stepper.program) == (plain.failure and plain.failure.message)
    assert calls[: len(plain.moves)] == [action for _, action in plain.moves]


@given(st.integers(0, 10**6), st.booleans())
@settings(max_examples=25, deadline=None, derandomize=True)
def test_random_scenes_and_their_simplifications_stand_up(seed, like_one):
    like = armlet.read_scene(EXAMPLES / "scenes" / "buried_red.toml")
    free = RandomScenes(blocks=(2, 6), pads=(1, 3), bins=(0, 2))
    scenes = RandomScenes(like=like, kept=("blue_block",)) if like_one else free
    scene = scenes(np.random.default_rng(seed))
    for one in (scene, *scenes.smaller(scene, 3), *scenes.plainer(scene)):
        under = supports(one.objects)
        assert layout_problem(one.objects) is None
        assert all(
            x.kind != "block" or on != NOTHING for x, on in zip(one.objects, under, strict=True)
        )
        kinds = [x.kind for x in one.objects]
        assert {"blue_block", "red_block"} <= {*one.names} if like_one else kinds.count("block") > 1


def test_a_failure_is_shrunk_to_the_smallest_scene_and_written():
    Path("reds.arm").write_text(
        "for b in blocks where color == red:\n    pick(b)\n    place(first(bins))\n"
    )
    result = armlet_command("fuzz reds.arm --dry --runs 60 --blocks 1-6 -o small.toml --json")
    summary, scene = json.loads(result.stdout), armlet.read_scene("small.toml")
    assert result.status == 1 and [(x["line"], x["module"]) for x in summary["failures"]] == [
        (2, "pick")
    ]
    upward = sorted(scene.objects, key=lambda x: x.position[2])
    assert [(x.kind, x.color) for x in upward] == [
        ("bin", "gray"),
        ("block", "red"),
        ("block", "gray"),
    ]
    assert armlet_command("run reds.arm --scene small.toml").status == 1
    assert armlet_command("fuzz reds.arm --dry --runs 60 --stack 1").status == 0


def test_shrinking_finds_a_minimum_that_no_single_removal_leads_to():
    odd = armlet.parse_program("n = count(blocks)\nexpect n != 6 and n != 2\n")
    found = fuzz(odd, 20, RandomScenes(blocks=(6, 6)), dry=True).smallest
    assert len(found.scene.objects) == 6  # the least that was asked for
    from_six = fuzz(odd, 1, RandomScenes(blocks=(1, 6)), dry=True, seed=SIX_BLOCKS).smallest
    assert (len(from_six.original.objects), len(from_six.scene.objects)) == (6, 2)


SIX_BLOCKS = next(
    n for n in range(99) if len(RandomScenes()(np.random.default_rng([n, 0])).objects) == 6
)


def test_a_goal_is_checked_after_each_run():
    lazy = armlet.parse_program("pick(first(blocks))\nplace(first(bins))\n")
    goal = armlet.parse_program("\nexpect all(blocks, inside(bins))\n")
    found = fuzz(lazy, 20, goal=goal, dry=True)
    assert [*found.failures] == [(2, "goal")] and len(found.smallest.scene.objects) == 3
    assert fuzz(TO_BIN, 20, goal=goal, dry=True).smallest is None


def test_a_failure_of_physics_alone_is_found_and_shrunk_in_physics():
    def weak(seen):
        action, done = scripted.pick(seen)
        action[seen.size > 0.045, 4] = 0.08  # it never closes on a large block
        return Command(action, done)

    scenes = RandomScenes(blocks=(1, 3), bins=(1, 1), stack=1)
    assert fuzz(TO_BIN, 6, scenes, dry=True).smallest is None
    found = fuzz(TO_BIN, 6, scenes, use={"pick": weak}, retries=0).smallest
    (block,) = (x for x in found.scene.objects if x.kind == "block")
    assert found.failure.module == "pick" and block.size > 0.045
    armlet.write_scene(found.scene, "small.toml")
    (again,) = armlet.run_scenes(TO_BIN, ["small.toml"], use={"pick": weak}, retries=0)
    assert again.failure == found.failure


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("count.arm --blocks 5-2", "the least first"),
        ("count.arm --blocks few", "a range such as"),
        ("count.arm --blocks 12 --pads 6 --bins 2 --stack 1", "fewer objects"),
        (f"count.arm {BURIED} -o scenes/buried_red.toml", "other than the --scene"),
        ("count.arm --goal count.arm", "may not act"),
        ("karel/maze.arm", "not for the tabletop"),
    ],
)
def test_senseless_scenes_are_refused(options, message):
    result = armlet_command(f"fuzz {options} --dry --runs 1")
    assert result.status == 2 and message in result.stderr


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags += [tag, *dict(attributes)]

    def handle_data(self, data):
        self.text += data


def test_programs_scenes_and_runs_show_themselves_and_text_stays_text():
    evil = "<img src=x onerror=alert(1)>"
    scene = armlet.read_scene("scenes/buried_red.toml")
    odd = replace(scene.objects[0], name=evil, color=f'" onload="{evil}')
    scene = replace(scene, objects=(odd, *scene.objects[1:]), source=f'" onload="{evil}')
    program = armlet.parse_program(f'# {evil}\nexpect "{evil}".size < 0\n', evil)
    run = armlet.run_scene(program, scene)
    pages = [Page(x._repr_html_()) for x in (program, scene, run)]
    for page in pages:
        assert evil in page.text and not {"img", "onload", "onerror"} & {*page.tags}
    assert pages[0].text == f'1  # {evil}\n2  expect "{evil}".size < 0'
    assert pages[1].tags.count("rect") == len(scene.objects)
    assert "failed after" in pages[2].text and "does not hold" in pages[2].text
