"""Train the network to copy the interpreter's moves, and let it act in the twin."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE
from ...files import StrPath
from ...skills.learning.networks import load_into, seeded
from ...skills.learning.training import Run, Schedule, Step, train
from ...weights import load_weights
from .forms import Form
from .instructions import words
from .network import PLACES, STOP, Network, NetworkConfig, facts_of, padded
from .programs import LONG, SHORT, choose
from .tasks import Task, held_out_tasks, random_tasks

KIND = "end-to-end"
MAX_MOVES = 2 * LONG.moves.stop
NETWORK = NetworkConfig(width=64, layers=3)
SCHEDULE = Schedule(steps=3000, learning_rate=1e-2, optimizer="muon", weight_decay=0.1)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    form: Form
    network: NetworkConfig = NETWORK
    schedule: Schedule = SCHEDULE
    programs: int = 20_000
    tasks_per_step: int = 64

    def with_steps(self, steps: int | None) -> "Recipe":
        """With this many updates, if given, and no more programs than they can use."""
        steps = steps or self.schedule.steps
        programs = min(self.programs, steps * self.tasks_per_step)
        return replace(self, schedule=replace(self.schedule, steps=steps), programs=programs)


@dataclass(frozen=True)
class Agent:
    form: Form
    network: Network

    @torch.no_grad()
    def act(self, tasks: Sequence[Task], rng: Generator) -> list[Twin]:
        """The twins as the network leaves them. It sees only the instructions and the states."""
        instructions = padded([self._read(task, rng) for task in tasks])
        twins = [task.start.copy() for task in tasks]
        facts = torch.zeros(0)
        moves = torch.zeros(len(tasks), 0, 2, dtype=torch.long)
        going = torch.arange(len(tasks))
        while len(going) and moves.shape[1] < MAX_MOVES:
            now = facts_of(np.array([twin.state for twin in twins]))
            facts = torch.cat([facts, now[:, None]], dim=1)
            blocks, targets = self.network(instructions[going], facts[going], moves[going])
            block = blocks[:, -1].argmax(-1)
            itself = block[:, None] == torch.arange(PLACES)
            move = torch.zeros(len(tasks), 2, dtype=torch.long)
            move[going, 0] = block
            move[going, 1] = targets[:, -1].masked_fill(itself, -torch.inf).argmax(-1)
            moves, going = torch.cat([moves, move[:, None]], dim=1), going[block != STOP]
            for index in going.tolist():
                _make(twins[index], *move[index].tolist())
        return twins

    def completes(self, tasks: Sequence[Task], rng: Generator) -> list[bool]:
        ends = self.act(tasks, rng)
        return [task.is_done_in(twin) for task, twin in zip(tasks, ends, strict=True)]

    def loss(self, tasks: Sequence[Task], rng: Generator) -> Tensor:
        """The cross-entropy of the interpreter's choices, summed over the tasks."""
        facts = facts_of(np.concatenate([task.states for task in tasks]))
        moves = padded([torch.from_numpy(task.moves % PLACES) for task in tasks])
        blocks, targets = self.network(
            padded([self._read(task, rng) for task in tasks]),
            padded(facts.split([len(task.states) for task in tasks]), 0),
            moves,
        )
        wanted = padded([torch.tensor([*task.moves[:, 0].tolist(), STOP]) for task in tasks])
        picking = cross_entropy(blocks.mT, wanted, reduction="sum")
        return picking + cross_entropy(targets[:, :-1].mT, moves[..., 1], reduction="sum")

    def _read(self, task: Task, rng: Generator) -> Tensor:
        return torch.tensor(words(task.program, self.form, rng))


def train_agent(recipe: Recipe, seed: int, output: StrPath | None = None) -> Agent:
    """Train from nothing, on short programs. Sentences are worded anew at every step."""
    groups = random_tasks(SHORT, "train", recipe.programs, np.random.default_rng(seed))
    with seeded(seed):
        agent = Agent(recipe.form, Network(recipe.network))

    def learn(step: Step) -> dict[str, float]:
        batch = [choose(step.rng, choose(step.rng, groups)) for _ in range(recipe.tasks_per_step)]
        batch.sort(key=lambda task: len(str(task.program)))  # so that the halves need less padding
        half = len(batch) // 2
        loss = agent.loss(batch[:half], step.rng) + agent.loss(batch[half:], step.rng)
        return {"loss": step.descend(loss / len(batch))}

    command = f"armlet train {KIND} {recipe.form} --steps {recipe.schedule.steps} --seed {seed}"
    run = Run(kind=KIND, config=asdict(recipe), command=command, seed=seed)
    train(agent.network, learn, recipe.schedule, run, output)
    return agent


def validate(agent: Agent, programs: int, seed: int) -> int:
    """How many it completes of the short programs that are set aside for tuning."""
    rng = np.random.default_rng([seed, 1])
    return sum(agent.completes(held_out_tasks(SHORT, "validation", programs, rng), rng))


def load_agent(path: StrPath) -> Agent:
    weights = load_weights(path, KIND)
    recipe = weights.config_as(Recipe)
    with seeded(0):
        network = Network(recipe.network)
    load_into(network, weights)
    return Agent(recipe.form, network)


def shipped_weights(form: Form) -> Path:
    return Path(__file__).with_name(f"{form}.safetensors")


def _make(twin: Twin, block: int, target: int) -> None:
    twin.act("pick", block)
    twin.act("place", TABLE if target == PLACES - 1 else target)
