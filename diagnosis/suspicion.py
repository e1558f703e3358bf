"""Which modules a run's behaviour points at. This only orders the experiments, which decide."""

import math
from collections import defaultdict
from dataclasses import dataclass

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..executors.contracts import Condition, conditions_in
from ..executors.results import ModuleCall, Question, Run

PERCEPTION = "perception"
MOST = 3.0  # the weight of a fact that does not hold, or of a measure so many times its limit
STOPPED_IN = 0.2  # the weight of being where the run stopped, and no more
EXCUSED = 0.1  # of a lapse that another's lapse, or a shove, may have led to
GOT_OVER = 0.3  # of a lapse that left no mark once its action was done
SLIGHT = 0.8
SHOVE_ECHO_S = 1.5


@dataclass(frozen=True)
class Lapse:
    call: int | None  # an index into the run's calls
    line: int | None
    weight: float
    text: str


@dataclass(frozen=True)
class Suspect:
    module: str
    lapses: tuple[Lapse, ...]  # in the order of the run

    @property
    def weight(self) -> float:
        """A second lapse adds less than the first, or a long run would outweigh a grave fault."""
        weights = sorted((lapse.weight for lapse in self.lapses), reverse=True)
        return sum(weight / 2**rank for rank, weight in enumerate(weights))

    @property
    def onset(self) -> float:
        """The call of its first lapse that is not slight, which no other fault can have caused."""
        calls = (lapse.call or 0 for lapse in self.lapses if lapse.weight > SLIGHT)
        return min(calls, default=math.inf) + 0.5 * (self.module != PERCEPTION)

    @property
    def grave_lapses(self) -> list[Lapse]:
        worst = max(lapse.weight for lapse in self.lapses)
        return [lapse for lapse in self.lapses if lapse.weight > GOT_OVER * worst]


def suspects_in(run: Run) -> list[Suspect]:
    """The most suspect first."""
    lapses: dict[str, list[Lapse]] = defaultdict(list)
    if wrong := wrong_answers(run):
        step, question = wrong[0]
        call = next((n for n, call in enumerate(run.calls) if call.step >= step), None)
        text = f"it answered {question.text} with {question.answer}, and not {question.truth}"
        lapses[PERCEPTION].append(Lapse(call, question.line, MOST, text))
    upset: dict[int, str] = {}  # by action: the module that was the first to lapse in it
    failure = run.failure
    for index, conditions in enumerate(conditions_in(run)):
        call = run.calls[index]
        broken = [condition for condition in conditions if not condition.holds]
        for module, part in ((PERCEPTION, "sight"), (call.module, "after")):
            if not (own := [condition for condition in broken if condition.part == part]):
                continue
            weight = max(_weight(condition, call, run) for condition in own)
            cut_short = call.ending == "raised" and failure and failure.module != module
            first = upset.setdefault(call.action, module)
            if first != module or cut_short or (part == "after" and _shoved(call, run)):
                weight *= EXCUSED
            text = "; ".join(condition.lapse for condition in own[:2])
            lapses[module].append(Lapse(index, call.line, weight, text))
    if failure and failure.module:
        crashed = failure.module == PERCEPTION and not wrong
        last = len(run.calls) - 1 if run.calls and run.calls[-1].module == failure.module else None
        weight = 2 * MOST if crashed else STOPPED_IN
        lapses[failure.module].append(Lapse(last, failure.line, weight, failure.reason))
    suspects = [Suspect(module, tuple(own)) for module, own in lapses.items()]
    return sorted(suspects, key=lambda suspect: -suspect.weight)


def wrong_answers(run: Run) -> list[tuple[int, Question]]:
    """Each with the step at which it was given."""
    asked = ((look.step, question) for look in run.looks for question in look.questions)
    return [(step, question) for step, question in asked if question.answer != question.truth]


def _weight(condition: Condition, call: ModuleCall, run: Run) -> float:
    off_by, limit = condition.off_by, condition.limit
    weight = min(off_by / limit, MOST) if off_by and limit else MOST
    lasting = condition.lasts and not any(
        later.module == call.module and later.action == call.action and later.step > call.step
        for later in run.calls
    )
    return weight if lasting or call.action == run.actions_done else GOT_OVER * weight


def _shoved(call: ModuleCall, run: Run) -> bool:
    start, end = (step * CONTROL_PERIOD_S for step in (call.step, call.step + call.steps))
    return any(start - SHOVE_ECHO_S <= shove.time <= end for shove in run.scene.shoves)
