"""The language server: one function for each request. It talks on stdin and stdout only."""

import asyncio
import gc
import inspect
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ..dsl.source import Span
from ..envs.domains import domain_names
from ..envs.extensions import Use
from ..errors import InputError
from . import descriptions
from .completion import candidates
from .documents import Document, Project
from .outline import Symbol, Word
from .protocol import LEGEND, Places, completion_item, markup, name_of
from .references import Uses, check_renaming, origin_of, uses_of

_PAUSE_S = 0.002  # in which keystrokes that are already on their way make one check
_NEW_OBJECTS = 10_000  # between collections; a syntax tree is many, with no cycles


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, since pygls applies a partial change by Python's idea of a line end.
        super().__init__("armlet", version("armlet"), lsp.TextDocumentSyncKind.Full)
        self.project = Project()
        self.uris: dict[str, str] = {}  # of the open documents, as the editor spells them
        self._stale: dict[str, None] = {}

    @property
    def places(self) -> Places:
        return Places(self.workspace.position_codec, self.uris)

    def document(self, uri: str) -> Document:
        return self.project.find(name_of(uri)) or Document(name_of(uri), "", self.project)

    def pointed_at(self, uri: str, at: lsp.Position) -> tuple[Document, Word | None, Symbol | None]:
        document = self.document(uri)
        word = document.word_at(*self.places.cursor(document, at))
        return document, word, word and document.outline.symbol_at(word)

    def uses(self, document: Document, symbol: Symbol) -> Uses:
        return uses_of(document, symbol, self._programs_near(document, symbol))

    def recheck(self, name: str) -> None:
        """Soon, check this document, and any other open one that imports something."""
        if not self._stale:
            asyncio.get_running_loop().call_later(_PAUSE_S, self.publish)
        opened = self.project.open.items()
        importers = (x for x, other in opened if other.parts and other.parts[0].module.imports)
        self._stale |= dict.fromkeys((name, *importers))

    def publish(self) -> None:
        stale, self._stale = self._stale, {}
        for document in filter(None, map(self.project.open.get, stale)):
            uri = self.uris[document.source.name]
            found = [self.places.diagnostic(document, mistake) for mistake in document.check()]
            number = self.workspace.get_text_document(uri).version
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, number))

    def _programs_near(self, document: Document, symbol: Symbol) -> Iterator[Document]:
        roots = [*self.workspace.folders] or [self.workspace.root_uri]
        folders = [Path(name_of(uri)) for uri in roots if uri]
        own = {Path(x.source.name).parent for x in (document, origin_of(document, symbol)[0])}
        outside = (x for x in own if x.is_absolute() and not any(map(x.is_relative_to, folders)))
        yield from self.project.documents([*folders, *outside])


server = Server()


def serve(use: Use = ()) -> None:
    """Answer an editor until it says to exit. `use` gives users' own domains and words."""
    stdout = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # a user's module may print
        domain_names(use)  # a wrong one is refused now
        server.project = Project(use)
        Document("", "pass", server.project).check()  # builds the parser before it is waited for
        gc.freeze()  # or a collection of all that was imported takes longer than any answer
        gc.set_threshold(_NEW_OBJECTS)
        server.start_io(sys.stdin.buffer, stdout)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.uris[name := name_of(uri)] = uri
    server.project.update(name, server.workspace.get_text_document(uri).source)
    server.recheck(name)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.project.open.pop(name_of(uri), None)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
    server.recheck(name_of(uri))


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["."]))
def _complete(params: lsp.CompletionParams) -> lsp.CompletionList:
    document = server.document(params.text_document.uri)
    found = candidates(document, *server.places.cursor(document, params.position))
    return lsp.CompletionList(False, [completion_item(*ranked) for ranked in enumerate(found)])


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def _hover(params: lsp.HoverParams) -> lsp.Hover | None:
    server.publish()  # which finds the variables' types
    document, word, symbol = server.pointed_at(params.text_document.uri, params.position)
    if not word:
        return None
    if symbol:
        description = descriptions.of_symbol(document, symbol)
    elif known := document.vocabulary.words.get(word.lexeme.text):
        description = descriptions.of_word(known)
    else:
        description = descriptions.of_language(word.lexeme.text)
    return description and lsp.Hover(markup(description), server.places.of_word(document, word))


@server.feature(lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, LEGEND)
def _highlight(params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    return server.places.tokens(server.document(params.text_document.uri))


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def _define(params: lsp.DefinitionParams) -> lsp.Location | None:
    document, word, symbol = server.pointed_at(params.text_document.uri, params.position)
    if symbol and symbol.kind == "file":
        other = symbol.path and document.imported_from(symbol.path)
        return _line_of(other.source.name, 0) if other else None
    if symbol:
        document, symbol = origin_of(document, symbol)
        return _location(document, symbol.definition)
    known = word and document.vocabulary.words.get(word.lexeme.text)
    code = getattr(inspect.unwrap(getattr(known, "function", None) or print), "__code__", None)
    return code and _line_of(str(Path(code.co_filename).absolute()), code.co_firstlineno - 1)


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def _refer(params: lsp.ReferenceParams) -> list[lsp.Location]:
    document, _, symbol = server.pointed_at(params.text_document.uri, params.position)
    if not symbol:
        return []
    found = [
        _location(x, word) for x, words in server.uses(document, symbol).items() for word in words
    ]
    home, symbol = origin_of(document, symbol)
    declaration = _location(home, symbol.definition)
    return found if params.context.include_declaration else [x for x in found if x != declaration]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare(params: lsp.PrepareRenameParams) -> lsp.Range | None:
    document, word, symbol = server.pointed_at(params.text_document.uri, params.position)
    own = word and symbol and symbol.kind != "file"
    return server.places.of_word(document, word) if word and own else None


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def _rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    server.publish()  # the mistakes that are there already
    document, _, symbol = server.pointed_at(params.text_document.uri, params.position)
    places, name = server.places, params.new_name
    try:
        if not symbol or symbol.kind == "file":
            raise InputError("only a program's own variables and procedures can be renamed")
        check_renaming(uses := server.uses(document, symbol), name)
    except InputError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
    return lsp.WorkspaceEdit(
        {
            places.uri(x.source.name): [lsp.TextEdit(places.of_word(x, w), name) for w in words]
            for x, words in uses.items()
        }
    )


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def _format(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    document = server.document(params.text_document.uri)
    if (text := document.formatted()) is None or text == document.source.text:
        return []
    whole = server.places.of_span(document.lines, Span(1, 1, len(document.lines) + 1, 1))
    return [lsp.TextEdit(whole, text.replace("\n", document.newline))]


def _location(document: Document, word: Word) -> lsp.Location:
    places = server.places
    return lsp.Location(places.uri(document.source.name), places.of_word(document, word))


def _line_of(name: str, line: int) -> lsp.Location:
    start = lsp.Position(line, 0)
    return lsp.Location(server.places.uri(name), lsp.Range(start, start))
