"""The comparison as a table and as a plot."""

import math
from collections.abc import Sequence

from ...files import StrPath
from ...pictures import picture
from .results import Result

COLUMNS = 4  # of plots


def table(results: Sequence[Result]) -> str:
    """In Markdown. The last column says how the program does against the best baseline."""
    methods = _methods(results)
    rows = [["task", "size", *methods, "the program"]]
    for task, size in dict.fromkeys((result.task, result.size) for result in results):
        found = {x.method: x for x in results if (x.task, x.size) == (task, size)}
        cells = {name: f"{x.mean:.2f} ({x.low:.2f} to {x.high:.2f})" for name, x in found.items()}
        shown = f"{size}{' (larger)' * next(iter(found.values())).larger}"
        rows.append([task, shown, *(cells.get(name, "") for name in methods), _verdict(found)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def plot(path: StrPath, results: Sequence[Result]) -> None:
    tasks, methods = list(dict.fromkeys(result.task for result in results)), _methods(results)
    columns, lines = min(COLUMNS, len(tasks)), math.ceil(len(tasks) / COLUMNS)
    with picture(path, (max(6, 3 * columns), 0.4 + 2.8 * lines)) as figure:
        bars = {}
        for number, task in enumerate(tasks, 1):
            axes = figure.add_subplot(lines, columns, number)
            own = [result for result in results if result.task == task]
            sizes, present = sorted({result.size for result in own}), _methods(own)
            for x in own:
                at = sizes.index(x.size) + 0.2 * (present.index(x.method) - (len(present) - 1) / 2)
                spread = [[max(0, x.mean - x.low)], [max(0, x.high - x.mean)]]
                color = f"C{methods.index(x.method)}"
                bars[x.method] = axes.errorbar(at, x.mean, spread, fmt="o", color=color, capsize=3)
            axes.set_xticks(range(len(sizes)), [f"{size} {own[0].unit}" for size in sizes])
            axes.set(title=task, ylabel=own[0].measure, xlim=(-0.5, len(sizes) - 0.5))
            axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
        figure.legend(bars.values(), bars, loc="outside lower center", ncols=len(bars))


def _methods(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(result.method for result in results))


def _verdict(found: dict[str, Result]) -> str:
    """Only intervals that do not overlap count as a difference."""
    rivals = [result for name, result in found.items() if name != "program"]
    if "program" not in found or not rivals:
        return ""
    if any(rival.low > found["program"].high + 1e-9 for rival in rivals):
        return "loses"
    return "wins" if all(found["program"].low > x.high + 1e-9 for x in rivals) else "ties"
