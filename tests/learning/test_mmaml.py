from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.errors import InputError
from armlet.skills.learning.methods import Method
from armlet.skills.learning.mmaml import MetaConfig, MetaLearner
from armlet.skills.learning.networks import seeded
from armlet.skills.learning.problems.regression import squared_error
from armlet.skills.learning.task_network import MAX_MOVE, Examples

CONFIG = MetaConfig(
    inputs=3, targets=2, outputs=2, hidden=(6, 5), inner_steps=3, step_size=0.05, encoder_width=8
)


def make_learner(**changes):
    with seeded(0):
        learner = MetaLearner(replace(CONFIG, **changes))
        if learner.modulates:
            torch.nn.init.normal_(learner.film.weight, std=0.5)
    return learner


def draw_examples(lengths, seed=0):
    rng = np.random.default_rng(seed)
    return Examples.of(*([rng.normal(size=(n, width)) for n in lengths] for width in (3, 2)))


def adapt_a_copy(learner, x, y, query):
    """One task, with a full copy of the weights and plain autograd."""
    start = learner.modulate(Examples(x[None], y[None], torch.ones(1, len(x)))).layers
    weights = [linear.weight for linear in learner.network.linears]
    biases, scales = [layer.bias[0, 0] for layer in start], [layer.scale[0, 0] for layer in start]
    sizes = learner.network.log_step_sizes.exp().split(learner.network.widths)

    def run(h):
        inputs, outputs = [], []
        for weight, bias, scale in zip(weights, biases, scales, strict=True):
            inputs.append(torch.nn.functional.silu(outputs[-1]) if outputs else h)
            outputs.append(scale * (inputs[-1] @ weight.T) + bias)
        return inputs, outputs

    for _ in range(learner.inner_steps):
        inputs, outputs = run(x)
        loss = squared_error(outputs[-1], y).mean()
        of_weights, of_biases, of_outputs = (
            torch.autograd.grad(loss, part, create_graph=True)
            for part in (weights, biases, outputs)
        )
        for i, size in enumerate(sizes):
            moves = (size * scales[i] * of_outputs[i]).square().sum(-1)
            brake = (1 + moves @ (1 + inputs[i].square().sum(-1)) / MAX_MOVE**2) ** -0.5
            weights[i] = weights[i] - brake * size[:, None] * of_weights[i]
            biases[i] = biases[i] - brake * size * of_biases[i]
    return run(query)[1][-1]


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=3))
def test_a_padded_batch_has_the_outputs_and_meta_gradients_of_plain_copies(lengths):
    learner, support = make_learner(), draw_examples(lengths)
    query = draw_examples([4] * len(lengths), seed=1).inputs
    fast = learner.adapt(support, squared_error)(query)
    plain = torch.stack(
        [
            adapt_a_copy(learner, support.inputs[task, :n], support.targets[task, :n], query[task])
            for task, n in enumerate(lengths)
        ]
    )
    torch.testing.assert_close(fast, plain, atol=1e-5, rtol=1e-4)
    gradients = [torch.autograd.grad(x.sum(), list(learner.parameters())) for x in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("method", Method)
def test_steps_lower_the_loss_and_the_exported_network_agrees(method):
    learner, support = make_learner(method=method), draw_examples([7, 3])
    adapted = learner.adapt(support, squared_error, steps=20)
    before = learner.modulate(support).loss(support, squared_error)
    assert (adapted.loss(support, squared_error) < 0.9 * before).all()
    torch.testing.assert_close(adapted.export(1)(support.inputs[1]), adapted(support.inputs)[1])


def test_the_order_of_examples_does_not_matter():
    learner, support = make_learner(), draw_examples([6])
    flipped = Examples(*(part.flip(1) for part in support))
    torch.testing.assert_close(*(learner.modulate(x).embeddings for x in (support, flipped)))


def test_wild_or_absent_examples_leave_the_outputs_finite():
    support = draw_examples([5, 0])
    adapted = make_learner(method=Method.MAML, step_size=10.0).adapt(
        support._replace(targets=1e4 * support.targets), squared_error, steps=20
    )
    assert adapted(support.inputs).isfinite().all()


@pytest.mark.parametrize("change", [{"hidden": (10**9,)}, {"modes": 0}, {"step_size": 0.0}])
def test_a_senseless_config_is_refused(change):
    with pytest.raises(InputError):
        replace(CONFIG, **change)
