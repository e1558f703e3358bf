import pytest
from demonstrator import layout

from armlet import InputError, JobError, Twin, parse_program
from armlet.dsl.machine import Machine

# o0 to o2 stand alone; o4 is on o3; o6 is on the pad o5; o8 is in the bin o7.
SCENE = layout(
    "red:0.03", "green:0.05", "red:0.045", "blue/teal", "blue pad/blue", "white bin/yellow"
)


def picks(text):
    steps = Twin(SCENE).run(parse_program(text, "p.arm"))
    return [step.target for step in steps if step.action == "pick"]


def listed(expression):
    """The objects in a list, seen through the questions that a loop over it asks."""
    program = parse_program(f"for x in {expression}:\n    y = x.size + 0\n")
    twin, machine, seen = Twin(SCENE), Machine(program, SCENE.names), []
    while request := machine.resume():
        seen += request.arguments if request.span.line == 2 else ()
        machine.answer(twin.ask(request.word.name, *request.arguments))
    return seen


@pytest.mark.parametrize(
    ("expression", "members"),
    [
        ("blocks", [4, 0, 1, 2, 3, 6, 8]),
        ("objects where color == blue", [3, 5, 6]),
        ("blocks where color == red by size descending", [2, 0]),
        ("blocks where on(table) by size", [0, 3, 2, 1]),
        ('blocks where color == "Teal" or size > 0.045', [4, 1]),
        ("blocks where size == 0.04 + 0.005", [2]),
        ("blocks where not clear", [3]),
        ("blocks where on(pads)", [6]),
        ("blocks where inside(bins)", [8]),
        ("blocks where on(table) and below(blocks)", [3]),
        ('blocks where above("o3")', [4]),
        ("blocks where level == 1", [4]),
        ("blocks where any(pads where color == x.color)", [3, 6]),
        ("blocks as b where count(blocks where color == b.color) == 2", [0, 2, 3, 6]),
        ("blocks where x == largest(blocks) or x == smallest(blocks)", [0, 1]),
        ('blocks where x == top("o3") or x == bottom(first(pads))', [4, 6]),
        ("blocks where x not in (blocks where clear)", [3]),
        ("blocks where x == last(blocks by size)", [1]),
        ("pads where all(blocks where on(x), color == x.color)", [5]),
    ],
)
def test_selections(expression, members):
    assert listed(expression) == members


def test_procedures_variables_and_loop_exits():
    text = """
def move(block):
    pick(block)
    place(spot)

def is_small(block):
    if block.size < 0.04:
        return true
    return false

spot = table
moved = 0
for block in blocks where clear:
    if is_small(block):
        continue
    elif moved == 3:
        break
    move(block)
    moved = moved + 1
repeat moved - 1:
    move("o0")
"""
    assert picks(text) == [4, 1, 2, 0, 0]


def test_a_list_keeps_the_members_that_it_had_when_it_was_made():
    text = "free = blocks where clear and color != red and size < 0.05\nfor b in free:\n"
    assert picks(text + "    free = blocks\n    pick(b)\n    place(table)") == [4, 6, 8]


def test_placing_on_a_stack_means_on_its_top():
    twin = Twin(SCENE)
    list(twin.run(parse_program('pick("o0")\nplace("o3")\npick("o1")\nplace("o5")')))
    assert twin.support[:2].tolist() == [4, 6]


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("pass\nwhile true:\n    pass", "2:1", "step limit"),
        ("while true:\n    n = 0\n    while n < 3:\n        n = n + 1", "1:1", "step limit"),
        ("repeat 1000000000:\n    pass", "1:1", "step limit"),
        ("pick(first(blocks where color == pink))", "1:6", "no such object"),
        ("expect all(blocks, inside(bins))", "1:1", "does not hold"),
        ("n = 1\nwhile true:\n    n = n + n", "3:9", "beyond"),
        ('pick("o3")', "1:1", "o4 is on top of o3"),
        ('pick("o7")', "1:1", "o7 is not a block"),
        ('pick("o0")\nplace("o0")', "2:1", "on itself"),
    ],
)
def test_faults_at_run_time_name_their_line(text, place, said):
    with pytest.raises(JobError, match=said) as caught:
        picks(text)
    assert str(caught.value).startswith(f"p.arm:{place}")


def test_a_name_that_the_scene_lacks_is_bad_input():
    with pytest.raises(InputError, match="did you mean 'o1'"):
        picks('pick("O1")')


def test_a_copy_of_a_machine_goes_on_by_itself():
    machine = Machine(parse_program("if holding:\n    pass\nelse:\n    pick('o0')"), SCENE.names)
    machine.resume()
    other = machine.copy()
    machine.answer(True)
    other.answer(False)
    assert machine.resume() is None
    assert other.resume().word.name == "pick"
