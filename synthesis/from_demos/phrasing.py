"""Write terms, tests and conditions as expressions of the language."""

import itertools
from dataclasses import replace
from decimal import Decimal

from ...dsl import syntax as s
from ...envs.tabletop.scene import COLORS
from . import terms as t
from .plans import Key

_OPPOSITE: dict[s.Operator, s.Operator] = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">": "<=",
    "in": "not in",
}
_MIRRORED: dict[s.Operator, s.Operator] = {"<": ">", ">": "<"}
_EXTREME: dict[t.Role, str] = {
    (t.Compare("size", "<"),): "largest",
    (t.Compare("size", ">"),): "smallest",
}

Names = dict[t.Term, str]  # the terms that variables hold


def call(word: str, *arguments: s.Expression) -> s.Call:
    return s.Call(s.Name(word), arguments)


def fresh_name(stem: str, names: Names) -> str:
    options = itertools.chain([stem, f"other_{stem}"], (f"{stem}{n}" for n in itertools.count(3)))
    return next(name for name in options if name not in names.values())


def negated(expression: s.Expression) -> s.Expression:
    match expression:
        case s.Not(operand):
            return operand
        case s.Binary(left, operator, right) if operator in _OPPOSITE:
            return s.Binary(left, _OPPOSITE[operator], right)
    return s.Not(expression)


def one_object(term: t.Term, names: Names) -> s.Expression:
    chosen = t.Choice("first", term) if t.is_list(term) else term
    return expression(chosen, names)


def expression(term: t.Term, names: Names) -> s.Expression:
    if term in names:
        return s.Name(names[term])
    match term:
        case t.Where():
            return selection(term, None, names)
        case t.Choice(word, of):
            return call(word, expression(of, names))
    return s.Name("table")


def selection(
    where: t.Where, key: Key | None, names: Names, loop_variable: str | None = None
) -> s.Expression:
    name = loop_variable or fresh_name(where.kind.removesuffix("s"), names)
    inner = _also_naming(name, names)
    tests = [_test(test, s.Name(name), inner) for test in where.tests]
    selected = _select(where.kind, name, tests, key)
    return (
        replace(selected, alias=None)
        if loop_variable and isinstance(selected, s.Selection)
        else selected
    )


def condition(test: t.Condition, names: Names) -> s.Expression:
    if isinstance(test, t.Exists):
        return call("any", expression(test.term, names))
    subject = expression(test.subject, names)
    return _joined("and", [_test(part, subject, names) for part in test.tests])


def _also_naming(name: str, names: Names) -> Names:
    return names | {t.Where(f"<{name}>"): name}  # a key that no term has, to keep the name taken


def _select(
    kind: str, name: str, tests: list[s.Expression], key: Key | None = None
) -> s.Expression:
    """`tests` speak of the member as `name`, which is kept only where it cannot be left out."""
    if not tests and not key:
        return s.Name(kind)
    test = _without_subject(_joined("and", tests), s.Name(name)) if tests else None
    alias = s.Name(name) if test and s.Name(name) in test.walk() else None
    order = s.Name(key.attribute) if key else None
    return s.Selection(s.Name(kind), alias, test, order, bool(key and key.descending))


def _without_subject(node: s.Expression, subject: s.Name) -> s.Expression:
    match node:
        case s.Call(word, (first, *others), True) if first == subject:
            return s.Call(word, tuple(others)) if others else word
        case s.Not(operand):
            return s.Not(_without_subject(operand, subject))
        case s.Binary(left, operator, right):
            return s.Binary(
                _without_subject(left, subject), operator, _without_subject(right, subject)
            )
    return node


def _joined(operator: s.Operator, tests: list[s.Expression]) -> s.Expression:
    """The tests, joined from the left so that they need no brackets."""
    *others, last = tests
    if others and isinstance(last, s.Binary) and last.operator == operator:
        return _joined(operator, [*others, last.left, last.right])
    return s.Binary(_joined(operator, others), operator, last) if others else last


def _attribute(subject: s.Expression, word: str | None, *others: s.Expression) -> s.Expression:
    if word in t.END_COST:
        return call(word, subject)
    return s.Call(s.Name(word), (subject, *others), dotted=True) if word else subject


def _test(test: t.Test, x: s.Expression, names: Names) -> s.Expression:
    match test:
        case t.Has(attribute, operator, str(color)):
            value = s.Name(color) if color in COLORS or attribute != "color" else s.Quoted(color)
            return s.Binary(_attribute(x, attribute), operator, value)
        case t.Has(attribute, operator, number):
            return s.Binary(_attribute(x, attribute), operator, s.Number(Decimal(str(number))))
        case t.Is(word):
            return _attribute(x, word)
        case t.Negated(inner):
            return negated(_test(inner, x, names))
        case t.Either(one, other):
            return _joined("or", [_test(one, x, names), _test(other, x, names)])
        case t.Both(one, other):
            return s.Binary(_test(one, x, names), "and", _test(other, x, names))
        case t.Related():
            return _related(test, x, names)


def _related(test: t.Related, x: s.Expression, names: Names) -> s.Expression:
    (part, *more), other = test.role, test.other
    takes_lists = isinstance(part, t.Relate) and not part.flipped and not more
    if takes_lists or not t.is_list(other):
        return _between(part, x, expression(other, names))
    if test.role == t.IDENTITY:
        return s.Binary(x, "in", expression(other, names))
    if other == t.Where("blocks") and test.role in _EXTREME:
        return _between(part, x, call(_EXTREME[test.role], s.Name("blocks")))
    name = fresh_name(t.kind_of(other).removesuffix("s"), names)
    y, inner = s.Name(name), _also_naming(name, names)
    own = [_test(clause, y, inner) for clause in other.tests] if isinstance(other, t.Where) else []
    source = other.kind if isinstance(other, t.Where) else names[other]
    links = [_between(_from_other_side(link), y, x) for link in test.role]
    return call("any", _select(source, name, own + links))


def _from_other_side(part: t.Compare | t.Relate) -> t.Compare | t.Relate:
    if isinstance(part, t.Relate):
        return t.Relate(part.word, not part.flipped)
    return t.Compare(part.attribute, _MIRRORED.get(part.operator, part.operator))


def _between(part: t.Compare | t.Relate, x: s.Expression, y: s.Expression) -> s.Expression:
    if isinstance(part, t.Compare):
        return s.Binary(_attribute(x, part.attribute), part.operator, _attribute(y, part.attribute))
    return _attribute(y, part.word, x) if part.flipped else _attribute(x, part.word, y)
