"""Find the tokens that spell a given program in a grammar."""

from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from .derivations import PAD, ROOT, Tokens
from .grammar import MAX_TOKENS, Grammar
from .pieces import HOLE
from .program import Program
from .tree import Form, Node

_BINDERS = (Form.FOR, Form.WHERE, Form.SORT)


def tokens_of(program: Program, grammar: Grammar) -> Tokens:
    """Raises `InputError` if the grammar cannot say the program."""
    fits = program.vocabulary == grammar.vocabulary and len(program.nodes) < 10 * MAX_TOKENS
    tokens = _Reader(grammar).read(ROOT, program.nodes[0]) if fits else None
    if tokens is None or len(tokens) > MAX_TOKENS:
        raise InputError(
            f"{program.source.name} is not among the {grammar.vocabulary.name} programs that a "
            f"search writes: up to {MAX_TOKENS} tokens, with no assignments, procedures or expects"
        )
    return np.pad(tokens, (0, MAX_TOKENS - len(tokens)), constant_values=PAD)


class _Reader:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._slots: dict[int, int] = {}  # the grammar's, for each of the checker's

    def read(self, symbol: int, node: Node) -> list[int] | None:
        for token, piece in self.grammar.pieces(symbol):
            fillers: list[Node] = []
            if self._matches(iter(piece.rows), node, fillers):
                holes = [self.grammar.symbols[hole] for hole in piece.holes]
                parts = [self.read(*pair) for pair in zip(holes, fillers, strict=True)]
                if None not in parts:
                    return [token, *(inner for part in parts for inner in part or ())]
        return None

    def _matches(
        self, rows: Iterator[tuple[int, int, int]], node: Node, fillers: list[Node]
    ) -> bool:
        """Whether `node` has the shape of the rows. Adds what is in their holes to `fillers`."""
        form, argument, arity = next(rows)
        if form == HOLE:
            fillers.append(node)
            return True
        node = _without_elif(node)
        children = node.children
        if form == node.form == Form.SEQUENCE and 0 < arity <= len(children) + 1:
            children = (*children[: arity - 1], Node(Form.SEQUENCE, 0, children[arity - 1 :]))
        if form != node.form or arity != len(children):
            return False
        if form in _BINDERS:
            self._slots[node.argument] = argument
        is_slot = form in (*_BINDERS, Form.LOAD)
        same = argument == (self._slots.get(node.argument) if is_slot else node.argument)
        return same and all(self._matches(rows, child, fillers) for child in children)


def _without_elif(node: Node) -> Node:
    """The checker makes a chain of `elif`s a block of `if`s that each leave it."""
    match node:
        case Node(Form.BLOCK, _, (Node(Form.SEQUENCE, _, (Node(Form.IF) as first, *others)),)):
            test, body = first.children[0], first.children[1].children[0]
            if not others:
                return Node(Form.IF, 0, (test, body))
            rest = Node(Form.BLOCK, 0, (Node(Form.SEQUENCE, 0, tuple(others)),))
            otherwise = Node(Form.SEQUENCE, 0, (rest,)) if others[0].form == Form.IF else others[0]
            return Node(Form.IF_ELSE, 0, (test, body, otherwise))
    return node
