"""What the benchmarks of the learned skills share."""

from dataclasses import replace

from ..skills.learned import KIND, shipped_weights
from ..skills.learning.methods import Method
from ..weights import Weights, load_weights
from . import Settings


def weights_for(settings: Settings, method: Method = Method.MMAML) -> Weights:
    if not settings.retrain:
        return load_weights(shipped_weights(method), KIND)
    import torch

    from ..skills.learning.primitives.model import SkillConfig
    from ..skills.learning.primitives.training import Recipe, train_skills

    torch.set_num_threads(1)  # as in `armlet train skills`, so that retraining gives its weights
    recipe = Recipe(model=SkillConfig(method=method))
    if settings.quick:
        recipe = replace(recipe, schedule=replace(recipe.schedule, steps=3), episodes=3)
    return train_skills(recipe, settings.seed)
