"""What the tabletop's words mean, as compiled functions of a symbolic state.

A state is an int64 array with a row for each object and a last row for the table, so that the
index TABLE (-1) is a row too. Its columns are KIND, COLOR, SIZE and SUPPORT.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.types import ONE
from ...jit import jit, jit_inner
from .scene import ALL_KINDS
from .support import HAND
from .vocabulary import TABLE, TABLETOP

Cells = NDArray[np.int64]

KIND, COLOR, SIZE, SUPPORT = range(4)
BLOCK, BIN, PAD, OBSTACLE = map(ALL_KINDS.index, ("block", "bin", "pad", "obstacle"))
SURFACE = len(ALL_KINDS)  # the table's kind

_PICK, _PLACE, _PUSH, _REACH = (TABLETOP.index[w] for w in ("pick", "place", "push", "reach"))
_BLOCKS, _BINS, _PADS, _OBJECTS = (TABLETOP.index[w] for w in ("blocks", "bins", "pads", "objects"))
_COLOR, _SIZE, _LEVEL, _CLEAR = (TABLETOP.index[w] for w in ("color", "size", "level", "clear"))
_ON, _INSIDE, _ABOVE, _BELOW = (TABLETOP.index[w] for w in ("on", "inside", "above", "below"))
_TOP, _BOTTOM = TABLETOP.index["top"], TABLETOP.index["bottom"]
OWN_ACTIONS, OWN_PERCEPTIONS = len(TABLETOP.actions), len(TABLETOP.perceptions)  # users' follow
_ARITY = np.array([len(word.parameters) for word in TABLETOP.perceptions])
_GIVES_LIST = np.array([word.result.name == "list" for word in TABLETOP.perceptions])


class Refusal(IntEnum):
    """Why an action cannot be done."""

    NONE = 0
    NOT_A_BLOCK = 1
    HAND_FULL = 2
    COVERED = 3
    HAND_EMPTY = 4
    ONTO_ITSELF = 5
    NOT_AN_OBJECT = 6
    OFF_THE_GROUND = 7
    NOT_A_PAD = 8
    PAD_TAKEN = 9


@jit_inner
def resting_on(state: Cells, support: int) -> int:
    """The first block whose support is `support`, or -1."""
    for index in range(len(state) - 1):
        if state[index, SUPPORT] == support:
            return index
    return -1


@jit_inner
def top(state: Cells, thing: int) -> int:
    upper = resting_on(state, thing) if state[thing, KIND] in (BLOCK, PAD) else -1
    while upper >= 0:
        thing, upper = upper, resting_on(state, upper)
    return thing


@jit_inner
def _descend(state: Cells, thing: int) -> tuple[int, int]:
    """The lowest block of a block's stack, and how many steps down it is."""
    steps = 0
    while state[thing, SUPPORT] >= 0 and state[state[thing, SUPPORT], KIND] == BLOCK:
        thing, steps = state[thing, SUPPORT], steps + 1
    return thing, steps


@jit_inner
def _over(state: Cells, upper: int, lower: int) -> bool:
    while state[upper, SUPPORT] >= 0:
        upper = state[upper, SUPPORT]
        if upper == lower:
            return True
    return False


@jit_inner
def ask(state: Cells, word: int, x: int, y: int) -> int:
    """The answer, as a cell, to a perception that gives no list. Spare arguments are ignored."""
    if word == _COLOR:
        return state[x, COLOR]
    if word == _SIZE:
        return state[x, SIZE]
    if word == _LEVEL:
        return _descend(state, x)[1] * ONE
    if word == _CLEAR:
        return int(resting_on(state, x) < 0)
    if word == _ON:
        return int(state[x, SUPPORT] == y and state[y, KIND] != BIN)
    if word == _INSIDE:
        return int(state[y, KIND] == BIN and _over(state, x, y))
    if word == _ABOVE:
        return int(state[y, KIND] != BIN and _over(state, x, y))
    if word == _BELOW:
        return int(state[x, KIND] != BIN and _over(state, y, x))
    if word == _TOP:
        return top(state, x)
    if word == _BOTTOM:
        return _descend(state, top(state, x))[0]
    return int(resting_on(state, HAND) >= 0)


@jit_inner
def list_members(state: Cells, word: int, members: Cells) -> int:
    """Write a list perception's answer to `members`, higher blocks first. Gives its length."""
    kind = BLOCK if word == _BLOCKS else BIN if word == _BINS else PAD
    length = 0
    for index in range(len(state) - 1):
        if state[index, KIND] != OBSTACLE if word == _OBJECTS else state[index, KIND] == kind:
            hole, level = length, _descend(state, index)[1]
            while level > 0 and hole > 0:
                if _descend(state, members[hole - 1])[1] >= level:
                    break
                members[hole] = members[hole - 1]
                hole -= 1
            members[hole] = index
            length += 1
    return length


@jit_inner
def refusal(state: Cells, action: int, target: int, pad: int = TABLE) -> int:
    """`target` is the action's first argument, and `pad` the second of a `push`."""
    held = resting_on(state, HAND)
    if action == _PLACE:
        if held < 0:
            return Refusal.HAND_EMPTY.value
        return Refusal.ONTO_ITSELF.value if target == held else Refusal.NONE.value
    if held >= 0:
        return Refusal.HAND_FULL.value
    if action == _REACH:
        return Refusal.NOT_AN_OBJECT.value if target == TABLE else Refusal.NONE.value
    if state[target, KIND] != BLOCK:
        return Refusal.NOT_A_BLOCK.value
    if resting_on(state, target) >= 0:
        return Refusal.COVERED.value
    return _push_refusal(state, target, pad) if action == _PUSH else Refusal.NONE.value


@jit_inner
def _push_refusal(state: Cells, block: int, pad: int) -> int:
    ground = state[block, SUPPORT]
    if ground != TABLE and (ground < 0 or state[ground, KIND] != PAD):
        return Refusal.OFF_THE_GROUND.value
    if state[pad, KIND] != PAD:
        return Refusal.NOT_A_PAD.value
    taken = ground != pad and resting_on(state, pad) >= 0
    return Refusal.PAD_TAKEN.value if taken else Refusal.NONE.value


@jit_inner
def act(state: Cells, action: int, target: int, pad: int = TABLE) -> None:
    """Do an action that has no `refusal`."""
    if action == _PICK:
        state[target, SUPPORT] = HAND
    elif action == _PLACE:
        state[resting_on(state, HAND), SUPPORT] = top(state, target)
    elif action == _PUSH:
        state[target, SUPPORT] = pad


@jit_inner
def resume_in_twin(code: Cells, memory: Cells, state: Cells, members: Cells) -> tuple[int, int]:
    """Like `vm.resume`, but answers questions from `state`. `members` is scratch, a cell a row.

    A question in a user's own word is returned, for the caller to answer.
    """
    while True:
        event, word = vm.resume(code, memory)
        if event == Event.ASK and word >= OWN_PERCEPTIONS:
            return event, word
        if event == Event.ASK and _GIVES_LIST[word]:
            for index in range(list_members(state, word, members)):
                vm.answer_member(memory, members[index])
        elif event == Event.ASK:
            x = vm.argument(memory, 0) if _ARITY[word] > 0 else TABLE
            y = vm.argument(memory, 1) if _ARITY[word] > 1 else TABLE
            vm.answer(memory, ask(state, word, x, y))
        elif event != Event.ROUND:
            return event, word


@jit
def tabulate(states: Cells, word: int) -> Cells:
    """A perception's answers in each of `states`: (states, x, y), where y has size 1 if unused."""
    count, rows = states.shape[0], states.shape[1]
    answers = np.empty((count, rows, rows if _ARITY[word] > 1 else 1), np.int64)
    for index in range(count):
        for x in range(rows):
            for y in range(answers.shape[2]):
                other = y if y < rows - 1 else TABLE
                answers[index, x, y] = ask(states[index], word, x if x < rows - 1 else TABLE, other)
    return answers
