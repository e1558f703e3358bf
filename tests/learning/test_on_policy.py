import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from armlet.envs.meta.navigation import PointMasses
from armlet.skills.learning import on_policy
from armlet.skills.learning.methods import Method
from armlet.skills.learning.mmaml import MetaLearner
from armlet.skills.learning.networks import seeded
from armlet.skills.learning.problems.navigation import TRIALS, Navigation


class Countdown:
    """Episode i ends at its step i + 1, and gives nonsense after that."""

    tasks, max_steps = 1, 10

    def reset(self, episodes, rng):
        self.left = np.arange(1.0, episodes + 1)[None]
        return self.left[..., None]

    def step(self, actions):
        rewards = np.where(self.left > 0, 1.0, np.nan)
        self.left = self.left - 1
        return np.where(self.left > 0, self.left, np.nan)[..., None], rewards, self.left == 0


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=20), st.floats(0, 1))
def test_returns_match_a_plain_loop(rewards, discount):
    expected = [
        sum(r * discount**k for k, r in enumerate(rewards[t:])) for t in range(len(rewards))
    ]
    returns = on_policy.discounted_returns(torch.tensor(rewards).float(), discount)
    np.testing.assert_allclose(returns, expected, atol=1e-3)


def test_log_probability_is_the_gaussians():
    with seeded(0):
        outputs, actions = torch.randn(5, 6), torch.randn(5, 3)
    mean, log_std = on_policy.mean_and_log_std(outputs)
    expected = torch.distributions.Normal(mean, log_std.exp()).log_prob(actions).sum(-1)
    torch.testing.assert_close(on_policy.log_probability(outputs, actions), expected)


def test_the_surrogate_estimates_the_gradient_of_the_reward():
    outputs = torch.zeros(4, requires_grad=True)
    actions = on_policy.sample_actions(outputs.expand(50_000, 4), np.random.default_rng(0)).detach()
    on_policy.surrogate_loss(outputs, actions, actions @ torch.tensor([2.0, -1])).mean().backward()
    np.testing.assert_allclose(outputs.grad, [-2, 1, 0, 0], atol=0.05)


def test_steps_after_an_episodes_end_count_for_nothing():
    rng = np.random.default_rng(0)
    episodes = on_policy.collect(lambda seen: seen.repeat(1, 1, 2), Countdown(), 3, rng)
    assert episodes.mask[0].tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]
    assert episodes.mean_return().item() == 2
    assert all(part.isfinite().all() for part in episodes)
    expected = torch.tensor([[-1, 0, 0], [0, -0.5, 0], [1, 0.5, 0]]) / (2.5 / 6) ** 0.5
    torch.testing.assert_close(on_policy.advantages(episodes, 1.0)[0], expected)


@pytest.mark.parametrize("method", Method)
def test_every_method_adapts_from_twenty_episodes(method):
    started = []

    class Counting(PointMasses):
        def reset(self, episodes, rng):
            started.append(episodes)
            return super().reset(episodes, rng)

    learner = MetaLearner(Navigation(2).recipe(method).model)
    TRIALS.adapt(learner, Counting(np.ones((1, 2))), np.random.default_rng(0))
    assert sum(started) == 20
