"""How easily a condition on the whole scene could have parted some demos by accident."""

import bisect
from collections.abc import Sequence
from functools import lru_cache

from . import plans as p
from . import terms as t
from .bank import Bank
from .rows import Row, Rows
from .traces import Episode, Trace


def chance_of_condition(body: p.Body, traces: Sequence[Trace], ties: bool = False) -> float:
    """Of all ways to part the demos in two, the share that the search tries before the plan's.

    That is how often demos of two unrelated tasks would look as much like one task with a branch.
    With `ties`, all conditions count that are as cheap as the plan's.
    """
    branches = (x for x in t.parts(body) if isinstance(x, p.Branch | p.Arm))
    conditions = [x.condition for x in branches if x.condition and _is_about_the_scene(x)]
    if not conditions or len(traces) < 2:
        return 0.0
    rows, costs = _splits(tuple(traces))
    own = {_unordered(rows, rows.holds(condition)) for condition in conditions}
    rank = max((n for n, split in enumerate(costs, start=1) if split in own), default=0)
    if ties and rank:
        rank = bisect.bisect([*costs.values()], [*costs.values()][rank - 1])
    return rank / (2 ** (len(traces) - 1) - 1)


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
