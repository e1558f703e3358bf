"""How easily a condition on the whole scene could have parted some demos by accident."""

from collections.abc import Sequence
from functools import lru_cache

from . import plans as p
from . import terms as t
from .bank import Bank
from .rows import Row, Rows
from .traces import Episode, Trace


def chance_of_condition(body: p.Body, traces: Sequence[Trace]) -> float:
    """Of all ways to part the demos in two, the share that conditions as cheap as the plan's give.

    That is how often demos of two unrelated tasks would look like one task with a branch.
    """
    branches = (x for x in t.parts(body) if isinstance(x, p.Branch | p.Arm))
    conditions = [x.condition for x in branches if x.condition and _is_about_the_scene(x)]
    if not conditions or len(traces) < 2:
        return 0.0
    rows, costs = _splits(tuple(traces))
    own = (costs.get(_unordered(rows, rows.holds(condition)), 0) for condition in conditions)
    dearest = max(own)
    return sum(cost <= dearest for cost in costs.values()) / (2 ** (len(traces) - 1) - 1)


def _is_about_the_scene(branch: p.Branch | p.Arm) -> bool:
    """To put a block in the bin if there is a bin is no accident."""
    if isinstance(branch, p.Arm) and branch.condition == t.Exists(branch.target):
        return False
    local = (x for x in t.parts(branch.condition) if isinstance(x, t.Given | t.Saved))
    return all(x == t.TABLE_TERM for x in local)


@lru_cache(maxsize=8)
def _splits(traces: tuple[Trace, ...]) -> tuple[Rows, dict[int, int]]:
    """The cost of the cheapest condition for each way to part the demos."""
    start = tuple(Episode(trace, 0, trace.all_moves) for trace in traces)
    rows, costs = Rows([*map(Row, start)]), dict[int, int]()
    for cost, flags, _ in Bank(rows, ()).conditions(p.scene_condition_limit(start)):
        costs.setdefault(_unordered(rows, flags), cost)
    return rows, costs


def _unordered(rows: Rows, flags: int) -> int:
    return min(flags, rows.every_row & ~flags)
