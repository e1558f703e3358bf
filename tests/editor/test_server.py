"""`armlet lsp`, as a process of its own, through pygls's client."""

import asyncio
import gc
import re
import weakref
from contextlib import AsyncExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

import armlet
from armlet.benchmarks import Settings, run_benchmark
from armlet.benchmarks._editing import editing
from armlet.editor.documents import Project
from armlet.editor.protocol import LEGEND

MOVES = "# Takes it there.\ndef move(block, target):\n    pick(block)\n    place(target)\n"
WORDS = '''from armlet.envs.custom.domain import Domain

print("a module may print")
lamp = Domain("lamp")


@lamp.action
def flip(on: bool) -> bool:
    """Works the switch."""
    return not on


@lamp.start
def start(rng) -> bool:
    return False
'''


class Session:
    """In a text, | is the cursor."""

    def __init__(self, runner, editor):
        self.run, self.editor, self.folder = runner.run, editor, editor.folder

    def mistakes(self, text, name="main.arm"):
        return self.run(self.editor.type(name, text))

    def ask(self, method, text, *more, name="main.arm", **options):
        self.mistakes(text.replace("|", ""), name)
        fields = [self.editor.file(name)]
        if "|" in text:
            *above, line = re.split("\r?\n", text[: text.index("|")])
            fields.append(lsp.Position(len(above), len(line.encode("utf-16-le")) // 2))
        params = lsp.METHOD_TO_TYPES[f"textDocument/{method}"][2]
        if method == "references":
            fields.insert(0, lsp.ReferenceContext(True))

        async def request():
            send = self.editor.protocol.send_request_async
            return await send(f"textDocument/{method}", params(*fields, *more, **options))

        return self.run(request())

    def labels(self, text):
        return [item.label for item in self.ask("completion", text).items]

    def renamed(self, text, new):
        changes = self.ask("rename", text, new).changes
        return applied(text.replace("|", ""), changes[self.editor.file("main.arm").uri])


def applied(text, edits):
    lines = [line.encode("utf-16-le") for line in re.findall(r".*\n|.*$", text)]

    def offset(at):
        return sum(map(len, lines[: at.line])) + 2 * at.character

    data = b"".join(lines)
    for edit in sorted(edits, key=lambda edit: -offset(edit.range.start)):
        start, end = offset(edit.range.start), offset(edit.range.end)
        data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


def place(found):
    return found.range.start.line, found.range.start.character, found.range.end.character


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my programs é")
    (folder / "moves.arm").write_text(MOVES)
    (folder / "lamp.py").write_text(WORDS)
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        opening = editing(folder, "--use", str(folder / "lamp.py"), "--stdio")
        yield Session(runner, runner.run(stack.enter_async_context(opening)))
        runner.run(stack.aclose())


def test_every_mistake_is_reported_once_and_goes_when_mended(session):
    text = (
        "def go(b:\n    pick(b)\nx = frist(blocks)\ngo(x)\nplace(x)\n"
        "for b in blocks:\n    pik(b)\n    if b.size == red:\n        place(3)\n"
    )
    found = session.mistakes(text)
    assert [place(x) for x in found] == [(0, 6, 7), (2, 4, 9), (6, 4, 7), (7, 7, 20), (8, 14, 15)]
    assert found[2].message == "unknown name 'pik'\ndid you mean 'pick'?"
    assert "nothing is in hand" in session.mistakes("place(table)")[0].message
    assert not session.mistakes("pick(first(blocks))")
    assert [place(x) for x in session.mistakes("\n\n\n" + text)][:2] == [(3, 6, 7), (5, 4, 9)]


def test_columns_are_in_utf16_and_only_newlines_end_lines(session):
    text = '# \x0c \u2028 \r\nx = 1\r\nexpect "😀😀".size > x|  +nope\r\n'
    assert place(session.mistakes(text.replace("|", ""))[0]) == (2, 25, 29)
    assert place(session.ask("hover", text)) == (2, 21, 22)
    assert session.renamed(text, "y") == text.replace("x|", "y").replace("x =", "y =")
    layout = lsp.FormattingOptions(4, True)
    text = 'x=1\r\nexpect  "😀".clear'
    tidy = applied(text, session.ask("formatting", text, layout))
    assert tidy == 'x = 1\r\nexpect "😀".clear\r\n'
    assert not session.ask("formatting", "x = (", layout)


def test_completion_fits_the_place_even_in_broken_text(session):
    head = "from moves import move\nfor b in bins:\n    n = 1\nfor block in blocks:\n"
    statement = session.labels(head + "    |")
    assert {"pick", "move", "block", "if"} <= {*statement} and not {"red", "b"} & {*statement}
    argument = session.labels(head + "    pick(first(pads as p where fi|")
    assert {"p", "block", "red", "largest", "any"} <= {*argument} and "pick" not in argument
    attribute = session.labels(head + "    if block.|")
    assert {"color", "on"} <= {*attribute} and not {"blocks", "red", "block"} & {*attribute}
    assert session.labels("from moves import |") == ["move"]
    assert "moves" in session.labels("from |")
    assert {"tabletop", "karel", "lamp"} <= {*session.labels("domain k|")}
    assert "turn_left" in session.labels("domain karel\nwhile (\n|")
    assert session.labels("pass  # pi|") == []


def test_hover_gives_the_vocabulary_the_type_and_the_comment(session):
    def hover(text):
        return session.ask("hover", text).contents.value

    assert hover("pi|ck(").startswith("pick(block)\n\npick(block) takes a block")
    assert hover("for x in pads:\n    reach(x|)").startswith("x: pad\n")
    assert hover("from moves import move\nmo|ve(") == "def move(block, target)\n\nTakes it there."
    assert session.ask("hover", "pass |  ") is None


def test_highlighting_tells_the_kinds_of_word_apart(session):
    data = session.ask("semanticTokens/full", 'def f(p):\n  pick(p, "😀", red, any(bins # c').data
    tokens = [(*data[i : i + 3], LEGEND.token_types[data[i + 3]]) for i in range(0, len(data), 5)]
    assert tokens == [
        *[(0, 0, 3, "keyword"), (0, 4, 1, "method"), (0, 2, 1, "parameter")],
        *[(1, 2, 4, "function"), (0, 5, 1, "parameter"), (0, 3, 4, "string")],
        *[(0, 6, 3, "enumMember"), (0, 5, 3, "macro"), (0, 4, 4, "property"), (0, 5, 3, "comment")],
    ]


def test_definitions_are_found_across_files(session):
    found = session.ask("definition", "from moves import move\nif (\nmo|ve(1, 2)")
    assert (found.uri, place(found)) == (session.editor.file("moves.arm").uri, (1, 4, 8))
    assert session.ask("definition", "from mo|ves import move").uri == found.uri
    assert place(session.ask("definition", "def f():\n    reach(g|oal)\ngoal = table")) == (2, 0, 4)


def test_a_users_own_words_are_known(session):
    assert not session.mistakes("domain lamp\nflip()")
    assert "Works the switch." in session.ask("hover", "domain lamp\nfl|ip()").contents.value
    found = session.ask("definition", "domain lamp\nfl|ip()")
    assert (found.uri, found.range.start.line) == (session.editor.file("lamp.py").uri, 6)
    assert [place(x) for x in session.mistakes("domain lmap\nflip()")] == [(0, 7, 11)]


@pytest.mark.parametrize(
    "text",  # X marks the uses of the one that is renamed
    [
        "for X| in blocks where X.clear:\n    reach(X)  # b\nfor b in pads:\n    reach(b)\n",
        "def f(b):\n    reach(b)\ndef g():\n    reach(X)\nX| = first(pads)\nf(X)\ng()\n",
        "b = first(pads)\nexpect all(blocks as X where X|.clear, X.size > 0) and b.clear\n",
        "X = 1\ndef f():\n    b = X| + 1\n    return b\nif f() > 1: X = 2\n",
        'for X| in blocks:\n    pick(X\n    place("b")\n',
    ],
)
def test_renaming_follows_scopes(session, text):
    assert session.renamed(text.replace("X", "b"), "it") == text.replace("X", "it").replace("|", "")


@pytest.mark.parametrize("new", ["pick", "first", "for", "a b", "", "other", "f"])
def test_a_renaming_that_would_change_the_meaning_is_refused(session, new):
    text = "def f(): pass\nother = first(pads)\nfor b| in blocks:\n    push(b, other)\n"
    with pytest.raises(JsonRpcException, match=r"already has a meaning|is not a name"):
        session.ask("rename", text, new)
    assert session.ask("prepareRename", "pi|ck(b)") is None


def test_a_procedure_is_renamed_in_every_file_that_imports_it(session):
    (session.folder / "sub").mkdir()
    closed = 'from "../moves.arm" import move\nmove(first(blocks), table)\n'
    (session.folder / "sub" / "closed.arm").write_text(closed)
    (session.folder / "unrelated.arm").write_text("def move(): pass  # no import\n")
    texts = {"moves.arm": MOVES, "sub/closed.arm": closed, "main.arm": "from moves import move\n"}
    changes = session.ask("rename", "from moves import mo|ve\n", "carry").changes
    assert len(changes) == 3
    for name, text in texts.items():
        edits = changes[session.editor.file(name).uri]
        assert applied(text, edits) == re.sub(r"\bmove\b", "carry", text)
    assert len(session.ask("references", "from moves import mo|ve\n")) == 4


def test_an_unsaved_mistake_in_an_imported_file_shows_at_the_call(session):
    assert not session.mistakes("def go(): pass\n", "draft.arm")
    assert not session.mistakes("from draft import go\ngo()\n")
    session.mistakes("def go():\n    pik()\n", "draft.arm")
    (found,) = session.run(session.editor.diagnostics("main.arm"))
    assert place(found) == (1, 0, 4) and found.message.startswith("draft.arm:2:5: unknown name")
    assert place(found.related_information[0].location) == (1, 4, 7)
    assert [place(x) for x in session.mistakes("from gone import go\ngo()\n")] == [(0, 5, 9)]


def test_leaps_files_and_huge_ones_get_their_messages(session):
    assert place(session.mistakes("DEF run m( mvoe m)", "k.leaps")[0]) == (0, 11, 15)
    assert "larger than the limit" in session.mistakes("pass\n" * 200_001)[0].message


PIECES = st.sampled_from(
    [
        *["for b in blocks:", "def f(b):", "if holding:", "else:", "return b", "x = 1", "f(table)"],
        *[
            "pick(b)",
            "place(table)",
            "domain karel",
            "from moves import move",
            "from ",
            "version 1",
        ],
        *["\n", "\n", "\n", "\n    ", "\n    ", "\n\t", "\n  ", " ", "(", ")", ".", ":", '"', "#"],
        *["b", " as ", " where ", "😀", "=", "def ", "for ", "expect true", "pass", "\u00a0"],
    ]
)


@given(st.lists(PIECES, max_size=14).map("".join), st.integers(0, 99))
@settings(max_examples=60, deadline=None, derandomize=True)
def test_any_text_gets_answers(session, text, at):
    for method in ("completion", "hover", "definition", "prepareRename", "references"):
        session.ask(method, f"{text[:at]}|{text[at:]}")
    assert len(session.ask("semanticTokens/full", text).data) % 5 == 0


@given(st.lists(st.lists(PIECES, max_size=8).map("".join), min_size=1, max_size=3))
@settings(max_examples=300, deadline=None, derandomize=True)
def test_the_editor_finds_a_mistake_exactly_when_check_does(texts):
    project = Project()
    for text in texts:
        try:
            armlet.parse_program(text, "nowhere/main.arm")
        except armlet.InputError:
            assert project.update("nowhere/main.arm", text).check()
        else:
            assert not project.update("nowhere/main.arm", text).check()


def test_earlier_versions_are_freed_with_no_collection():
    project, text = Project(), "from gone import f\ndef g(b):\n    pik(b)\ng(1)\nif (\n"
    gc.disable()
    try:
        (first := project.update("a.arm", text)).check()
        earlier = weakref.ref(first)
        del first
        project.update("a.arm", text).check()
        assert earlier() is None
    finally:
        gc.enable()


def test_the_benchmark_times_every_kind_of_answer():
    figures = {x.name: x.value for x in run_benchmark("lsp", Settings(quick=True))}
    assert {"500/keystroke", "500/completion", "500/rename"} <= figures.keys()
    assert min(figures.values()) > 0
