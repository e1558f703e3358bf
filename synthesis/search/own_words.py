"""What users' words did in the twin so far, in arrays that compiled code can look it up in."""

import numpy as np

from ...dsl import vm
from ...dsl.bytecode import Event
from ...dsl.types import from_cell, to_cell
from ...dsl.vocabulary import Action, Perception, Vocabulary
from ...envs.custom.interpreter import Refused
from ...envs.tabletop import twin_rules as rules
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.twin_rules import Cells
from ...jit import jit_inner

MOST_KEPT = 200_000  # cells of replies; then they are forgotten, and asked for again
ARITY, FIXED, GIVES_LIST = range(3)
# A request: these cells, then the word's arguments.
KEY, EVENT, WORD, ARGUMENTS = range(4)


def signatures(vocabulary: Vocabulary) -> Cells:
    """(2, words, 3): for each action and then each perception, ARITY, FIXED and GIVES_LIST."""
    table = np.zeros((2, max(len(vocabulary.actions), len(vocabulary.perceptions)), 3), np.int64)
    for row, action in zip(table[0], vocabulary.actions, strict=False):
        row[ARITY] = len(action.parameters)
    for row, word in zip(table[1], vocabulary.perceptions, strict=False):
        row[:] = len(word.parameters), word.fixed, word.result.name == "list"
    return table


class Replies:
    """For one start. A reply is its length, -1 for a refusal, and then its cells.

    An action's cells are every object's support, and last the number of the twin's tags.
    """

    def __init__(self, vocabulary: Vocabulary, start: Twin) -> None:
        self._vocabulary, self._start, self._tags = vocabulary, start, [start.tagged]
        self._numbers = {start.tagged: 0}
        self.keys = self.places = self.cells = np.zeros(0, np.int64)  # `keys` are sorted

    def twin(self, supports: Cells) -> Twin:
        """`supports` ends in the number of its tags."""
        twin = self._start.copy()
        twin.support[:], twin.tagged = supports[:-1], self._tags[supports[-1]]
        return twin

    def make_room(self) -> None:
        if len(self.cells) > MOST_KEPT:
            self.keys = self.places = self.cells = np.zeros(0, np.int64)

    def learn(self, requests: Cells, supports: Cells) -> None:
        """Call the users' functions, once for each different request."""
        keys, rows = np.unique(requests[:, KEY], return_index=True)
        replies = [self._reply(requests[row].tolist(), self.twin(supports[row])) for row in rows]
        places = len(self.cells) + np.cumsum([0, *map(len, replies[:-1])])
        at = np.searchsorted(self.keys, keys)
        self.keys, self.places = np.insert(self.keys, at, keys), np.insert(self.places, at, places)
        self.cells = np.concatenate([self.cells, *replies])

    def _reply(self, request: list[int], twin: Twin) -> list[int]:
        vocabulary = self._vocabulary
        words = vocabulary.actions if request[EVENT] == Event.ACT else vocabulary.perceptions
        word: Action | Perception = words[request[WORD]]
        arguments = [*map(from_cell, request[ARGUMENTS:], word.parameters)]
        try:
            if isinstance(word, Action):
                twin.do(word, arguments)
                if self._numbers.setdefault(twin.tagged, len(self._tags)) == len(self._tags):
                    self._tags.append(twin.tagged)
                cells = [*twin.support.tolist(), self._numbers[twin.tagged]]
            else:
                answer = twin.ask(word, *arguments)
                cells = answer if word.result.name == "list" else [to_cell(answer, word.result)]
        except Refused:
            return [-1]
        return [len(cells), *cells]


@jit_inner
def note_request(
    request: Cells, event: int, word: int, signature: Cells, memory: Cells, state: Cells, tags: int
) -> None:
    request[EVENT], request[WORD] = event, word
    key = _mixed(_mixed(1, event), word)
    for index in range(signature[ARITY]):
        request[ARGUMENTS + index] = vm.argument(memory, index)
        key = _mixed(key, request[ARGUMENTS + index])
    if not signature[FIXED]:
        for thing in range(len(state) - 1):
            key = _mixed(key, state[thing, rules.SUPPORT])
        key = _mixed(key, tags)
    request[KEY] = key


@jit_inner
def place_of_reply(keys: Cells, places: Cells, key: int) -> int:
    """-1 if there is none yet."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return places[low] if low < len(keys) and keys[low] == key else -1


@jit_inner
def _mixed(key: int, cell: int) -> int:
    """A 64-bit hash, which wraps round as it is compiled."""
    key = (key + cell) * 0x5851F42D4C957F2D
    return (key ^ (key >> 29)) * 0x2545F4914F6CDD1D + 1
