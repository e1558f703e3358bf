"""Learn a transition into a skill that must come in from the side, from its successes alone."""

import time
from collections.abc import Iterator
from dataclasses import replace

import torch

from ..executors.drills import drill_for
from ..skills.transitions.learned import transition_from
from ..skills.transitions.training import own_skill_recipe, train_transitions
from . import Figure, Settings

SKILL = "pick=armlet.benchmarks._side_pick:side_pick"


def run(settings: Settings) -> Iterator[Figure]:
    torch.set_num_threads(1)
    drill, recipe, seeds, batches = drill_for(SKILL), own_skill_recipe("pick"), 5, 4
    if settings.quick:
        recipe, seeds, batches = replace(recipe, survey_rounds=2, warm_rounds=1, rounds=1), 1, 1
    trials: list[dict[str, float]] = []
    for seed in range(settings.seed, settings.seed + seeds):
        started = time.process_time()
        weights = train_transitions(recipe, drill, seed)
        figures = {"cpu-seconds": time.process_time() - started}
        figures["control-steps"] = weights.config["simulated_steps"]
        for row, transition in (
            ("scripted", None),
            ("warm-start", transition_from(weights, "to-pick", warm_start=True)),
            ("learned", transition_from(weights, "to-pick")),
        ):
            succeeded, tried = drill.successes("pick", transition, seed, batches)
            figures[f"{row}/success"] = succeeded / tried
        trials.append(figures)
    for name in trials[0]:
        values = [figures[name] for figures in trials]
        worst = max if name in ("cpu-seconds", "control-steps", "scripted/success") else min
        each = ", ".join(f"{value:.6g}" if value > 1 else f"{value:.3f}" for value in values)
        among = f" on {batches * drill.scenes} unseen scenes" if "/" in name else " of training"
        yield Figure(name, worst(values), f"the {worst.__name__} of {seeds} seeds{among}: {each}")
