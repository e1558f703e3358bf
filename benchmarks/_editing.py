"""A client of `armlet lsp`, which starts it and talks to it as an editor does."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

PATIENCE_S = 60.0


class Editor(LanguageClient):
    def __init__(self, folder: Path) -> None:
        super().__init__("armlet's own client", "1")
        self.folder, self._version, self._opened = folder, 0, set[str]()
        self._published = asyncio.Queue[lsp.PublishDiagnosticsParams]()

        @self.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _(params: lsp.PublishDiagnosticsParams) -> None:
            self._published.put_nowait(params)

    def file(self, name: str) -> lsp.TextDocumentIdentifier:
        return lsp.TextDocumentIdentifier((self.folder / name).as_uri())

    def send(self, name: str, text: str) -> None:
        """Open the document with this text, or change it to that."""
        uri, self._version = self.file(name).uri, self._version + 1
        if name in self._opened:
            known = lsp.VersionedTextDocumentIdentifier(version=self._version, uri=uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.text_document_did_change(lsp.DidChangeTextDocumentParams(known, [change]))
        else:
            item = lsp.TextDocumentItem(uri, "arm", self._version, text)
            self.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self._opened.add(name)

    async def type(self, name: str, text: str) -> Sequence[lsp.Diagnostic]:
        self.send(name, text)
        return await self.diagnostics(name, self._version)

    async def diagnostics(self, name: str, version: int | None = None) -> Sequence[lsp.Diagnostic]:
        """The next that are published for the document."""
        while True:
            params = await asyncio.wait_for(self._published.get(), PATIENCE_S)
            if params.uri == self.file(name).uri and version in (None, params.version):
                return params.diagnostics


@asynccontextmanager
async def editing(folder: Path, *options: str) -> AsyncIterator[Editor]:
    editor = Editor(folder)
    await editor.start_io(sys.executable, "-m", "armlet", "lsp", *options)
    try:
        abilities = lsp.ClientCapabilities()
        await editor.initialize_async(lsp.InitializeParams(abilities, root_uri=folder.as_uri()))
        editor.initialized(lsp.InitializedParams())
        yield editor
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()
