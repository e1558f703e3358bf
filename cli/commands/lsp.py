from typing import Annotated

import typer

from ...errors import import_extra
from ..app import Use, app


@app.command()
def lsp(
    use: Use = None,
    _stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # some editors add it
) -> None:
    """Serve an editor, by the Language Server Protocol on stdin and stdout."""
    import_extra("pygls", "editor")
    from ...editor.server import serve

    serve(use or ())
