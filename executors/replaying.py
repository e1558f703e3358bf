"""Repeat a recorded run, from any of its calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.world import World
from ..errors import InputError
from .batches import play
from .caller import Absent, Branch
from .contracts import conditions_in
from .records import Record
from .results import Run


@dataclass(frozen=True, eq=False)
class Replay:
    run: Run
    parted_at: float | None  # seconds; None if every joint is as recorded, bit for bit, throughout
    by_actions: bool  # a module was missing, so the recorded actions were simulated again

    def __str__(self) -> str:
        how = "the recorded actions" if self.by_actions else "the replay"
        if self.parted_at is None:
            return f"{how} gave the recorded run, bit for bit"
        return f"{how} parted from the record at {self.parted_at:.2f} s"


class ListedCall(NamedTuple):
    call: int  # from 1
    seconds: float
    line: int
    module: str
    about: str
    broken: list[str]  # conditions

    def __str__(self) -> str:
        start = (
            f"{self.call:4} {self.seconds:7.2f} s  line {self.line:<3} {self.module:9} {self.about}"
        )
        return "; ".join([start, *self.broken])


def listed_calls(run: Run) -> Iterator[ListedCall]:
    for number, (call, conditions) in enumerate(zip(run.calls, conditions_in(run), strict=True), 1):
        broken = [
            f"perception: {x.lapse}" if x.part == "sight" else x.lapse
            for x in conditions
            if not x.holds and x.part != "before" and call.ending != "unfinished"
        ]
        seconds, name = round(call.step * CONTROL_PERIOD_S, 6), run.scene.names[call.goal.block]
        yield ListedCall(number, seconds, call.line, call.module, name, broken)


def replay(record: Record, call: int = 0) -> Replay:
    """Simulate again from the state before `call`, an index. A run that was cut off goes on."""
    recorded = record.run
    if not 0 <= call < max(len(recorded.calls), 1):
        raise InputError(
            f"{record.source}: the run has {len(recorded.calls)} calls, not {call + 1}"
        )
    try:
        run = resumed(record, call)
    except Absent:
        return Replay(recorded, _repeat_actions(recorded, call), by_actions=True)
    old, new = (each.frames().qpos for each in (recorded, run))
    count = min(len(old), len(new))
    differences = np.flatnonzero((old[:count] != new[:count]).any(axis=1)).tolist()
    if record.is_whole and len(old) != len(new):
        differences.append(count)
    return Replay(run, differences[0] * CONTROL_PERIOD_S if differences else None, False)


def resumed(record: Record, call: int) -> Run:
    """The whole run, played from its frames up to `call` and simulated from there."""
    branch = Branch(record.run, call) if call > 0 else None
    (run,) = play([replace(record.job, branch=branch)], trace=True)
    return run


def _repeat_actions(run: Run, call: int) -> float | None:
    world, frames = World([run.scene]), run.frames().frames
    if call:
        world.restore(0, run.calls[call].state)
    starts = {each.step for each in run.calls}
    for step in range(int(world.steps[0]), len(frames) - 1):
        if step in starts:
            world.save(0)  # which wakes the blocks, as it did in the run
        world.step(frames["action"][step + 1][None])
        if (world.qpos(0) != frames["qpos"][step + 1]).any():
            return (step + 1) * CONTROL_PERIOD_S
    return None
