"""Find an action whose needs cannot be met where it stands: a `place` with nothing in hand."""

from collections import defaultdict

from .source import ProgramError, Source
from .tree import Form, Node
from .vocabulary import Vocabulary

Possible = frozenset[bool]  # the values that a fact may have; empty where no run gets to

_NEVER: Possible = frozenset()


def check_needs(tree: Node, vocabulary: Vocabulary, source: Source) -> None:
    for fact in {need.fact for action in vocabulary.actions for need in action.needs}:
        _Flow(fact, vocabulary, source).after(tree, frozenset({False}))


class _Flow:
    """Follows one fact through the program. Only a need that surely fails is an error."""

    def __init__(self, fact: str, vocabulary: Vocabulary, source: Source) -> None:
        self.fact, self.vocabulary, self.source = fact, vocabulary, source
        self._exits: defaultdict[int, Possible] = defaultdict(frozenset)
        self._loops: dict[tuple[Node, Possible], Possible] = {}

    def after(self, node: Node, before: Possible) -> Possible:
        if not before:
            return before
        match node.form:
            case Form.SEQUENCE:
                for child in node.children:
                    before = self.after(child, before)
                return before
            case Form.ACT:
                return self._act(node, before)
            case Form.IF | Form.IF_ELSE:
                test, body, *rest = node.children
                otherwise = self._given(test, False, before)
                taken = self.after(body, self._given(test, True, before))
                return taken | (self.after(rest[0], otherwise) if rest else otherwise)
            case Form.WHILE | Form.REPEAT | Form.FOR:
                if (node, before) not in self._loops:
                    self._loops[node, before] = self._loop(node, before)
                return self._loops[node, before]
            case Form.BLOCK:
                return self.after(node.children[0], before) | self._exits[node.argument]
            case Form.EXIT:
                self._exits[node.argument] |= before
                return _NEVER
            case _:
                return before

    def _act(self, node: Node, before: Possible) -> Possible:
        action = self.vocabulary.actions[node.argument]
        for need in action.needs:
            if need.fact == self.fact and need.value not in before:
                fixers = [
                    a.name for a in self.vocabulary.actions if (self.fact, need.value) in a.makes
                ]
                message = f"{action.name} cannot run here: {need.otherwise}"
                raise ProgramError(self.source, node.span, message, f"{' or '.join(fixers)} first")
        made = frozenset(value for fact, value in action.makes if fact == self.fact)
        return made or before

    def _loop(self, node: Node, before: Possible) -> Possible:
        head, body = node.children
        # A fact has two values, so two rounds meet every case.
        once = self.after(body, self._given(head, True, before))
        twice = self.after(body, self._given(head, True, once))
        ends = before | once | twice
        return self._given(head, False, ends) if node.form == Form.WHILE else ends

    def _given(self, test: Node, outcome: bool, before: Possible) -> Possible:
        """What remains possible once `test` has come out as `outcome`."""
        if test.form == Form.NOT:
            return self._given(test.children[0], not outcome, before)
        if test.form == (Form.AND if outcome else Form.OR):
            left, right = test.children
            return self._given(right, outcome, self._given(left, outcome, before))
        if test.form == Form.ASK and self.vocabulary.perceptions[test.argument].name == self.fact:
            return before & {outcome}
        return before
