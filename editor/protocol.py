"""The way between a document's own terms and those of the Language Server Protocol."""

from pathlib import Path

from lsprotocol import types as lsp
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from ..dsl.lexemes import Role, lexemes, role_of
from ..dsl.source import ProgramError, Span
from .completion import Candidate
from .descriptions import Description
from .documents import Document
from .outline import Kind, Word

_Item = lsp.CompletionItemKind
_KINDS: dict[Role | Kind, tuple[str, lsp.CompletionItemKind]] = {
    "keyword": ("keyword", _Item.Keyword),
    "comment": ("comment", _Item.Text),
    "string": ("string", _Item.Text),
    "number": ("number", _Item.Value),
    "action": ("function", _Item.Function),
    "procedure": ("method", _Item.Method),
    "perception": ("property", _Item.Property),
    "builtin": ("macro", _Item.Function),
    "constant": ("enumMember", _Item.Constant),
    "variable": ("variable", _Item.Variable),
    "parameter": ("parameter", _Item.Variable),
    "file": ("namespace", _Item.Module),
}
_TOKEN_TYPES = {kind: number for number, kind in enumerate(_KINDS)}
LEGEND = lsp.SemanticTokensLegend([name for name, _ in _KINDS.values()], [])


def name_of(uri: str) -> str:
    """A document that was never saved has no path, and is called by its URI."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path).as_posix() if path else uri


def completion_item(rank: int, candidate: Candidate) -> lsp.CompletionItem:
    signature, text = candidate.description or (None, None)
    kind, order = _KINDS[candidate.kind][1], f"{rank:05}"
    return lsp.CompletionItem(
        candidate.label, kind=kind, detail=signature, documentation=text or None, sort_text=order
    )


def markup(description: Description) -> lsp.MarkupContent:
    """Plain text, so that a comment or a docstring cannot bring links or pictures."""
    return lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n\n".join(filter(None, description)))


class Places:
    """Columns go to and from the units that the editor counts in: UTF-16's, unless it asks."""

    def __init__(self, codec: PositionCodec, uris: dict[str, str]) -> None:
        self._codec, self._uris = codec, uris

    def uri(self, name: str) -> str:
        return self._uris.get(name) or from_fs_path(name) or name

    def cursor(self, document: Document, position: lsp.Position) -> tuple[int, int]:
        line = min(position.line, len(document.lines) - 1)
        text, within = document.lines[line] + "\n", lsp.Position(0, position.character)
        return line, min(
            self._codec.position_from_client_units([text], within).character, len(text) - 1
        )

    def of_word(self, document: Document, word: Word) -> lsp.Range:
        line, lexeme = word.line + 1, word.lexeme
        return self.of_span(document.lines, Span(line, lexeme.start + 1, line, lexeme.end + 1))

    def of_span(self, lines: list[str], span: Span) -> lsp.Range:
        def position(line: int, column: int) -> lsp.Position:
            if not line:
                return lsp.Position(0, 0)
            text = lines[min(line, len(lines)) - 1]
            within = text[: column - 1] if line <= len(lines) else text
            return lsp.Position(min(line, len(lines)) - 1, self._units(within))

        return lsp.Range(position(*span[:2]), position(span.end_line, span.end_column))

    def diagnostic(self, document: Document, mistake: ProgramError) -> lsp.Diagnostic:
        _, *inner = document.source.places(mistake.span)
        message, related = "\n".join(filter(None, (mistake.message, mistake.hint))), None
        if inner:
            source, span = inner[-1]
            where = lsp.Location(self.uri(source.name), self.of_span(source.text.split("\n"), span))
            related = [lsp.DiagnosticRelatedInformation(where, mistake.message)]
            message = f"{Path(source.name).name}:{span.line}:{span.column}: {message}"
        return lsp.Diagnostic(
            self.of_span(document.lines, mistake.span),
            message,
            lsp.DiagnosticSeverity.Error,
            source="armlet",
            related_information=related,
        )

    def tokens(self, document: Document) -> lsp.SemanticTokens:
        """Five numbers for each word, with its place given from the word before."""
        data, last_line, last_start = [], 0, 0
        symbols, vocabulary = document.outline.symbols, document.vocabulary
        for number, line in enumerate(document.lines if document.is_read else ()):
            for lexeme in lexemes(line):
                symbol = symbols.get((number, lexeme.start))
                kind = symbol.kind if symbol else role_of(lexeme, vocabulary)
                if kind in _TOKEN_TYPES:
                    start = self._units(line[: lexeme.start])
                    step = start - last_start if number == last_line else start
                    data += (
                        number - last_line,
                        step,
                        self._units(lexeme.text),
                        _TOKEN_TYPES[kind],
                        0,
                    )
                    last_line, last_start = number, start
        return lsp.SemanticTokens(data)

    def _units(self, text: str) -> int:
        return len(text) if text.isascii() else self._codec.client_num_units(text)
