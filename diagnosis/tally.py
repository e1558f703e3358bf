"""Many runs: how often each module and line is at fault, and in what circumstances."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..executors.results import ModuleCall, Run
from .causes import Diagnosis

Z = 1.96  # for 95% intervals
FALSE_ALARM = 0.01  # the chance of naming a circumstance for a module whose failures have none


class Feature(NamedTuple):
    below: str
    above: str
    scale: float = 1000  # from metres


FEATURES = (
    Feature("on blocks under {} mm", "on blocks over {} mm"),
    Feature("on blocks lighter than {} g", "on blocks heavier than {} g"),
    Feature("on blocks with a friction under {}", "on blocks with a friction over {}", 1),
    Feature("less than {} mm from the base", "more than {} mm from the base"),
    Feature("at y under {} mm", "at y over {} mm"),
    Feature("less than {} mm up", "more than {} mm up"),
    Feature("with another block within {} mm", "with no other block within {} mm"),
    Feature("with the hand's yaw under {}°", "with the hand's yaw over {}°", 180 / math.pi),
)


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @property
    def rate(self) -> float:
        return self.count / self.of

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest near 0 and 1."""
        middle, total = self.count + Z * Z / 2, self.of + Z * Z
        half = Z * math.sqrt(self.count * (1 - self.rate) + Z * Z / 4)
        return max(0.0, (middle - half) / total), min(1.0, (middle + half) / total)

    def __str__(self) -> str:
        low, high = self.interval
        rate = f"{self.rate:.0%}"
        if rate in ("0%", "100%") and 0 < self.count < self.of:
            rate = f"{self.rate:.1%}"
        return f"{self.count} of {self.of}, {rate} ({low:.0%} to {high:.0%})"


class Row(NamedTuple):
    culprit: str  # a module's name, or the kind of cause
    line: int | None
    runs: Share


class Pattern(NamedTuple):
    module: str
    circumstance: str
    within: Share  # failures among the module's jobs in that circumstance
    without: Share

    def __str__(self) -> str:
        return f"{self.module} fails {self.circumstance}: {self.within}; otherwise {self.without}"


class Tally:
    """It keeps a few numbers for each call, and none of the runs."""

    def __init__(self) -> None:
        self.runs = 0
        self._blamed: Counter[tuple[str, int | None]] = Counter()
        self._jobs: dict[str, list[tuple[bool, list[float]]]] = defaultdict(list)

    def add(self, diagnosis: Diagnosis) -> None:
        self.runs += 1
        run, cause = diagnosis.run, diagnosis.cause
        self._blamed.update(
            {(c.name or "" if c.is_module else c.kind, c.line) for c in diagnosis.causes}
        )
        guilty = run.calls[cause.call] if cause.is_module and cause.call is not None else None
        # A retry is the same job over again, so it would count twice.
        jobs = {(call.module, call.action): call for call in reversed(run.calls)}
        for (module, action), call in jobs.items():
            failed = bool(guilty and (cause.name, guilty.action) == (module, action))
            if failed or action < run.actions_done:
                self._jobs[module].append((failed, _features(run, call)))

    def rows(self) -> list[Row]:
        return [Row(*key, Share(count, self.runs)) for key, count in self._blamed.most_common()]

    def patterns(self) -> Iterator[Pattern]:
        for module, jobs in self._jobs.items():
            failed, values = (np.array(column) for column in zip(*jobs, strict=True))
            if 0 < failed.sum() < len(failed) and (found := _best_split(failed, values)):
                yield Pattern(module, *found)

    def __str__(self) -> str:
        if not (rows := self.rows()):
            return f"no fault in {self.runs} runs"
        width = max(len("at fault"), *(len(row.culprit) for row in rows))
        lines = [f"{'at fault':{width}}  line  runs (95% interval)"]
        lines += [f"{row.culprit:{width}}  {row.line or '':>4}  {row.runs}" for row in rows]
        return "\n".join([*lines, *map(str, self.patterns())])


def _features(run: Run, call: ModuleCall) -> list[float]:
    objects, block = run.scene.objects, call.goal.block
    x, y, z, yaw = call.goal.pose
    others = [n for n, thing in enumerate(objects) if thing.kind == "block" and n != block]
    spots = run.frames().positions[call.step, others]
    gap = np.hypot(spots[:, 0] - x, spots[:, 1] - y).min(initial=1.0)
    thing = objects[block]
    friction = 1.0 if thing.friction is None else thing.friction
    # A mass that only follows from the size says nothing of its own.
    mass = thing.weight if any(other.mass for other in objects) else 0.0
    return [thing.size, mass, friction, math.hypot(x, y), y, z, float(gap), yaw]


def _best_split(failed: np.ndarray, values: np.ndarray) -> tuple[str, Share, Share] | None:
    """The threshold on one feature that best sets the failures apart, by Fisher's exact test."""
    total, failures, splits = len(failed), int(failed.sum()), []
    logs = np.concatenate([[0.0], np.log(np.arange(1, total + 1)).cumsum()])  # of factorials

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return logs[n] - logs[k] - logs[n - k]

    for feature, column in zip(FEATURES, values.T, strict=True):
        for sign, wording in ((1, feature.below), (-1, feature.above)):
            order = np.argsort(sign * column, kind="stable")
            ranked, counts = column[order], failed[order].cumsum()
            ends = np.flatnonzero(ranked[1:] != ranked[:-1]) + 1
            for size in ends[np.diff(counts[ends - 1], prepend=0) > 0].tolist():
                hits = np.arange(int(counts[size - 1]), min(size, failures) + 1)
                ways = log_choose(failures, hits) + log_choose(total - failures, size - hits)
                chance = np.logaddexp.reduce(ways - log_choose(total, size))
                bound = _roundest(*sorted(ranked[size - 1 : size + 1] * feature.scale))
                splits.append((chance, wording.format(f"{bound:g}"), int(hits[0]), size))
    if not splits or min(splits)[0] > math.log(FALSE_ALARM / len(splits)):
        return None
    _, circumstance, count, size = min(splits, key=lambda split: split[0])
    return circumstance, Share(count, size), Share(failures - count, total - size)


def _roundest(low: float, high: float) -> float:
    """A number between the two, with as few digits as can be."""
    middles = (round((low + high) / 2, digits) for digits in range(-1, 7))
    return next((middle for middle in middles if low < middle < high), (low + high) / 2)
