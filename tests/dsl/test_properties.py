from contextlib import suppress
from decimal import Decimal
from itertools import islice

import numpy as np
from demonstrator import layout
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet import InputError, JobError, Twin, format_program, parse_program
from armlet.dsl import syntax as s
from armlet.dsl.formatter import format_module
from armlet.dsl.machine import Machine
from armlet.dsl.parser import parse
from armlet.dsl.source import Source

quick = settings(max_examples=150, deadline=None, derandomize=True)

names = st.sampled_from(["a", "blocks", "pick", "é_1"]).map(s.Name)
atoms = st.one_of(
    names,
    st.sampled_from(["0", "-2", "0.040"]).map(Decimal).map(s.Number),
    st.booleans().map(s.Truth),
    st.sampled_from(["", "a # b", 'say "x"', "it's"]).map(s.Quoted),
)
operators = st.sampled_from(["or", "and", "==", "<=", "in", "not in", "+", "-"])


def some(strategy, least=1):
    return st.lists(strategy, min_size=least, max_size=3).map(tuple)


expressions = st.recursive(
    atoms,
    lambda inner: st.one_of(
        st.builds(s.Not, inner),
        st.builds(s.Binary, inner, operators, inner),
        st.builds(s.Call, names, some(inner), st.booleans()),
        st.builds(s.Selection, inner, st.none() | names, inner),
        st.builds(s.Selection, inner, st.none(), st.none() | inner, inner, st.booleans()),
    ),
    max_leaves=8,
)
statements = st.recursive(
    st.one_of(
        st.builds(s.Do, expressions),
        st.builds(s.Assign, names, expressions),
        st.builds(s.Expect, expressions),
        st.builds(s.Return, st.none() | expressions),
        st.just(s.Keyword("pass")),
    ),
    lambda inner: st.one_of(
        st.builds(s.For, names, expressions, some(inner)),
        st.builds(s.While, expressions, some(inner)),
        st.builds(s.Repeat, expressions, some(inner)),
        st.builds(s.Procedure, names, some(names, 0), some(inner)),
        st.builds(
            lambda ifs, others: s.If((*ifs, *others[:1])),
            some(st.builds(s.Branch, expressions, some(inner))),
            some(st.builds(s.Branch, st.none(), some(inner)), 0),
        ),
    ),
    max_leaves=5,
)
modules = st.builds(s.Module, some(statements, 0), st.none() | names)


@quick
@given(modules)
def test_printing_then_parsing_gives_the_same_tree(module):
    assert parse(Source(format_module(module))) == module


@quick
@given(modules, st.randoms(use_true_random=True))
def test_formatting_keeps_every_comment_and_settles_at_once(module, random):
    lines, count = [], 0
    for line in [*format_module(module).splitlines(), ""]:
        if random.random() < 0.4:
            lines.append(f"{' ' * random.randrange(10)}# note {(count := count + 1)}")
        lines += [""] * random.randrange(3)
        lines.append(line + (f" # note {(count := count + 1)}" if random.random() < 0.3 else ""))
    once = format_module(parse(Source("\n".join(lines))))
    again = parse(Source(once))
    assert [comment.text for comment in again.comments] == [f"# note {n + 1}" for n in range(count)]
    assert again == module
    assert format_module(again) == once


def test_the_standard_layout():
    messy = (
        "for b in (blocks where(clear)) :# why\n\n\n  pick( b )\n  place(table)\n  # end\n# next\n"
    )
    assert format_program(parse_program(messy)) == (
        "for b in blocks where clear:  # why\n\n    pick(b)\n    place(table)\n    # end\n# next\n"
    )


WORDS = [
    "for",
    "b",
    "in",
    "blocks",
    "pads",
    ":",
    "\n",
    "\n\t",
    "(",
    ")",
    "where",
    "by",
    "==",
    "color",
    "red",
    ".",
    "first",
    "pick",
    "place",
    "table",
    "def",
    "f",
    "return",
    "if",
    "else",
    "while",
    "not",
    "any",
    ",",
    "=",
    "1",
    "-",
    "#",
    "'",
    "on",
    "top",
    "count",
    "repeat",
    "expect",
    "all",
    "as",
    "break",
]


@settings(quick, max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join) | st.text(max_size=20))
def test_any_text_is_a_program_or_gets_a_located_error(text):
    try:
        assert str(parse_program(text, "p.arm")) == text
    except InputError as error:
        assert str(error).split(":")[1].isdigit()


lists = st.deferred(
    lambda: (
        st.sampled_from(["blocks", "kept"])
        | st.tuples(lists, tests).map("({0[0]} where {0[1]})".format)
    )
)
things = st.tuples(st.sampled_from(["first", "last", "largest", "lowest"]), lists).map(
    "{0[0]}({0[1]})".format
)
tests = st.sampled_from(["clear", "color == red", "on(blocks)", "size > 0.04"]) | st.deferred(
    lambda: things.map("size <= {}.size".format) | lists.map("not above({})".format)
)


@settings(quick, max_examples=60)
@given(lists, things, st.integers(0, 3))
def test_the_vm_stays_within_its_memory(items, thing, times):
    text = f"kept = blocks\nrepeat {times}:\n for b in {items}:\n  kept = {items}\n  c = {thing}"
    scene = layout("red", "green:0.05/red", "blue/red/red:0.03")
    twin, machine = Twin(scene), Machine(parse_program(text), scene.names)
    size = len(machine.memory)
    fenced = np.concatenate([machine.memory, np.full(64, -7)])
    machine.memory = fenced[:size]
    with suppress(JobError):
        for request in islice(iter(machine.resume, None), 5000):
            assert all(0 <= x < len(scene.objects) for x in request.arguments)
            machine.answer(twin.ask(request.word.name, *request.arguments))
    assert (fenced[size:] == -7).all()
