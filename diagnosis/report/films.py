"""A run as the plain data that the page plays."""

from collections.abc import Mapping
from dataclasses import asdict
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from ...dsl.program import Program
from ...envs.tabletop.rendering import display_model
from ...executors.contracts import Condition, conditions_in
from ...executors.results import ModuleCall, Run
from ...skills.protocol import Observation
from ...skills.registry import Module, load_modules
from ...skills.transitions.learned import LearnedTransition
from .shapes import poses_over, solids_of


def film_of(
    run: Run, program: Program, modules: Mapping[str, Module], title: str
) -> dict[str, Any]:
    model, frames, names = display_model(run.scene), run.frames().frames, run.scene.names
    gauges = _gauges(modules)
    calls = [
        {
            "module": call.module,
            "kind": modules[call.module].kind,
            "line": call.line,
            "step": call.step,
            "steps": call.steps,
            "about": names[call.goal.block],
            "goal": [round(x, 4) for x in call.goal.pose[:3]],
            "conditions": [*map(_condition, conditions)],
            "proximity": _proximity(run, call, gauges.get(call.module)),
        }
        for call, conditions in zip(run.calls, conditions_in(run), strict=True)
    ]
    return {
        "title": title,
        "status": run.status,
        "failure": run.failure and {"line": run.failure.line, "reason": run.failure.reason},
        "program": str(program),
        "frames": len(frames),
        "bodies": model.nbody,
        "solids": [*solids_of(model)],
        "poses": poses_over(model, frames["qpos"]),
        "calls": calls,
        "looks": [*map(asdict, run.looks)],
    }


def _condition(condition: Condition) -> dict[str, Any]:
    return {**asdict(condition), "lapse": condition.lapse}


def _gauges(modules: Mapping[str, Module]) -> dict[str, LearnedTransition]:
    """A transition with no predictor of its own is measured by the shipped one."""
    found = (
        (name, m.implementation) for each in (load_modules(), modules) for name, m in each.items()
    )
    return {name: gauge for name, gauge in found if isinstance(gauge, LearnedTransition)}


def _proximity(run: Run, call: ModuleCall, gauge: LearnedTransition | None) -> list[float]:
    if not gauge:
        return []
    frames, block = run.frames().frames[call.step : call.step + call.steps + 1], call.goal.block
    goal = np.tile(call.goal.pose, (len(frames), 1))
    carried = call.goal.carried & (frames["held"] == block)
    goal[carried, :3] += (frames["hand"] - frames["perceived"][:, block])[carried, :3]
    size = np.full(len(frames), run.scene.objects[block].size)
    seen = SimpleNamespace(hand=frames["hand"], goal=goal, size=size)  # all that a predictor reads
    return gauge.proximity(cast(Observation, seen)).round(3).tolist()
