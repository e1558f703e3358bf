"""What should be so around each call of a module, measured from the run's frames.

The executor stops a run only for what it cannot go on from. These conditions are finer: they show
the crooked `place` that topples a tower later. Limits lie just beyond what sound modules do.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..envs.tabletop.scene import Scene
from ..skills.protocol import HOVER
from .results import ModuleCall, Run
from .tape import Frames

LEVER = 0.03  # metres: turns an error of yaw into a distance


class Rule(NamedTuple):
    lapse: str  # what to say if it is broken, of the object `it` and by `mm`
    limit: float | None = None  # metres, for one that is a matter of degree
    lasts: bool = False  # breaking it leaves a mark on the table


RULES = {
    "sees true": Rule("it had {it} {mm} from where it was", 0.004, lasts=True),  # more, if noisy
    "over the goal": Rule("it handed over {mm} to the side of the goal", 0.085),
    "at hover height": Rule("it handed over {mm} off the skill's starting height", 0.05),
    "keeps hold": Rule("it dropped {it}"),
    "gets hold": Rule("it did not get hold of {it}"),
    "lifts straight": Rule("it shoved {it} {mm} to the side", 0.008),
    "grips as planned": Rule("it gripped {it} {mm} from the planned spot", 0.008, lasts=True),
    "squeezes": Rule("it left the fingers slack around {it}", lasts=True),
    "lets go": Rule("it did not let go of {it}"),
    "sets down as planned": Rule("it left {it} {mm} from the planned spot", 0.005, lasts=True),
    "slides as planned": Rule("its stroke left {it} {mm} from the planned spot", 0.018),
    "arrives": Rule("it ended {mm} from its goal", 0.008),
    "disturbs nothing": Rule("it moved {it} by {mm}", 0.003, lasts=True),
    "ends by itself": Rule("it did not come to an end by itself"),
}

# What perception owes the call, what the call before it owes it, and what it owes itself.
Part = Literal["sight", "before", "after"]


@dataclass(frozen=True)
class Condition:
    part: Part
    rule: str
    about: str  # an object's name
    holds: bool
    off_by: float | None = None  # metres
    limit: float | None = None

    @property
    def lasts(self) -> bool:
        return RULES[self.rule].lasts

    @property
    def lapse(self) -> str:
        return RULES[self.rule].lapse.format(it=self.about, mm=f"{1e3 * (self.off_by or 0):.0f} mm")


def conditions_in(run: Run) -> list[list[Condition]]:
    """Of each of a traced run's calls."""
    frames = run.frames().frames
    ends = [*(call.step + 1 for call in run.calls[1:]), len(frames)]
    return [
        conditions_of(call, run.scene, frames[call.step : end])
        for call, end in zip(run.calls, ends, strict=False)
    ]


def conditions_of(call: ModuleCall, scene: Scene, frames: Frames) -> list[Condition]:
    """`frames` go from the start of `call` to that of the next, so they show things settle."""
    own, block = frames[: call.steps + 1], call.goal.block
    name, is_transition = scene.objects[block].name, call.module.startswith("to-")
    conditions = [_sight(scene, own, block)]
    if is_transition:
        conditions += _hand_over("after", call, own[-1], name)
        if own[0]["held"] >= 0:
            conditions.append(_fact("keeps hold", name, own[-1]["held"] >= 0))
    else:
        conditions += _hand_over("before", call, own[0], name)
        conditions += _work(call, own, frames[-1], name)
    shifts = np.linalg.norm((own[-1]["poses"] - own[0]["poses"])[:, :3], axis=1)
    if own[0]["held"] == block or not (is_transition or call.module == "reach"):
        shifts[block] = 0
    return [
        *conditions,
        _measure("after", "disturbs nothing", scene.objects[shifts.argmax()].name, shifts.max()),
        _fact("ends by itself", name, call.ending in ("done", "left out", "unfinished")),
    ]


def _sight(scene: Scene, own: Frames, block: int) -> Condition:
    errors = own["perceived"] - own["poses"]
    misses = np.linalg.norm(errors[..., :3], axis=-1)
    # Any tracker lags for a moment behind what moves, but the goal is planned from the first frame.
    usual = np.median(misses, axis=0)
    worst = np.maximum(misses[0], usual)
    turned = LEVER * math.remainder(errors[0, block, 3], math.pi / 2)
    worst[block] = usual[block] if own[0]["held"] == block else math.hypot(worst[block], turned)
    name = scene.objects[worst.argmax()].name
    return _measure("sight", "sees true", name, worst.max(), slack=2 * scene.camera.noise)


def _hand_over(part: Part, call: ModuleCall, frame: np.void, name: str) -> Iterator[Condition]:
    goal, pose = call.goal, frame["hand"].copy()
    if goal.carried and frame["held"] == goal.block:
        pose[:3] = frame["perceived"][goal.block, :3]
    x, y, z, turn = pose - goal.pose
    yield _measure(part, "over the goal", name, math.hypot(x, y, LEVER * turn))
    yield _measure(part, "at hover height", name, z - HOVER)


def _work(call: ModuleCall, own: Frames, settled: np.void, name: str) -> Iterator[Condition]:
    goal, first, last = call.goal, own[0], own[-1]
    start, end, rest = (frame["poses"][goal.block, :3] for frame in (first, last, settled))
    if call.module == "pick":
        yield _fact("gets hold", name, holds := last["held"] == goal.block)
        yield _measure("after", "lifts straight", name, math.dist(start[:2], end[:2]))
        if holds:
            offset = math.dist(last["hand"][:3] - end, goal.pose[:3] - start)
            yield _measure("after", "grips as planned", name, offset)
            yield _fact("squeezes", name, last["grip"] < last["opening"] / 2)
    elif call.module == "place":
        yield _fact("lets go", name, last["held"] < 0)
        yield _measure("after", "sets down as planned", name, math.dist(rest, goal.pose[:3]))
    elif call.module == "push":
        miss = math.dist(rest[:2] - start[:2], goal.stroke)
        yield _measure("after", "slides as planned", name, miss)
    elif call.module == "reach":
        yield _measure("after", "arrives", name, math.dist(last["hand"][:3], goal.pose[:3]))


def _fact(rule: str, about: str, holds: object) -> Condition:
    return Condition("after", rule, about, bool(holds))


def _measure(part: Part, rule: str, about: str, off_by: float, slack: float = 0.0) -> Condition:
    off_by, limit = round(abs(float(off_by)), 6), (RULES[rule].limit or 0.0) + slack
    return Condition(part, rule, about, off_by <= limit, off_by, limit)
