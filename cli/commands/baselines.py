import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ...pictures import check_picture
from ..app import Json, Seed, app, print_json, say, train
from ..baseline_options import Env, EnvOptions, Output, Plot, Steps, env_maker

if TYPE_CHECKING:
    from ...baselines.policy import Policy

TEST_SEED = 2**33  # beyond those that training draws


@train.command()
def q(
    env: Env,
    options: EnvOptions = None,
    steps: Steps = 500_000,
    discount: Annotated[float | None, typer.Option(show_default="the env's, or 0.99")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Use value iteration instead.")] = False,
    seed: Seed = 0,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Learn a table of Q values, and print it with the greedy path."""
    from ...baselines import display
    from ...baselines.q_learning import QSettings, q_learning
    from ...baselines.tabular import value_iteration

    if plot and exact:
        raise InputError("value iteration has no learning curve to plot")
    if plot:
        check_picture(plot)
    world = env_maker(env, options)()
    if exact:
        policy, curve = value_iteration(world, discount).policy, None
    else:
        policy, _, curve = q_learning(world, steps, QSettings(discount=discount), seed)
    print(display.table_text(world, policy), *display.path_lines(world, policy, seed), sep="\n")
    if check := display.against_best(world, policy, discount):
        print(check)
    _save(policy, output)
    if plot and curve is not None:
        display.plot_curve(plot, curve, f"Q-learning on {env}")


@train.command()
def ppo(
    env: Env,
    options: EnvOptions = None,
    steps: Steps = 200_000,
    seed: Seed = 0,
    output: Output = Path("ppo.safetensors"),
    plot: Plot = None,
) -> None:
    """Train a network with stable-baselines3's PPO."""
    from ...baselines.display import plot_curve
    from ...baselines.evaluation import evaluate
    from ...baselines.ppo import train_ppo

    if plot:
        check_picture(plot)
    _one_thread()
    make = env_maker(env, options)
    policy, _, curve = train_ppo(make, steps, seed)
    _save(policy, output)
    if plot:
        plot_curve(plot, curve, f"PPO on {env}")
    print(evaluate(policy, make, 20, TEST_SEED))


@train.command()
def fb(
    env: Annotated[str, typer.Argument(help="A Gymnasium id, four-rooms, arm-reach or arm-cube.")],
    options: EnvOptions = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Of reward-free play.")] = None,
    updates: Annotated[
        int | None,
        typer.Option(min=1, help="Of the networks. Without it, a small env gets a table."),
    ] = None,
    seed: Seed = 0,
    output: Output = Path("fb.safetensors"),
) -> None:
    """Learn forward-backward from reward-free play. A stopped run goes on."""
    from ...baselines.experience import explore
    from ...baselines.zero_shot.recipe import Recipe
    from ...baselines.zero_shot.shipped import MODELS, train_shipped
    from ...baselines.zero_shot.tables import table_if_small
    from ...baselines.zero_shot.training import train_forward_backward

    _one_thread()
    if env in MODELS and options:
        raise InputError(f"{env} takes no --set: give a Gymnasium id instead")
    if env in MODELS:
        train_shipped(env, seed, output, updates, episodes)
        return say(f"wrote {output}")
    steps = explore(env_maker(env, options), episodes, seed)
    if not updates and (table := table_if_small(steps, seed)):
        return _save(table, output)
    recipe = Recipe(updates=updates or Recipe.updates)
    train_forward_backward(steps, recipe, seed, output, _command())
    say(f"wrote {output}")


@train.command()
def clone(
    demos: Annotated[list[Path], typer.Argument(metavar="DEMO...", help="As for synth.")],
    scene: Annotated[
        Path | None, typer.Option(help="Print the clone's moves in this scene, as a program.")
    ] = None,
    updates: Annotated[int, typer.Option(min=1, help="Of the network.")] = 1000,
    seed: Seed = 0,
    output: Output = Path("clone.safetensors"),
) -> None:
    """Train a network to copy the moves in demos."""
    from ...baselines import cloning
    from ...baselines.demos import karel_steps, plan_text, tabletop_steps
    from ...envs.tabletop.demo_file import read_demo
    from ...envs.tabletop.scene_file import read_scene
    from ...synthesis.from_demos.segmentation import segment

    _one_thread()
    if is_karel := all(demo.suffix.lower() == ".jsonl" for demo in demos):
        steps = karel_steps(demos)
    else:
        steps = tabletop_steps([segment(read_demo(demo)) for demo in demos])
    if scene and is_karel:
        raise InputError("--scene is for the tabletop; try a Karel policy with `armlet evaluate`")
    table = read_scene(scene) if scene else None
    policy = cloning.clone(steps, updates, seed=seed)
    _save(policy, output)
    if table:
        print(plan_text(policy, table), end="")


@app.command()
def evaluate(
    policy: Annotated[Path, typer.Argument(help="A baseline policy's file.")],
    env: Env,
    options: EnvOptions = None,
    episodes: Annotated[int, typer.Option(min=1, help="How many to play.")] = 100,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Play a saved baseline policy in a Gymnasium env, and give its mean return."""
    from ...baselines import evaluation
    from ...baselines.policy import load_policy

    make = env_maker(env, options)
    result = evaluation.evaluate(load_policy(policy), make, episodes, TEST_SEED + seed)
    print_json(asdict(result)) if json else print(result)


def _save(policy: "Policy", output: Path | None) -> None:
    if output:
        policy.command = _command()
        policy.save(output)
        say(f"wrote {output}")


def _command() -> str:
    return shlex.join(["armlet", *sys.argv[1:]])


def _one_thread() -> None:
    import torch

    torch.set_num_threads(1)  # more gain nothing at this size, and change the result
