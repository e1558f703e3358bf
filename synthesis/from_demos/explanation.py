"""Check a program against a demo, by running it on the VM in the twin."""

from collections import Counter
from dataclasses import dataclass, replace

from ...dsl.machine import Machine, ProgramFault
from ...dsl.program import Program
from ...dsl.vocabulary import Action, Perception
from ...envs.custom.interpreter import Refused
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE
from ...errors import JobError
from .moves import Move, Segmentation
from .own_words import asks_own_words
from .plays import moves_of, play, play_slowly
from .traces import Episode, Trace, members, under


@dataclass(frozen=True)
class Mismatch:
    """The first point at which a program and a demo part."""

    demo: str
    unexplained: int  # how many of the demo's moves the program had yet to make
    line: int | None  # of the program; None if it had ended
    description: str

    def __str__(self) -> str:
        return f"{self.demo}: {self.description}"


def find_mismatch(program: Program, trace: Trace) -> Mismatch | None:
    """Where the program leaves the order of blocks open, it is given the demonstrator's."""
    twin, episode = trace.start.copy(), Episode(trace, 0, trace.all_moves)
    machine, line = Machine(program, trace.scene.names), None
    try:
        while request := machine.resume():
            word, line = request.word, request.span.line
            if isinstance(word, Perception):
                answer = twin.ask(word, *request.arguments)
                machine.answer(_by_next_use(answer, episode) if word.name == "blocks" else answer)
            elif isinstance(word, Action) and word.function:
                for block in sorted(twin.do(word, request.arguments) - {twin.held}):
                    made = Move(block, int(twin.support[block]))
                    if (move := _shown_move(episode, made)) is None:
                        return _mismatch(episode, line, made.describe(trace.scene), block)
                    episode = episode.after(1 << move)
            elif isinstance(word, Action):
                if reason := twin.refusal(word.name, *request.arguments):
                    return _mismatch(episode, line, f"cannot {word.name}: {reason}")
                if made := _do(twin, word.name, *request.arguments):
                    if (move := _shown_move(episode, made)) is None:
                        return _mismatch(episode, line, made.describe(trace.scene), made.block)
                    episode = episode.after(1 << move)
    except Refused as refusal:
        return _mismatch(episode, line, f"stops: {refusal}")
    except ProgramFault as fault:
        return _mismatch(episode, fault.span.line, f"stops: {fault.message}")
    return _mismatch(episode, None, "has ended") if episode.todo else None


def depends_on_order(program: Program, trace: Trace) -> bool:
    """Whether blocks end in other places if the scene lists its objects in another order.

    That is fine where any block or any pad will do. Raises `JobError` if the program then fails,
    or does another kind of thing: it would fit the demo only by a lucky order.
    """
    return any(_bases(ends) != _bases(goal) for ends, goal in _reordered_ends(program, trace))


def leaves_stacking_open(program: Program, trace: Trace) -> bool:
    """Whether the order of the scene's objects shows in the result at all."""
    return any(ends != goal for ends, goal in _reordered_ends(program, trace))


def _reordered_ends(program: Program, trace: Trace) -> list[tuple[list[int], list[int]]]:
    """The supports that the program leaves and that the demo does, for some orders of objects."""
    found = []
    if asks_own_words(program):
        runs = [play_slowly(program, shown.twin()) for shown, _ in trace.reordered]
    else:
        runs = play(program, [state for _, state in trace.reordered])
    for (shown, _), made in zip(trace.reordered, runs, strict=True):
        ends, goal = list(shown.supports), shown.supports_after(len(shown.moves))
        for move in moves_of(made or []):
            move.apply(ends)
        if (
            made is None
            or len(made) != len(shown.moves)
            or _piles(shown, ends) != _piles(shown, goal)
        ):
            raise JobError("the outcome hangs on the order of the scene's objects")
        found.append((ends, goal))
    return found


def _bases(supports: list[int]) -> list[int]:
    """For each object, the pad, the bin or the block on the table that its stack rests on."""
    return [under(supports, index)[-1] for index in range(len(supports))]


def _piles(shown: Segmentation, supports: list[int]) -> list[tuple[str, int]]:
    """How many objects there are at each base, with the bases known only by their kind."""
    piles = Counter(_bases(supports)).items()
    return sorted((shown.scene.objects[base].kind, count) for base, count in piles)


def _by_next_use(blocks: list[int], episode: Episode) -> list[int]:
    """Blocks that stay put for others to go on, then those that move, in turn, then the rest."""
    trace = episode.trace
    bases = [base for move in members(episode.todo) for base in trace.targets[move]]
    rank = {base: place - len(bases) for place, base in reversed([*enumerate(bases)])}
    rank |= episode.next_moves()
    return sorted(blocks, key=lambda block: rank.get(block, len(trace.moves)))


def _do(twin: Twin, action: str, target: int, pad: int = TABLE) -> Move | None:
    """Do an action, and give the move that it completes."""
    held = twin.held
    twin.act(action, target, pad)
    if held is not None:
        return Move(held, twin.support[held])
    if action == "push":
        return Move(target, pad, way="push")
    return Move(target, target, way="reach") if action == "reach" else None


def _shown_move(episode: Episode, made: Move) -> int | None:
    index = episode.next_moves().get(made.block)
    if index is None or not episode.allows(1 << index):
        return None
    return index if replace(episode.trace.moves[index], time=made.time) == made else None


def _mismatch(
    episode: Episode, line: int | None, instead: str, block: int | None = None
) -> Mismatch:
    trace = episode.trace
    first = next(members(episode.todo), None)
    index = first if block is None else episode.next_moves().get(block, first)
    if index is None:
        shown = f"the demo ends after move {len(trace.moves)}"
    else:
        move = trace.moves[index]
        shown = f"move {index + 1}, at {move.time:.1f} s, {move.describe(trace.scene)}"
    program = f"line {line} of the program" if line else "the program"
    return Mismatch(
        trace.scene.source, episode.todo.bit_count(), line, f"{shown}, but {program} {instead}"
    )
