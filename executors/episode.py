"""One program on one scene, as a script for the rollout loop."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ..dsl.machine import Machine, ProgramFault, Request
from ..dsl.program import Program
from ..dsl.types import ONE
from ..dsl.vocabulary import Perception
from ..envs.custom.interpreter import Refused, WordFault
from ..envs.tabletop.twin import Twin, complaint
from ..errors import JobError
from ..skills.protocol import HOVER
from ..skills.rollout import Steps
from ..skills.words import Skill
from .actions import Actions, Disturbed
from .caller import Caller, Stop
from .conditions import Ledger
from .looking import look, note_question
from .recovery import next_repair
from .results import Failure

T = TypeVar("T")

REPAIRS_PER_OBJECT = 4  # picks and places: out of the way, and back again


class Episode:
    """The program asks perception and is answered; its actions are checked against the truth."""

    def __init__(
        self, program: Program, caller: Caller, retries: int, until: int | None = None
    ) -> None:
        self.failure: Failure | None = None
        self.caller, self.actions = caller, Actions(caller, retries + 1)
        self._program, self._recoveries, self._until = program, retries, until
        self._misled: Request | None = None  # the first question that got a wrong answer

    def script(self) -> Steps[None]:
        caller = self.caller
        try:
            yield from self._follow_program()
            yield from self._recovering(self._finish)
            self._check_answers()
        except ProgramFault as fault:
            self.failure = Failure(fault.span.line, None, fault.message, str(fault))
        except Stop as stop:
            message = f"{stop.module} failed: {stop.reason}" if stop.module else stop.reason
            message = self._program.source.point_at(caller.span, message)
            self.failure = Failure(caller.span.line or None, stop.module, stop.reason, message)
        if self.failure and not caller.world.diverged[caller.run]:
            with suppress(Stop):  # the first failure is the one to report
                yield from caller.rest()

    def _follow_program(self) -> Steps[None]:
        yield from self.caller.hold(1)  # in which perception has its first sight of the scene
        machine, belief = Machine(self._program, self.caller.scene.names), None
        while self.caller.actions_done != self._until and (request := machine.resume()):
            if request.word is None:
                continue
            belief = belief or (yield from self._recovering(self._look))
            word, arguments = request.word, request.arguments
            try:
                if isinstance(word, Perception):
                    machine.answer(self._answer(request, word, belief))
                    continue
                self.caller.span, belief = request.span, None
                own = isinstance(word, Skill)
                act = partial(self.actions.own, word) if own else partial(self._act, word.name)
                yield from self._recovering(partial(act, *arguments))
                self.caller.actions_done += 1
            except (Refused, WordFault) as error:
                self.caller.span = request.span
                if isinstance(word, Perception):
                    raise Stop(None, complaint(word, error)) from error
                reason = f"it {error.reason}" if isinstance(error, WordFault) else str(error)
                raise Stop(word.name, reason) from error

    def _answer(self, request: Request, word: Perception, belief: Twin) -> Any:
        caller, known = self.caller, self.actions.ledger.twin
        if word.function:
            belief = belief.seen_at(caller.rollout.poses[caller.run])
            belief.tagged, known = known.tagged, known.seen_at(caller.world.now.poses[caller.run])
        answer, truth = (twin.ask(word, *request.arguments) for twin in (belief, known))
        note_question(caller, request, answer, truth)
        if not self._misled and answer != truth and not _is_rounding(answer, truth):
            self._misled = request
        return answer

    def _act(self, name: str, *arguments: int, **details: object) -> Steps[None]:
        if name == "pick":
            yield from self.actions.uncover(*arguments)
        if reason := self.actions.ledger.twin.refusal(name, *arguments):
            raise Stop(name, reason)
        yield from getattr(self.actions, name)(*arguments, **details)

    def _look(self) -> Steps[Twin]:
        known = self.actions.ledger.twin
        belief = yield from look(self.caller, known)
        if (belief.support != known.support).any():
            self.actions.check_bystanders(self._latest_module)
        return belief

    def _finish(self) -> Steps[None]:
        caller = self.caller
        yield from caller.rest(rise=HOVER if caller.calls else 0.0)
        self.actions.check_obstacles(self._latest_module)
        if not caller.at_rest:
            raise Stop(self._latest_module, "the blocks do not come to rest")
        if problem := self.actions.ledger.disturbance(caller.positions, caller.held):
            raise Disturbed(self._latest_module, f"once all is at rest, {problem}")

    def _check_answers(self) -> None:
        """A run that a wrong answer led to do something else is not done, however well it went."""
        if not (request := self._misled) or not request.word:
            return
        truth = Twin(self.caller.scene)
        with suppress(JobError):
            for _ in truth.run(self._program):
                pass
            made = self.actions.ledger.twin
            if (truth.support == made.support).all() and truth.tagged == made.tagged:
                return
        self.caller.span = request.span
        raise Stop("perception", f"it gave a wrong answer to {request.word.name!r}")

    def _recovering(self, attempt: Callable[[], Steps[T]]) -> Steps[T]:
        """If blocks are knocked meanwhile, put them back and start `attempt` again."""
        while True:
            try:
                return (yield from attempt())
            except Disturbed as trouble:
                if not self._recoveries:
                    raise
                self._recoveries -= 1
                self.actions.retries += 1
                try:
                    yield from self._put_back()
                except Stop as stop:
                    raise trouble.and_then(stop) from stop

    def _put_back(self) -> Steps[None]:
        caller, actions, wanted = self.caller, self.actions, self.actions.ledger
        for _ in range(REPAIRS_PER_OBJECT * len(caller.scene.objects)):
            yield from caller.rest()
            belief = yield from look(caller, wanted.twin)
            seen = caller.rollout.poses[caller.run, : len(caller.scene.objects), :3]
            if not (repair := next_repair(wanted, belief, seen)):
                actions.ledger = wanted
                return
            actions.ledger = Ledger(caller.scene, caller.positions, caller.held)
            if belief.held is None:
                attempt = self._act("pick", repair.block)
            else:
                attempt = self._act("place", repair.target, spot=repair.spot)
            with suppress(Disturbed):  # the next round sees to that too
                yield from attempt
        raise Stop(None, "the blocks could not be put back")

    @property
    def _latest_module(self) -> str | None:
        return self.caller.calls[-1].module if self.caller.calls else None


def _is_rounding(answer: object, truth: object) -> bool:
    return (
        isinstance(answer, float) and isinstance(truth, float) and abs(answer - truth) < 0.5 / ONE
    )
