import itertools
from random import Random

import pytest

import armlet
from armlet.synthesis.from_demos.sketches import set_out
from armlet.synthesis.lessons.lessons import TEST_BLOCKS, Lesson, lessons, taught
from armlet.synthesis.lessons.settings import Setting


def loop(source):
    return armlet.parse_program(f"for block in {source}:\n    pick(block)\n    place(first(pads))")


def test_a_lessons_demos_are_runs_of_its_program_in_scenes_that_can_be_set_out(tmp_path):
    for lesson in itertools.islice(lessons("tests"), 4):
        for demo in lesson.demos:
            armlet.write_scene(set_out(demo, Random(0)), tmp_path / "scene.toml")
            twin = armlet.Twin(armlet.read_scene(tmp_path / "scene.toml"))
            assert tuple(twin.support) == demo.supports
            list(twin.run(lesson.program))
            assert twin.support.tolist() == demo.supports_after(len(demo.moves))


def test_a_program_with_a_needless_clause_makes_no_lesson():
    setting = Setting(pads=(1,), named=("red",))
    assert taught(Lesson(loop("blocks where color == red"), setting), Random(0))
    assert not taught(Lesson(loop("blocks where color == red and clear"), setting), Random(0))


@pytest.mark.parametrize(
    ("meant", "given", "same"),
    [
        ("blocks", "blocks by size", True),
        ("blocks by size", "blocks", False),
        ("blocks", "blocks where size < largest(blocks).size", False),
    ],
)
def test_a_program_may_differ_only_where_the_task_leaves_a_choice(meant, given, same):
    lesson = Lesson(loop(meant), Setting(pads=(1,)))
    assert lesson.is_done_by(loop(given), next(lesson.more_demos(Random(0), TEST_BLOCKS))) == same
