"""A program as colored HTML. The colors read on a light page and on a dark one."""

from html import escape

from .lexemes import Role, lexemes, role_of
from .vocabulary import Vocabulary

_STYLES: dict[Role, str] = {
    "comment": "color:#808890;font-style:italic",
    "keyword": "color:#a35bd6;font-weight:bold",
    "action": "color:#d9622b;font-weight:bold",
    "perception": "color:#2f81d8",
    "builtin": "color:#2f81d8",
    "constant": "color:#1f9a63",
    "number": "color:#1f9a63",
    "string": "color:#1f9a63",
}


def html_of(text: str, vocabulary: Vocabulary) -> str:
    """The text with its line numbers, which copying leaves out."""
    lines = text.removesuffix("\n").split("\n")
    gutter, width = '<span style="color:#808890;user-select:none">', len(str(len(lines)))
    numbered = (
        f"{gutter}{number:>{width}}  </span>{html_of_line(line, vocabulary)}"
        for number, line in enumerate(lines, start=1)
    )
    return "<pre>" + "\n".join(numbered) + "</pre>"


def html_of_line(line: str, vocabulary: Vocabulary) -> str:
    parts, done = [], 0
    for lexeme in lexemes(line):
        if style := _STYLES.get(role_of(lexeme, vocabulary)):
            before = escape(line[done : lexeme.start])
            parts.append(f'{before}<span style="{style}">{escape(lexeme.text)}</span>')
            done = lexeme.end
    return "".join(parts) + escape(line[done:])
