import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from armlet.envs.meta import regression
from armlet.envs.meta.few_shot import WAYS, draw_images
from armlet.envs.meta.image_sets import IMAGE_SETS, SIDE
from armlet.envs.meta.navigation import MAX_STEPS, PointNavigation, draw_goals
from armlet.errors import InputError


def functions(mode, x):
    modes = np.full(4000, regression.MODES.index(mode))
    return regression.draw_functions(np.random.default_rng(0), modes, np.tile(x, (4000, 1))).T


def assert_spans(values, low, high):
    np.testing.assert_allclose([values.min(), values.max()], [low, high], atol=0.01 * (high - low))


def test_each_kind_of_function_has_its_stated_ranges():
    at_zero, at_quarter = functions("sine", [0, np.pi / 2])
    assert_spans(np.hypot(at_zero, at_quarter), 0.1, 5)
    assert_spans(np.arctan2(-at_zero, at_quarter), 0, np.pi)
    at_zero, at_one = functions("line", [0, 1])
    assert_spans(at_zero, -3, 3)
    assert_spans(at_one - at_zero, -3, 3)
    curvature = np.diff(functions("quadratic", [-1, 0, 1]), 2, axis=0) / 2
    assert_spans(curvature, -0.15, 0.15)
    assert_spans(abs(curvature), 0.02, 0.15)
    left, right = functions("tanh", [-50, 50])
    assert_spans((right - left) / 2, -3, 3)
    assert_spans((right + left) / 2, -3, 3)
    left, near, right = functions("absolute", [-4, 3, 4])
    assert_spans(right - near, -3, 3)
    assert_spans((left - right) / (right - near) / 2, -3, 3)


def test_points_have_the_stated_noise():
    x, y = regression.draw_points(np.random.default_rng(0), np.array([1]), 20_000)
    assert_spans(x, -5, 5)
    assert np.std(y - np.polyval(np.polyfit(x[0], y[0], 1), x)) == pytest.approx(0.3, abs=0.01)


def test_goals_cluster_on_the_unit_circle():
    goals = draw_goals(np.random.default_rng(0), np.repeat(np.arange(4), 500), clusters=4)
    centres = goals.reshape(4, -1, 2).mean(1)
    np.testing.assert_allclose(centres, [[1, 0], [0, 1], [-1, 0], [0, -1]], atol=0.03)


def test_navigation_is_a_gymnasium_env_whose_goal_lasts():
    env = PointNavigation(clusters=6)
    check_env(env, skip_render_check=True)
    position, info = env.reset(seed=3)
    for step in range(1, MAX_STEPS + 1):
        position, reward, _, truncated, _ = env.step(5 * (info["goal"] - position))
        assert truncated == (step == MAX_STEPS)
    assert reward == pytest.approx(0, abs=1e-5)
    assert (env.reset()[1]["goal"] == info["goal"]).all()
    assert (env.reset(options={"new_task": True})[1]["goal"] != info["goal"]).all()
    with pytest.raises(InputError):
        env.step(np.array([np.nan, 0]))


@pytest.mark.parametrize("name", IMAGE_SETS)
def test_no_test_class_was_trained_on(name):
    train, validation, test = IMAGE_SETS[name]()
    assert min(len(train), len(validation), len(test)) >= WAYS
    assert test.shape[2:] == (SIDE, SIDE)
    assert 0 <= test.min() < 0.5 < test.max() <= 1
    seen = {images[0].tobytes() for images in (*train, *validation)}
    assert not seen & {images[0].tobytes() for images in test}


def test_a_task_has_five_classes_of_its_set_and_repeats_no_image():
    numbered = np.arange(80.0).reshape(8, 10, 1, 1) * np.ones((SIDE, SIDE))
    modes = np.array([0, 1] * 20)
    drawn = draw_images(np.random.default_rng(0), [numbered, numbered + 100], modes, 5)[..., 0, 0]
    for mode, task in zip(modes, drawn, strict=True):
        assert (task // 100 == mode).all()
        assert (task // 10 == task[0] // 10).all()
        assert len(set(task[0] // 10)) == WAYS
        assert len(set(task.flat)) == task.size
