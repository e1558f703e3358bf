"""Write a plan as a program that reads as if a person had typed it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...dsl import syntax as s
from . import phrasing
from . import plans as p
from . import terms as t
from .phrasing import Names, call, fresh_name


@dataclass(frozen=True)
class Style:
    """Both read better, and can change what a program does, so each must be checked."""

    pick_first: bool  # ask where the block goes after picking it, not before
    name_landmarks: bool  # give a variable to an object that is long to say, or said twice


STYLES = [Style(True, True), Style(True, False), Style(False, True), Style(False, False)]


def write(body: p.Body, style: Style) -> s.Module:
    writer, names = _Writer(body, style), {}
    landmarks = [writer.assign(term, names) for term in _landmarks(body) if style.name_landmarks]
    return s.Module((*landmarks, *writer.block(body, names)))


def _landmarks(body: p.Body) -> list[t.Term]:
    uses = Counter[t.Term]()
    for part in t.parts(body):
        if isinstance(part, t.Related):
            uses[part.other] += 2
        elif isinstance(part, p.Arm | p.MoveOne):
            term = part.target if isinstance(part, p.Arm) else part.source
            uses[t.Choice("first", term) if t.is_list(term) else term] += 1
    return [
        term
        for term, count in uses.items()
        if count > 1 and isinstance(term, t.Choice) and t.is_fixed(term)
        if not any(isinstance(part, t.Given | t.Saved) for part in t.parts(term))
        if any(isinstance(part, t.Test) for part in t.parts(term))
    ]


def _stem(term: t.Term) -> str:
    """A variable's name, from what the term says: `red_block`, `top_block`, `chosen_pads`."""
    noun = t.kind_of(term) if t.is_list(term) else t.kind_of(term).removesuffix("s")
    for part in t.parts(term):
        match part:
            case t.Choice(word) if word != "first":
                return f"{word}_{noun}"
            case t.Where(_, (t.Has("color", "==", str(color)), *_)) if re.fullmatch(
                "[a-z]+", color
            ):
                return f"{color}_{noun}"
            case t.Where(_, (t.Is("clear"), *_)):
                return f"clear_{noun}"
            case t.Where():
                break
    return f"chosen_{noun}"


class _Writer:
    def __init__(self, body: p.Body, style: Style) -> None:
        self._style = style
        # A saved list that a loop orders is ordered as it is saved.
        self._keys = {x.source: x.key for x in t.parts(body) if isinstance(x, p.MoveEach)}
        self._saved = [*dict.fromkeys(x for x in t.parts(body) if isinstance(x, t.Saved))]

    def assign(self, term: t.Term, names: Names) -> s.Assign:
        inner, key = (
            (term.term, self._keys.get(term)) if isinstance(term, t.Saved) else (term, None)
        )
        if isinstance(inner, t.Where):
            value = phrasing.selection(inner, key, names)
        else:
            value = phrasing.expression(inner, names)
        names[term] = fresh_name("order" if key else _stem(inner), names)
        return s.Assign(s.Name(names[term]), value)

    def block(self, body: p.Body, names: Names) -> s.Block:
        names, lines = dict(names), list[s.Statement]()
        for statement in body:
            due = [x for x in self._saved if x.moment == statement.moment and x not in names]
            lines += [self.assign(saved, names) for saved in due]
            lines += self._statement(statement, names)
        return tuple(lines)

    def _statement(self, statement: p.Statement, names: Names) -> Iterator[s.Statement]:
        match statement:
            case p.MoveEach(source, key, rule):
                name = fresh_name(t.kind_of(source).removesuffix("s"), names)
                moving = self._move(s.Name(name), rule, names | {t.BLOCK: name})
                yield s.For(s.Name(name), self._list(source, key, names, name), moving)
            case p.MoveOne(source, True, rule):
                yield s.If(
                    (s.Branch(self._any(source, names), self._move_one(source, rule, names)),)
                )
            case p.MoveOne(source, False, rule):
                yield from self._move_one(source, rule, names)
            case p.MoveWhile(source, rule):
                yield s.While(self._any(source, names), self._move_one(source, rule, names))
            case p.ForEach(source, body):
                kind = t.kind_of(source)
                name = fresh_name("base" if kind == "blocks" else kind.removesuffix("s"), names)
                inner = self.block(body, names | {t.Given("outer"): name})
                yield s.For(s.Name(name), self._list(source, None, names, name), inner)
            case p.Branch(condition, then, otherwise):
                test = phrasing.condition(condition, names)
                yield from _branch(test, self.block(then, names), self.block(otherwise, names))

    def _list(self, source: t.Term, key: p.Key | None, names: Names, name: str) -> s.Expression:
        if isinstance(source, t.Where):
            return phrasing.selection(source, key, names, loop_variable=name)
        return phrasing.expression(source, names)

    def _any(self, source: t.Term, names: Names) -> s.Expression:
        among = source.of if isinstance(source, t.Choice) else source
        return phrasing.condition(t.Exists(among), names)

    def _move_one(self, source: t.Term, rule: p.Rule, names: Names) -> s.Block:
        block = phrasing.one_object(source, names)
        if isinstance(block, s.Name):
            return self._move(block, rule, names | {t.BLOCK: block.text})
        if t.BLOCK not in t.parts(
            tuple(arm for arm in rule if arm.way != "reach" or len(rule) > 1)
        ):
            return self._move(block, rule, names)
        name = fresh_name("block", names)
        return s.Assign(s.Name(name), block), *self._move(
            s.Name(name), rule, names | {t.BLOCK: name}
        )

    def _move(self, block: s.Expression, rule: p.Rule, names: Names) -> s.Block:
        def choice(lines: Callable[[p.Arm], s.Block]) -> s.Block:
            tests = [arm.condition and phrasing.condition(arm.condition, names) for arm in rule]
            branches = tuple(map(s.Branch, tests, map(lines, rule)))
            return (s.If(branches),) if len(rule) > 1 else branches[0].body

        def where_to(arm: p.Arm) -> s.Expression:
            return phrasing.one_object(arm.target, names)

        def whole(arm: p.Arm) -> s.Block:
            if arm.way == "place":
                return pick, s.Do(call("place", where_to(arm)))
            return (
                s.Do(
                    call("push", block, where_to(arm))
                    if arm.way == "push"
                    else call("reach", block)
                ),
            )

        pick, target = s.Do(call("pick", block)), s.Name(fresh_name("target", names))
        if any(arm.way != "place" for arm in rule):
            return choice(whole)
        if self._style.pick_first:
            return pick, *choice(lambda arm: whole(arm)[1:])
        return (
            *choice(lambda arm: (s.Assign(target, where_to(arm)),)),
            pick,
            s.Do(call("place", target)),
        )


def _branch(test: s.Expression, then: s.Block, otherwise: s.Block) -> s.Block:
    """An `if`, followed by whatever whole loops both of its branches end with."""
    common: s.Block = ()
    while then and otherwise and then[-1] == otherwise[-1] and isinstance(then[-1], s.For):
        if any(isinstance(line, s.Assign) for line in (*then, *otherwise)):
            break
        then, otherwise, common = then[:-1], otherwise[:-1], (then[-1], *common)
    if not then:
        test, then, otherwise = phrasing.negated(test), otherwise, ()
    branches = (s.Branch(test, then), *([s.Branch(None, otherwise)] if otherwise else []))
    return (s.If(branches), *common) if then else common
