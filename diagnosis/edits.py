"""Every program that one edit makes of another, the smallest edits first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, permutations
from typing import Any

from ..dsl import syntax as s
from ..dsl.program import Program
from ..dsl.sites import Site, negation, sites
from ..dsl.source import ProgramError
from ..dsl.vocabulary import Constant, Vocabulary
from ..synthesis.search.cleanup import shortenings
from ..synthesis.search.draft_edits import alternatives

REORDERING = 2  # the size of an edit that adds and removes nothing
MOST_PLACES, MOST_PARTS = 150, 60  # that are edited, and that are tried at each
MOST_MOVED = 12  # statements of a block, beyond which only neighbours change places
_FAMILIES = (("==", "!=", "<", ">", "<=", ">="), ("and", "or"), ("+", "-"), ("in", "not in"))
_BUILT_IN = (("first", "last"),)


@dataclass(frozen=True)
class Edit:
    line: int | None  # of the original
    size: int  # words added or removed
    site: Site
    part: Any


def edited(
    program: Program, symbols: Iterable[str] = (), donors: Iterable[s.Module] = (), near: int = 1
) -> Iterator[tuple[Edit, Program]]:
    """New parts come from the program itself and from `donors`; new constants from `symbols`.

    What the program expects stays as it is, with all that decides what an `expect` looks at. In a
    long program, only the parts nearest to the line `near` are edited.
    """
    editor = _Editor(program, set(symbols), [*donors, program.module])
    places = sorted(sites(program.module), key=lambda site: _distance(site.part, near))
    edits = [
        Edit(_line(site.part, part), _size(site.part, part), site, part)
        for site in places[:MOST_PLACES]
        if not editor.is_off_limits(site.part)
        for part in dict.fromkeys(editor.variants(site.part))
        if part != site.part
    ]
    seen, promises = {program.module}, _promises(program.module)
    for edit in sorted(edits, key=lambda edit: edit.size):
        if (module := edit.site.put(edit.part)) not in seen and _promises(module) == promises:
            seen.add(module)
            with suppress(ProgramError):
                yield edit, program.edited(module)


class _Editor:
    def __init__(self, program: Program, symbols: set[str], donors: list[s.Module]) -> None:
        self.vocabulary: Vocabulary = program.vocabulary
        parts = [site.part for module in donors for site in sites(module)]
        values = [*dict.fromkeys(part for part in parts if not isinstance(part, tuple))]
        tests = [x.condition for x in values if isinstance(x, s.Selection) and x.condition]
        tests += [x for x in values if isinstance(x, s.Binary | s.Not | s.Call)]
        names = {x.text for module in donors for x in module.walk() if isinstance(x, s.Name)}
        self._symbols = symbols | names
        self._variables = sorted(names - {*self.vocabulary.words, "first", "last", "any", "all"})
        self._values = [*dict.fromkeys([*values[:MOST_PARTS], *self._plain_values()])]
        self._tests = [*dict.fromkeys([*tests[:MOST_PARTS], *self._plain_tests()])][
            : 2 * MOST_PARTS
        ]
        self._statements = [
            *dict.fromkeys(x for part in parts if isinstance(part, tuple) for x in part)
        ][:MOST_MOVED]
        expected = (x for x in program.module.walk() if isinstance(x, s.Expect))
        self._off_limits = {id(node) for expect in expected for node in expect.walk()}

    def is_off_limits(self, part: Any) -> bool:
        return id(part) in self._off_limits

    def variants(self, part: Any) -> Iterator[Any]:
        yield from shortenings(part)
        yield from self._blocks(part) if isinstance(part, tuple) else self._expressions(part)

    def _blocks(self, block: s.Block) -> Iterator[s.Block]:
        for at, statement in enumerate(block):
            for changed in self._changed(statement):
                yield (*block[:at], *changed, *block[at + 1 :])
        for one, other in permutations(range(len(block)), 2):
            if len(block) <= MOST_MOVED or abs(one - other) == 1:
                rest = (*block[:one], *block[one + 1 :])
                yield (*rest[:other], block[one], *rest[other:])
        for cut, end in combinations(range(1, min(len(block), MOST_MOVED) + 1), 2):
            yield (*block[cut:end], *block[:cut], *block[end:])
        for at in range(len(block) + 1) if len(block) <= MOST_MOVED else ():
            yield from ((*block[:at], new, *block[at:]) for new in self._statements)

    def _changed(self, statement: s.Statement) -> Iterator[s.Block]:
        match statement:
            case s.Do(s.Call() | s.Name() as call):
                yield from ((replace(statement, call=other),) for other in self._renamed(call))
            case s.If((first, second)):
                crossed = replace(first, body=second.body), replace(second, body=first.body)
                yield (replace(statement, branches=crossed),)
            case s.For(body=body) | s.While(body=body) | s.Repeat(body=body) if body[1:]:
                yield replace(statement, body=body[:-1]), body[-1]  # indented by mistake

    def _expressions(self, old: Any) -> Iterator[s.Expression]:
        match old:
            case s.Number(value):
                unit = Decimal(1).scaleb(int(value.as_tuple().exponent))
                steps = (1, -1, 2, -2, 5, -5, 10, -10)
                yield from (s.Number(x) for n in steps if (x := value + n * unit) >= 0)
                yield from (s.Number(value * 10), s.Number(value / 10), s.Number(value / 100))
            case s.Binary(operator=operator):
                family = next(family for family in _FAMILIES if operator in family)
                yield from (replace(old, operator=other) for other in family)
            case s.Name() | s.Call():
                yield from self._renamed(old)
        if isinstance(old, s.Call) and len(old.arguments) == 2:
            yield replace(old, arguments=old.arguments[::-1])
        yield negation(old)
        yield from self._values
        if isinstance(old, s.Selection) or (isinstance(old, s.Name) and self._lists(old.text)):
            yield from self._selections(old if isinstance(old, s.Selection) else s.Selection(old))
        elif isinstance(old, s.Binary):
            yield from (s.Binary(old, "or", test) for test in self._tests)

    def _selections(self, old: s.Selection) -> Iterator[s.Selection]:
        for word in self.vocabulary.superlatives:
            yield replace(old, key=s.Name(word.attribute), descending=word.descending)
        for test in self._tests:
            yield replace(old, condition=test)
            if old.condition:
                yield replace(old, condition=s.Binary(old.condition, "and", test))

    def _lists(self, name: str) -> bool:
        result = getattr(self.vocabulary.words.get(name), "result", None)
        return result.name == "list" if result else name in self._variables

    def _renamed(self, old: s.Name | s.Call) -> Iterator[s.Name | s.Call]:
        name = old.function.text if isinstance(old, s.Call) else old.text
        words = self.vocabulary.words
        others = [other for family in _BUILT_IN if name in family for other in family]
        if name in words:
            others = alternatives(self.vocabulary, name)
        if others and isinstance(old, s.Call) and len(old.arguments) == 1:
            others += [*_BUILT_IN[0], *(word.name for word in self.vocabulary.superlatives)]
        for other in others or self._variables:
            if not isinstance(words.get(other), Constant) or other in self._symbols:
                new = s.Name(other)
                yield replace(old, function=new) if isinstance(old, s.Call) else new

    def _plain_values(self) -> Iterator[s.Expression]:
        """Each object that a word names, and the first of each list."""
        words = self.vocabulary
        yield from (s.Name(x.name) for x in words.constants if x.type.name == "object")
        lists = (x for x in words.perceptions if x.result.name == "list" and not x.parameters)
        yield from (s.Call(s.Name("first"), (s.Name(x.name),)) for x in lists)

    def _plain_tests(self) -> Iterator[s.Expression]:
        """Of one attribute of a member of a list."""
        for word in self.vocabulary.perceptions:
            if len(word.parameters) != 1:
                continue
            name = s.Name(word.name)
            if word.result.name == "condition":
                yield from (name, s.Not(name))
            elif word.result.is_symbol:
                constants = [x.name for x in self.vocabulary.constants if x.type == word.result]
                values: list[s.Expression] = [s.Name(x) for x in constants if x in self._symbols]
                values += [s.Call(name, (s.Name(x),), dotted=True) for x in self._variables]
                yield from (s.Binary(name, sign, x) for x in values for sign in ("==", "!="))


def _promises(module: s.Module) -> list[object]:
    """Each `expect`, the headings that it stands under, and what sets its variables."""
    expects = [node for node in module.walk() if isinstance(node, s.Expect)]
    read = {node for expect in expects for node in expect.walk() if isinstance(node, s.Name)}
    promises: list[object] = [*expects]
    for node in module.walk() if expects else ():
        if isinstance(node, s.Assign) and node.variable in read:
            promises.append(node)
        elif isinstance(node, s.For | s.While | s.Repeat | s.Branch) and any(
            isinstance(inner, s.Expect) for inner in node.walk()
        ):
            promises.append(replace(node, body=()))
    return [*promises, *(x for x in module.body[-1:] if isinstance(x, s.Expect))]


def _distance(part: Any, line: int) -> int:
    nodes = part if isinstance(part, tuple) else (part,)
    return min((abs(node.span.line - line) for node in nodes), default=0)


def _words(part: Any) -> Counter[object]:
    nodes = (
        node for root in (part if isinstance(part, tuple) else (part,)) for node in root.walk()
    )
    plain = str | bool | Decimal
    return Counter(
        (type(node), *(value for value in vars(node).values() if isinstance(value, plain)))
        for node in nodes
    )


def _size(old: Any, new: Any) -> int:
    before, after = _words(old), _words(new)
    return max((before - after).total(), (after - before).total()) or REORDERING


def _line(old: Any, new: Any) -> int | None:
    if not isinstance(old, tuple):
        return old.span.line or None
    pairs = zip(old, new, strict=False)
    first = next((before for before, after in pairs if before != after), None)
    if first is None and old:
        first = old[min(len(new), len(old) - 1)]
    return first and first.span.line
