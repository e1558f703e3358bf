"""How long the language server takes to answer, as its client sees it, on 500 and 5,000 lines."""

import asyncio
import itertools
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Iterator
from pathlib import Path

import numpy as np

from ..errors import JobError, import_extra
from . import Figure, Settings

LINES, EDITS = 500, 50
_PARAGRAPH = """\
# Part {n}
def sort{n}(block, spare):
    pick(block)
    if any(pads where color == block.color):
        place(first(pads where color == block.color))
    else:
        place(spare)
for block in blocks where clear and size < 0.0{n} by size descending:
    sort{n}(block, first(bins))
expect not holding
"""
_HEIGHT = _PARAGRAPH.count("\n")


def run(settings: Settings) -> Iterator[Figure]:
    import_extra("pygls", "editor")
    trials = [(LINES, 2)] if settings.quick else [(LINES, EDITS), (10 * LINES, EDITS // 10)]
    for lines, edits in trials:
        with tempfile.TemporaryDirectory() as folder:
            rng = np.random.default_rng(settings.seed)
            times = asyncio.run(_session(Path(folder), lines, edits, rng))
        for name, ms in times.items():
            note = f"median ms of {len(ms)}; at most {max(ms):.0f}"
            yield Figure(f"{lines}/{name}", float(np.median(ms)), note)


async def _session(
    folder: Path, lines: int, edits: int, rng: np.random.Generator
) -> dict[str, list[float]]:
    """Each request comes straight after an edit, so that no answer is an old one."""
    from lsprotocol import types as lsp

    from ._editing import editing

    times, serial = defaultdict[str, list[float]](list), itertools.count()
    text = [x for n in range(lines // _HEIGHT) for x in _PARAGRAPH.format(n=n).splitlines(True)]

    async def timed(name: str, answer: Awaitable[object]) -> None:
        began = time.perf_counter()
        if not await answer:
            raise JobError(f"the language server gave an empty answer to {name}")
        times[name].append(1000 * (time.perf_counter() - began))

    def edited(line: int, new: str) -> str:
        return "".join([*text[:line], new.format(next(serial)), *text[line + 1 :]])

    async with editing(folder) as editor:
        for number in range(edits):
            file = editor.file(name := f"{number}.arm")
            line = _HEIGHT * int(rng.integers(lines // _HEIGHT)) + 2
            at, layout = lsp.Position(line, 10), lsp.FormattingOptions(4, True)
            await timed("open", editor.type(name, edited(line, "    pik(block)  # {}\n")))
            await timed("keystroke", editor.type(name, edited(line, "    pick(block{})\n")))
            await timed("broken-line", editor.type(name, edited(line, "    pick(block{}\n")))
            await timed("new-first-line", editor.type(name, edited(0, "\nx = y{}\n")))
            requests = {
                "textDocument/completion": lsp.CompletionParams(file, at),
                "textDocument/hover": lsp.HoverParams(file, at),
                "textDocument/definition": lsp.DefinitionParams(file, at),
                "textDocument/semanticTokens/full": lsp.SemanticTokensParams(file),
                "textDocument/rename": lsp.RenameParams(file, at, "cube"),
                "textDocument/formatting": lsp.DocumentFormattingParams(file, layout),
            }
            for method, params in requests.items():
                await editor.type(name, edited(line, "    pick(block) # {}\n"))
                await timed(
                    method.split("/")[1], editor.protocol.send_request_async(method, params)
                )
            editor.text_document_did_close(lsp.DidCloseTextDocumentParams(file))
    return times
