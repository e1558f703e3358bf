"""Worlds of chance, which answer every question at random.

They show how programs of any vocabulary behave, with no simulator and no task: two programs that
act alike whatever they are told mean the same.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.batch import Batch
from ...dsl.bytecode import OPCODE, Event, Op
from ...dsl.types import CONDITION, ONE
from ...dsl.vocabulary import Perception, Vocabulary
from ...jit import jit, jit_inner

Cells = NDArray[np.int64]
Labels = NDArray[np.int16]

STOP = 0  # the label after a run's last action
OBJECTS_PER_KIND = 3
_STEP_LIMIT = 1000


@dataclass(frozen=True)
class ChanceWorlds:
    vocabulary: Vocabulary
    answers: Cells  # (worlds, actions so far, perception, first argument, second argument)

    @staticmethod
    def draw(vocabulary: Vocabulary, count: int, horizon: int, rng: Generator) -> "ChanceWorlds":
        lists = [word.result for word in vocabulary.perceptions if word.result.name == "list"]
        kinds = sorted({kind for result in lists for kind in result.kinds or ["object"]})
        objects = [kind for kind in kinds for _ in range(OBJECTS_PER_KIND)] or ["object"]
        shape = count, horizon, len(objects), len(objects)
        words = [_answers(vocabulary, w, objects, shape, rng) for w in vocabulary.perceptions]
        return ChanceWorlds(vocabulary, np.stack(words or [np.zeros(shape, np.int64)], axis=2))

    @property
    def labels(self) -> int:
        """How many there are: STOP, and one for each action and first argument."""
        last = max(n for n, action in enumerate(self.vocabulary.actions) if action.searched)
        return 1 + (last + 1) * self.answers.shape[3]

    def observations(self) -> NDArray[np.float32]:
        """What could be asked about each object before each action: (worlds, horizon, any)."""
        cells = self.answers[..., 0]
        features = cells / np.abs(cells).max(axis=(0, 1, 3), keepdims=True).clip(1)
        return features.reshape(*cells.shape[:2], -1).astype(np.float32)

    def run(self, batch: Batch) -> tuple[Labels, NDArray[np.bool_]]:
        """The actions' labels, (programs, worlds, horizon), and who used every action it has."""
        words = self.vocabulary.perceptions
        arity = np.array([len(word.parameters) for word in (*words, *self.vocabulary.actions)])
        gives_list = np.array([word.result.name == "list" for word in words], np.bool_)
        return _run(*batch, self.answers, arity, gives_list)


def _answers(
    vocabulary: Vocabulary,
    word: Perception,
    objects: list[str],
    shape: tuple[int, ...],
    rng: Generator,
) -> Cells:
    """For a list, whether the object at the first argument's place is a member."""
    result, drawn = word.result, (shape[0], 1 if word.fixed else shape[1], *shape[2:])
    fits = np.array([not result.kinds or kind in result.kinds for kind in objects])
    if result.name == "list":
        return np.broadcast_to((rng.random(drawn) < 0.8) & fits[:, None], shape).astype(np.int64)
    options = [word.cell for word in vocabulary.constants if word.type == result]
    if result.name == "object":
        options = np.flatnonzero(fits).tolist()
    usual = [0, 1] if result == CONDITION else [0, ONE, 2 * ONE]
    return np.broadcast_to(rng.choice(options or usual, drawn), shape)


@jit
def _run(
    code: Cells, bounds: Cells, answers: Cells, arity: Cells, gives_list: NDArray[np.bool_]
) -> tuple[Labels, NDArray[np.bool_]]:
    count, worlds, horizon = len(bounds) - 1, answers.shape[0], answers.shape[1]
    labels, lively = np.zeros((count, worlds, horizon), np.int16), np.zeros(count, np.bool_)
    for program in range(count):
        own = code[bounds[program] : bounds[program + 1]]
        memory = np.empty(vm.memory_size(own, answers.shape[3]), np.int64)
        acted = np.zeros(own[:, -1].max() + 1, np.bool_)
        for world in range(worlds):
            _episode(own, memory, answers[world], arity, gives_list, labels[program, world], acted)
        lively[program] = acted.sum() == (own[1:, OPCODE] == Op.ACT.value).sum()
    return labels, lively


@jit_inner
def _episode(
    code: Cells,
    memory: Cells,
    answers: Cells,
    arity: Cells,
    gives_list: NDArray[np.bool_],
    labels: Labels,
    acted: NDArray[np.bool_],
) -> None:
    objects, time = answers.shape[2], 0
    vm.start(code, memory, objects, _STEP_LIMIT, _STEP_LIMIT)
    while time < len(labels):
        event, word = vm.resume(code, memory)
        if event == Event.ACT:
            first = vm.argument(memory, 0) % objects if arity[len(gives_list) + word] else 0
            labels[time], time = 1 + word * objects + first, time + 1
            acted[vm.current_node(code, memory)] = True
        elif event == Event.ASK and gives_list[word]:
            for member in range(objects):
                if answers[time, word, member, 0]:
                    vm.answer_member(memory, member)
        elif event == Event.ASK:
            x = vm.argument(memory, 0) % objects if arity[word] > 0 else 0
            y = vm.argument(memory, 1) % objects if arity[word] > 1 else 0
            vm.answer(memory, answers[time, word, x, y])
        elif event != Event.ROUND:
            return
