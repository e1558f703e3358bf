"""The compiled driver of an `Automaton`. It stops at whatever its tables do not know yet."""

import numpy as np
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.cycles import comes_back, scramble
from ...jit import jit, jit_inner

Cells = NDArray[np.int64]
Returns = NDArray[np.float64]

UNKNOWN = -(2**63)  # in a table: nobody has asked yet
REFUSED = UNKNOWN + 1  # the program fails if it does or asks this
ENDED, CAPACITY, WORDS = range(3)  # the columns of a state: these two, then one for each word
ARITY, IS_LIST = range(2)  # the columns of a word
# Where the driver stopped. It wants the cell of WORD in STATE, and with arguments, of SLOT.
# Once HURRIED, it wants none: a run that would need one fails there.
PROGRAM, START, STATE, ACTIONS, ROUNDS, WORD, SLOT, HURRIED, REGISTERS = range(9)
_STEPS_PER_ACTION = 100  # rounds of loops and selections


@jit
def memory_for(code: Cells, bounds: Cells, capacity: int) -> int:
    most = 0
    for program in range(len(bounds) - 1):
        most = max(most, vm.memory_size(code[bounds[program] :], capacity))
    return most


@jit_inner
def play(
    code: Cells,
    bounds: Cells,
    starts: Cells,
    floors: Returns,
    returns: Returns,
    states: Cells,
    scores: Returns,
    calls: Cells,
    members: Cells,
    words: Cells,
    at: Cells,
    memory: Cells,
    kept: Cells,
    actions: int,
    limit: int,
    failure_cost: float,
    action_cost: float,
) -> bool:
    """Fill in `returns`, as `Arena.play` does. Gives False, and can go on, if it needs a cell.

    Words are numbered with the `actions` first. `limit` is the most actions of a run.
    """
    while at[PROGRAM] < len(bounds) - 1:
        program = at[PROGRAM]
        own = code[bounds[program] : bounds[program + 1]]
        total = 0.0
        for index in range(at[START]):
            total += returns[program, index]
        for index in range(at[START], len(starts)):
            capacity = states[starts[index], CAPACITY]
            size = vm.memory_size(own, capacity)
            if at[WORD] < 0:
                for cell in range(size):
                    memory[cell] = 0
                steps = limit * _STEPS_PER_ACTION * (1 + capacity)
                vm.start(own, memory, capacity, steps, steps)
                at[STATE], at[ACTIONS], at[ROUNDS] = starts[index], 0, 0
            failed = _run(
                own, states, calls, members, words, at, memory, kept, size, actions, limit
            )
            if at[WORD] >= 0:
                at[START] = index
                return False
            costs = failure_cost * failed + action_cost * at[ACTIONS]
            returns[program, index] = scores[at[STATE]] - costs
            total += returns[program, index]
            if total < floors[program, index]:
                break
        at[PROGRAM], at[START] = program + 1, 0
    return True


@jit_inner
def _run(
    code: Cells,
    states: Cells,
    calls: Cells,
    members: Cells,
    words: Cells,
    at: Cells,
    memory: Cells,
    kept: Cells,
    size: int,
    actions: int,
    limit: int,
) -> bool:
    """Gives whether the run failed. If it only waits for a cell, `at[WORD]` is not negative."""
    state, done, rounds, word, failed = at[STATE], at[ACTIONS], at[ROUNDS], at[WORD], False
    while not (failed or states[state, ENDED]):
        if word < 0:
            event, number = vm.resume(code, memory)
            if event == Event.ACT or event == Event.ASK:
                word = number + actions * (event == Event.ASK)
            elif event == Event.END:
                break
            else:
                if event == Event.ROUND:
                    failed = comes_back(code, memory, kept, size, state, rounds)
                    rounds += 1
                else:
                    failed = event != Event.EXPECT or not vm.argument(memory, 0)
                continue
        if words[word, ARITY]:
            at[SLOT] = _slot(calls, _call_key(state, word, words[word, ARITY], memory))
            cell = calls[at[SLOT], 1]
        else:
            cell = states[state, WORDS + word]
        if cell == UNKNOWN and not at[HURRIED]:
            break
        if cell <= REFUSED or (word < actions and done == limit):
            failed = True
        elif word < actions:
            state, done = cell, done + 1
        elif words[word, IS_LIST]:
            for member in range(cell + 1, cell + 1 + members[cell]):
                vm.answer_member(memory, members[member])
        else:
            vm.answer(memory, cell)
        word = -1
    at[STATE], at[ACTIONS], at[ROUNDS], at[WORD] = state, done, rounds, word
    return failed


@jit_inner
def _call_key(state: int, word: int, arity: int, memory: Cells) -> int:
    """Two calls share one with a chance of about 1e-19."""
    key = scramble(state << 16 | word)
    for index in range(arity):
        key = scramble(key + vm.argument(memory, index))
    return key


@jit_inner
def _slot(calls: Cells, key: int) -> int:
    """The row of a hash table that has `key`, or is free and now set aside for it."""
    last = len(calls) - 1
    slot = key & last
    while calls[slot, 1] != UNKNOWN and calls[slot, 0] != key:
        slot = slot + 1 & last
    calls[slot, 0] = key
    return slot


@jit
def doubled(calls: Cells) -> Cells:
    larger = np.full((2 * len(calls), 2), UNKNOWN, np.int64)
    for row in range(len(calls)):
        if calls[row, 1] != UNKNOWN:
            larger[_slot(larger, calls[row, 0]), 1] = calls[row, 1]
    return larger
