import pytest

from armlet import InputError, parse_program

MOVE = "pick(first(blocks))\nplace(table)\n"


def error_in(text):
    with pytest.raises(InputError) as caught:
        parse_program(text, "p.arm")
    return str(caught.value)


def test_an_error_shows_the_place_the_line_and_a_suggestion():
    assert error_in("for b in blocks:\n    pik(b)\n") == (
        "p.arm:2:5: unknown name 'pik'\n        pik(b)\n        ^^^\ndid you mean 'pick'?"
    )


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("for b in blocks\n    pick(b)", "1:16", "expected ':'"),
        ("for b in blocks:\npick(b)", "2:1", "expected an indented line"),
        ("for b in blocks:", "1:17", "expected an indented line"),
        ("pass\n  pass", "2:3", "indented too far"),
        ("if true:\n    pass\n  pass", "3:3", "matches no line above"),
        ("pick(first(blocks)\nplace(table)", "1:5", "never closed"),
        ("pick(first(blocks)))", "1:20", "closes nothing"),
        ("whle true:\n    pass", "1:1", "did you mean 'while'?"),
        ("for b in blocks were clear:\n    pass", "1:17", "did you mean 'where'?"),
        ("x = blocks where color = red", "1:24", "write '=='"),
        ("if true && false:\n    pass", "1:9", "write 'and'"),
        ("pick blocks", "1:6", "in brackets"),
        ("version 2\npass", "1:9", "reads version 1"),
        ("domain tabeltop", "1:8", "did you mean 'tabletop'?"),
        ("x = blocks where color == rde", "1:27", "did you mean 'red'?"),
        ("x = len(blocks)", "1:5", "did you mean 'count'?"),
        ("pick(b1)", "1:6", 'named in quotes: "b1"'),
        ("pick()", "1:1", "pick takes 1 argument, not 0"),
        ("pick(first(blocks), table)", "1:1", "pick takes 1 argument, not 2"),
        ("x = color", "1:5", "color takes 1 argument, not 0"),
        ("pick(blocks)", "1:6", "first(...) takes one of them"),
        ("pick(first(bins))", "1:6", "pick needs a block, not a bin"),
        ("pick(red)", "1:6", "pick needs a block, not a color"),
        ("if blocks:\n    pass", "1:4", "use any(...)"),
        ("x = blocks where size == red", "1:18", "a number never equals a color"),
        ("x = blocks by color", "1:15", "'by' needs a number"),
        ("x = first(blocks) in first(bins)", "1:5", "relations are: on, inside"),
        ("x = 1\nx = red", "2:1", "was a number before"),
        ("if any(pads):\n    x = 1\ny = x", "3:5", "may have no value"),
        ("for b in blocks:\n    pass\npick(b)", "3:6", "unknown name 'b'"),
        ("top = 1", "1:1", "already has a meaning"),
        ("repeat 2.5:\n    pass", "1:8", "whole number"),
        ("first(blocks)", "1:1", "does nothing with it"),
        ("x = pick(first(blocks))", "1:5", "gives no value"),
        ("break", "1:1", "belongs in a loop"),
        ("return", "1:1", "belongs in a procedure"),
        ("def f():\n    f()", "2:5", "calls itself"),
        ("def f(x):\n    pik(x)", "2:5", "did you mean 'pick'?"),
        ("def f(x):\n    pick(x)\nf(red)", "2:10", "needs a block"),
        ("def f():\n    if holding:\n        return 1\nx = f()", "4:5", "without returning"),
        ("def f():\n    place(table)\n    return 1\nx = f()", "2:5", "may not act"),
        ("place(table)", "1:1", "nothing is in hand"),
        (MOVE + "place(table)", "3:1", "nothing is in hand"),
        ("for b in blocks:\n    pick(b)", "2:5", "already in hand"),
        ("pick(first(blocks))\nfor b in bins:\n    place(b)", "3:5", "nothing is in hand"),
        ("def drop():\n    place(table)\ndrop()", "2:5", "nothing is in hand"),
        ("if not holding:\n    place(table)", "2:5", "nothing is in hand"),
        ("x = " + "not " * 500 + "true", "1:", "nested more than 100 deep"),
        ("x = 1" + " + 1" * 5000, "1:", "nested more than 100 deep"),
        ("x = " + "9" * 30, "1:5", "numbers go up to"),
    ],
)
def test_mistakes_are_located_and_explained(text, place, said):
    message = error_in(text)
    assert message.startswith(f"p.arm:{place}")
    assert said in message


def test_calls_that_multiply_without_bound_are_refused():
    doubling = "".join(f"def f{n + 1}():\n    f{n}()\n    f{n}()\n" for n in range(40))
    assert "more than 500,000 parts" in error_in(f"def f0():\n    pass\n{doubling}f40()")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "if any(pads):\n    pick(first(blocks))\nif holding:\n    place(table)",
        "pick(first(blocks))\nfor b in bins:\n    place(b)\n    break",
        "if any(pads):\n\tx = first(pads)\nelse:\n\tx = table\npick(first(blocks))\nplace(x)",
        "for b in blocks:\n\u00a0\u00a0pick(b)\n\u00a0\u00a0place(table)",
        "x = count(\n  blocks where clear,  # why\n)",
        "if false:\n    pass\n" + "elif false:\n    pass\n" * 500,
    ],
)
def test_sound_programs_pass(text):
    assert str(parse_program(text)) == text
