"""What each name refers to. It is read from words and indentation, so broken text will do."""

from bisect import bisect_right
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..dsl import syntax as s
from ..dsl.lexemes import Lexeme, lexemes

Kind = Literal["procedure", "parameter", "variable", "file"]


class Word(NamedTuple):
    """Lines and columns count from 0."""

    line: int
    lexeme: Lexeme


@dataclass(eq=False)
class Symbol:
    kind: Kind
    definition: Word
    path: s.Name | s.Quoted | None = None  # of the file that it is, or is imported from
    uses: list[Word] = field(default_factory=list)  # the definition is one

    @property
    def name(self) -> str:
        return self.definition.lexeme.text


Scope = ChainMap[str, Symbol]


class Sentence(NamedTuple):
    """A line of code, with the lines that open brackets carry it on to."""

    indent: int
    words: list[Word]

    @property
    def line(self) -> int:
        return self.words[0].line

    @property
    def opening(self) -> str:
        """Its first word, if that is a keyword."""
        first = self.words[0].lexeme
        return first.text if first.shape == "keyword" else ""


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].replace("\t", "    "))


def sentences(lines: Sequence[str]) -> list[Sentence]:
    """A bracket that is never closed carries nothing on."""
    rows = [
        [Word(n, x) for x in lexemes(line) if x.shape != "comment"] for n, line in enumerate(lines)
    ]
    ends, opened = list(range(len(rows))), []
    for row in rows:
        for line, lexeme in row:
            if lexeme.text == "(":
                opened.append(line)
            elif lexeme.text == ")" and opened:
                ends[opened.pop()] = line
    found, end = [], -1
    for number, row in enumerate(rows):
        if number <= end:
            found[-1].words.extend(row)
        elif row:
            found.append(Sentence(indent_of(lines[number]), row))
        end = max(end, ends[number])
    return found


class Outline:
    def __init__(self, code: list[Sentence]) -> None:
        self.code = code
        self.procedures: dict[str, Symbol] = {}
        self.symbols: dict[tuple[int, int], Symbol] = {}  # by the line and column of each use
        self._globals: dict[str, Symbol] = {}
        self._blocks: list[list[tuple[int, Scope]]] = []  # those open after each sentence
        self._unresolved: list[Word] = []
        blocks = [(-1, Scope(self._globals))]
        for sentence in code:
            blocks = [block for block in blocks if block[0] < sentence.indent]
            blocks.append((sentence.indent, self._read(sentence, blocks[-1][1])))
            self._blocks.append(blocks)
        for word in self._unresolved:  # a procedure may come before what it uses
            name = word.lexeme.text
            if symbol := self.procedures.get(name) or self._globals.get(name):
                self._note(symbol, word)

    def symbol_at(self, word: Word) -> Symbol | None:
        return self.symbols.get((word.line, word.lexeme.start))

    def visible_at(self, line: int, indent: int) -> Iterator[Symbol]:
        """The procedures, and the variables that a line with this indentation can use."""
        yield from self.procedures.values()
        if not (after := bisect_right(self.code, line, key=lambda sentence: sentence.line)):
            return
        words, blocks = self.code[after - 1].words, self._blocks[after - 1]
        if within := line <= words[-1].line:
            own = (self.symbol_at(word) for word in words)
            yield from (x for x in own if x and x.definition in words and not x.path)
        scope = [scope for start, scope in blocks if start < indent or within][-1]
        yield from (x for x in scope.values() if x.definition.line <= line)
        if scope.maps[-1] is not self._globals:
            yield from self._globals.values()

    def _read(self, sentence: Sentence, scope: Scope) -> Scope:
        """Gives the scope of the lines under it. Its last map holds what is assigned."""
        words = sentence.words
        names = [word for word in words if word.lexeme.shape == "name"]
        named = len(words) > 1 and words[1].lexeme.shape == "name"
        if sentence.opening == "from":
            self._import(words)
        elif sentence.opening == "def" and named:
            self.procedures.setdefault(names[0].lexeme.text, self._define("procedure", names[0]))
            colon = next((i for i, x in enumerate(words) if x.lexeme.text == ":"), len(words))
            parameters = (word for word in words[2:colon] if word.lexeme.shape == "name")
            scope = Scope({x.lexeme.text: self._define("parameter", x) for x in parameters})
            self._resolve(words[colon:], scope)
        elif sentence.opening == "for" and named:
            member = {names[0].lexeme.text: self._define("variable", names[0])}
            colon = next((i for i, x in enumerate(words) if x.lexeme.text == ":"), len(words))
            # In the list's own `where`, a variable that is already there keeps the name.
            self._resolve(words[2:colon], Scope(*scope.maps, member))
            scope = scope.new_child(member)
            self._resolve(words[colon:], scope)
        elif sentence.opening != "domain":
            self._resolve(words, scope)
        return scope

    def _import(self, words: list[Word]) -> None:
        texts = [word.lexeme.text for word in words]
        end = texts.index("import") if "import" in texts else len(words)
        spelt = "".join(texts[1:end])
        path = (
            s.Quoted(spelt[1:].removesuffix(spelt[0])) if spelt[:1] in ("'", '"') else s.Name(spelt)
        )
        for word in words[1:end]:
            self._define("file", word).path = path
        for word in words[end + 1 :]:
            if word.lexeme.shape == "name":
                symbol = self.procedures[word.lexeme.text] = self._define("procedure", word)
                symbol.path = path

    def _resolve(self, words: list[Word], scope: Scope) -> None:
        aliases: list[dict[str, Symbol]] = [{}]  # one for each open bracket
        assigned = []
        texts = ["", *(word.lexeme.text for word in words), ""]
        for before, word, after in zip(texts, words, texts[2:], strict=False):
            shape, name, _ = word.lexeme
            if name == "(":
                aliases.append(aliases[-1].copy())
            elif name == ")" and len(aliases) > 1:
                aliases.pop()
            elif shape != "name":
                continue
            elif before == "as":
                aliases[-1][name] = self._define("variable", word)
            elif after == "=" and before in ("", ":"):
                assigned.append(word)
            elif symbol := aliases[-1].get(name) or scope.get(name):
                self._note(symbol, word)
            else:
                self._unresolved.append(word)
        for word in assigned:
            if symbol := scope.get(word.lexeme.text):
                self._note(symbol, word)
            else:
                scope.maps[-1][word.lexeme.text] = self._define("variable", word)

    def _define(self, kind: Kind, word: Word) -> Symbol:
        symbol = Symbol(kind, word)
        self._note(symbol, word)
        return symbol

    def _note(self, symbol: Symbol, word: Word) -> None:
        symbol.uses.append(word)
        self.symbols[word.line, word.lexeme.start] = symbol
