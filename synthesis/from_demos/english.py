"""Say in a sentence how two programs differ."""

from ...dsl import syntax as s
from ...dsl.formatter import format_expression
from ...envs.tabletop.scene import COLORS

_LISTS = ("blocks", "bins", "pads")
_SIZES = {"<": "smaller than", ">": "larger than", "<=": "no larger than", ">=": "no smaller than"}
_SIZES |= {"==": "as large as", "!=": "not as large as"}
_ORDERS = {("size", True): "largest", ("size", False): "smallest"}
_ORDERS |= {("level", True): "highest", ("level", False): "lowest"}


def question(one: s.Block, other: s.Block) -> str:
    """Both are programs' bodies, which differ."""
    if (named := _without_landmarks(one)) != (others := _without_landmarks(other)):
        one, other = named, others
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    match one, other:
        case (s.For(_, x, body),), (s.For(_, y, same),) if body == same:
            return _which(x, y)
        case (s.For(_, x, body),), (s.For(_, y, others),) if x == y:
            return question(body, others)
        case (s.If(these),), (s.If(those),) if len(these) == len(those):
            x, y = next(pair for pair in zip(these, those, strict=True) if pair[0] != pair[1])
            if x.condition == y.condition:
                return question(x.body, y.body)
            if x.condition and y.condition and x.body == y.body:
                return f"What decides: whether {fact(x.condition)}, or whether {fact(y.condition)}?"
        case (s.Do(s.Call(word, (x,))),), (s.Do(s.Call(same, (y,))),) if word == same:
            asked = "Where does it go" if word.text == "place" else "Which one"
            return f"{asked}: {_noun(x)}, or {_noun(y)}?"
    if (here := _destination(one)) and (there := _destination(other)):
        return f"Does it go {here}; or {there}?"
    return f"Is the task to {_steps(one)}; or to {_steps(other)}?"


def _without_landmarks(body: s.Block) -> s.Block:
    """A variable such as `red_block` says what it holds."""
    return tuple(
        x
        for x in body
        if not (isinstance(x, s.Assign) and x.variable.text.removesuffix("_block") in COLORS)
    )


def fact(test: s.Expression, holds: bool = True) -> str:
    match test:
        case s.Not(operand):
            return fact(operand, not holds)
        case s.Call(s.Name("any"), (members,)):
            return f"there is {'a' if holds else 'no'} {_members(members, plural=False)}"
        case s.Binary(left, "and" | "or" as joint, right) if holds:
            return f"{fact(left)} {joint} {fact(right)}"
        case s.Binary(s.Call(word, (subject,), True), sign, right):
            return f"{_noun(subject)} is {_quality(s.Binary(word, sign, right), holds)}"
        case s.Binary(subject, "==" | "!=" as sign, right):
            return f"{_noun(subject)} is {'not ' * (holds != (sign == '=='))}{_noun(right)}"
        case s.Call(word, (subject, *others), True):
            return f"{_noun(subject)} is {_quality(s.Call(word, tuple(others)), holds)}"
    return f"{'not ' * (not holds)}`{format_expression(test)}`"


def _which(one: s.Expression, other: s.Expression) -> str:
    x, y = (e if isinstance(e, s.Selection) else s.Selection(e) for e in (one, other))
    if (x.source, x.condition) == (y.source, y.condition):
        return f"In which order: {_order(x) or 'any'}, or {_order(y) or 'any'}?"
    if x.condition is None and isinstance(x.source, s.Name) and x.source == y.source:
        some = _noun(other).replace(x.source.text, "ones", 1)
        return f"{_noun(one).capitalize()}, or only {some}?"
    return f"Is it {_noun(one)}, or {_noun(other)}?"


def _order(selection: s.Selection) -> str:
    key = format_expression(selection.key) if selection.key else ""
    return key and f"{_ORDERS.get((key, selection.descending), key)} first"


def _steps(body: s.Block, each: str | None = None) -> str:
    """`each` stands for the first block that is picked."""
    match body:
        case ():
            return "do no more"
        case (s.Do(s.Call(s.Name("pick"), (block,))), after, *rest) if to := _destination((after,)):
            said = f"move {each or _noun(block)} {to}"
        case _:
            said, rest = _step(body[0]), body[1:]
    return f"{said}, then {_steps(tuple(rest))}" if rest else said


def _step(statement: s.Statement) -> str:
    match statement:
        case s.Do(s.Call(s.Name(action), arguments)):
            return f"{action} {' to '.join(map(_noun, arguments))}"
        case s.For(name, source, inner):
            order = f" ({_order(source)})" if isinstance(source, s.Selection) and source.key else ""
            each = f"each {_members(source, plural=False)}{order}"
            if inner[0] == s.Do(s.Call(s.Name("pick"), (name,))):
                return _steps(inner, each)
            return f"take {each} and {_steps(inner)}"
        case s.While(test, inner):
            return f"{_steps(inner)} for as long as {fact(test)}"
        case s.Repeat(times, inner):
            return f"{_steps(inner)}, {format_expression(times)} times over"
        case s.If(branches):
            return _cases(branches, [_steps(branch.body) for branch in branches])
        case s.Assign(name, value):
            return f"let the {name.text.replace('_', ' ')} be {_noun(value)}"
    return "go on"


def _destination(body: s.Block) -> str | None:
    """If all that `body` does is to place the block."""
    match body:
        case (s.Do(s.Call(s.Name("place"), (target,))),):
            return f"to {_noun(target)}"
        case (s.If(branches),):
            places = [to for branch in branches if (to := _destination(branch.body))]
            return _cases(branches, places) if len(places) == len(branches) else None
    return None


def _cases(branches: tuple[s.Branch, ...], phrases: list[str]) -> str:
    tests = (f" if {fact(branch.condition)}" if branch.condition else "" for branch in branches)
    return ", and else ".join(phrase + test for phrase, test in zip(phrases, tests, strict=True))


def _noun(node: s.Expression) -> str:
    match node:
        case s.Name(name) if name in _LISTS:
            return f"all {name}"
        case s.Name(name):
            return f"the {name.replace('_', ' ')}"
        case s.Selection(source, condition=condition):
            members = f"the {_members(node, plural=True)}" if condition else _noun(source)
            return members + f" ({_order(node)})" * bool(node.key)
        case s.Call(s.Name("first"), (members,)):
            return f"the {_members(members, plural=False)}"
        case s.Call(s.Name("top" | "bottom" as end), (thing,)):
            return f"the {end} of the stack at {_noun(thing)}"
        case s.Call(s.Name(word), (members,), False):
            return f"the {word} {_members(members, plural=False)}"
    return f"`{format_expression(node)}`"


def _members(node: s.Expression, plural: bool) -> str:
    """Such as "red blocks" or "pad that is clear"."""
    source, test = (node.source, node.condition) if isinstance(node, s.Selection) else (node, None)
    noun = format_expression(source).replace("_", " ").removesuffix("" if plural else "s")
    noun = "block in that order" if noun == "order" else noun
    if test is None:
        return noun
    if any(isinstance(part, s.Call) and part.function.text == "any" for part in test.walk()):
        return f"{noun} for which {_clause(test)}"
    quality = _quality(test)
    if quality.startswith("of the color of"):
        return f"{noun} {quality}"
    is_adjective = " " not in quality
    return (
        f"{quality} {noun}"
        if is_adjective
        else f"{noun} that {'are' if plural else 'is'} {quality}"
    )


def _clause(test: s.Expression) -> str:
    match test:
        case s.Binary(left, "and" | "or" as joint, right):
            return f"{_clause(left)} {joint} {_clause(right)}"
        case s.Call(s.Name("any")) | s.Not(s.Call(s.Name("any"))):
            return fact(test)
    return f"it is {_quality(test)}"


def _quality(test: s.Expression, holds: bool = True) -> str:
    """What a `where` asks of a member, to follow "is"."""
    no = "not " * (not holds)
    match test:
        case s.Not(operand):
            return _quality(operand, not holds)
        case s.Binary(left, "and" | "or" as joint, right):
            return f"{no}{_quality(left)} {joint} {_quality(right)}"
        case s.Binary(s.Name("color"), "==" | "!=" as sign, right):
            like = (
                f"of the color of {_noun(right.arguments[0])}" if isinstance(right, s.Call) else ""
            )
            return "not " * (holds != (sign == "==")) + (
                like or format_expression(right).strip('"')
            )
        case s.Binary(s.Name("size"), sign, right) if sign in _SIZES:
            other = _noun(right.arguments[0]) if isinstance(right, s.Call) else ""
            return f"{no}{_SIZES[sign]} {other or f'{format_expression(right)} m'}"
        case s.Binary(s.Name(), "==" | "!=" as sign, right):
            return "not " * (holds != (sign == "==")) + _noun(right)
        case s.Name(word) | s.Call(s.Name(word), ()):
            return no + word
        case s.Call(s.Name(word), (other,), False):
            is_list = isinstance(other, s.Selection) or format_expression(other) in _LISTS
            return f"{no}{word} {f'a {_members(other, plural=False)}' if is_list else _noun(other)}"
    return f"such that {fact(test, holds)}"
