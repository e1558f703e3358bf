"""Find by experiment why a run broke down.

It sees runs, and the names and kinds of the modules: nothing of what stands behind a name.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.scene import Arm, Scene
from ..executors.results import Run
from .causes import Cause, CauseKind
from .experiments import Experiment, Inquiry
from .suspicion import PERCEPTION, STOPPED_IN, Lapse, Suspect, suspects_in, wrong_answers

STANDS_OUT = 1.5  # times the next suspect's weight
MOST_CALLS_TRIED = 3


@dataclass
class Investigation:
    kinds: Mapping[str, CauseKind]  # of each module
    without_reference: frozenset[str]
    broke_down: Callable[[Run], bool]  # a run that stops where its program must has not
    run: Run  # the latest: the one to explain, with each fault that is known put right
    causes: list[Cause] = field(default_factory=list)
    swapped: frozenset[str] = frozenset()

    def proceed(self) -> Inquiry[None]:
        """Put one fault right after another, until the run gets through or nothing helps."""
        while self.broke_down(self.run):
            suspects = [s for s in suspects_in(self.run) if s.module not in self.swapped]
            if _stands_out(suspects) and suspects[0].module not in self.without_reference:
                (trial,) = yield [self._swap(suspects[0].module, suspects[0])]
                if self._got_past(trial):
                    yield from self._convict(suspects[0].module, suspects[0], trial)
                    continue
            if not (yield from self._try_all({suspect.module: suspect for suspect in suspects})):
                return

    def _swap(self, module: str, suspect: Suspect | None) -> Experiment:
        """From the module's first lapse on, and to the end, which may bring a further fault out."""
        first = suspect.lapses[0].call if suspect and module != PERCEPTION else None
        parent = None if first is None else self.run
        return Experiment(swapped=self.swapped | {module}, parent=parent, call=first or 0)

    def _short(self, swapped: set[str], scene: Scene | None = None) -> Experiment:
        """From the start, and only as far as the failure."""
        return Experiment(swapped=self.swapped | swapped, until=self._horizon, scene=scene)

    @property
    def _horizon(self) -> int | None:
        """A program that was misled did other actions, so their number says nothing."""
        return None if wrong_answers(self.run) else self.run.actions_done + 1

    def _got_past(self, trial: Run) -> bool:
        if not self.broke_down(trial):
            return True
        if self._horizon is None:
            return not wrong_answers(trial)
        return trial.actions_done >= self._horizon

    def _try_all(self, suspects: Mapping[str, Suspect]) -> Inquiry[bool]:
        """With no suspect that stands out and proves guilty. Gives whether to go on."""
        (ideal,) = yield [self._short(set(self.kinds))]
        if self.broke_down(ideal) and (name := self._failed_with_no_reference(ideal)):
            proof = "it has no reference, and fails when every other module is one"
            self._conclude(
                self.kinds[name], ideal.failure.reason if ideal.failure else "", proof, name
            )
            return False
        if self.broke_down(ideal):
            yield from self._blame_scene(ideal)
            return False
        if self.run.scene.shoves:
            (calm,) = yield [self._short(set(), replace(self.run.scene, shoves=()))]
            if not self.broke_down(calm):
                proof = "without it, the same modules get past the failure"
                self._conclude("scene", _SHOVED, proof, self.run.scene.shoves[0].block)
                return False
        used = {PERCEPTION, *(call.module for call in self.run.calls)} - self.swapped
        by_onset = sorted(suspects, key=lambda name: suspects[name].onset)
        names = [name for name in dict.fromkeys([*by_onset, *sorted(used)]) if name in used]
        # Any swap changes what follows by a little, and so may remove a failure by luck. A module
        # that also fails among references alone cannot owe that to luck.
        alone = yield [self._short(set(self.kinds) - {name}) for name in names] or [
            self._short(set())
        ]
        failing = [name for name, run in zip(names, alone, strict=False) if self.broke_down(run)]
        tried = failing or names
        control, *singles = yield [self._short(s) for s in (set(), *({name} for name in tried))]
        cures = [name for name, run in zip(tried, singles, strict=True) if not self.broke_down(run)]
        if not self.broke_down(control) and self.swapped:
            (self.run,) = yield [Experiment(swapped=self.swapped)]  # a known fault, begun earlier
            return True
        lapsed = [name for name in cures if name in suspects and suspects[name].weight > STOPPED_IN]
        guilty = cures[:1] if failing else []
        if not failing and self.broke_down(control):
            guilty = cures if len(cures) == 1 else lapsed[:1]
        if not (guilty := guilty or failing):
            self._conclude("unknown", _undecided(cures, repeats=self.broke_down(control)))
            return False
        (trial,) = yield [Experiment(swapped=self.swapped | {*guilty})]
        for name in guilty:
            yield from self._convict(name, suspects.get(name), trial, together=len(guilty) > 1)
        self.run = trial
        return True

    def _failed_with_no_reference(self, ideal: Run) -> str | None:
        """Such a skill, if it acted in the action that failed, or left a mark before."""
        marked = [suspect.module for suspect in suspects_in(ideal) if suspect.onset < math.inf]
        acted = [call.module for call in ideal.calls if call.action == ideal.actions_done]
        return next((name for name in (*acted, *marked) if name in self.without_reference), None)

    def _convict(
        self, module: str, suspect: Suspect | None, trial: Run, together: bool = False
    ) -> Inquiry[None]:
        run, lapses = self.run, suspect.grave_lapses if suspect else []
        outcome = "gets past the failure" if self.broke_down(trial) else "gets through"
        proof = f"with its reference swapped in, the run {outcome}"
        lapse = lapses[0] if lapses else None
        if together:
            proof = "it fails even when every other module is a reference"
        elif module != PERCEPTION and (decisive := (yield from self._decisive(lapses))):
            lapse, proof = decisive, f"{proof}; swapping that one call removes the failure"
        reason = lapse.text if lapse else "it broke no condition that is measured"
        if lapse and lapse.call is not None:
            seconds = run.calls[lapse.call].step * CONTROL_PERIOD_S
            reason = f"in call {lapse.call + 1}, at {seconds:.1f} s, {reason}"
        lines = [call.line for call in run.calls if call.module == module]
        self.causes.append(
            Cause(
                kind=self.kinds[module],
                name=module,
                line=lapse.line if lapse else next(reversed(lines), None),
                reason=reason,
                proof=proof,
                call=lapse and lapse.call,
                seen_in=run,
            )
        )
        self.swapped |= {module}
        self.run = run if together else trial

    def _decisive(self, lapses: list[Lapse]) -> Inquiry[Lapse | None]:
        """The earliest lapse whose call, if it alone is swapped, removes the failure."""
        run = self.run
        first_of_action = {run.calls[x.call].action: x for x in lapses[::-1] if x.call is not None}
        tried = [lapse for _, lapse in sorted(first_of_action.items())][-MOST_CALLS_TRIED:]
        if len(tried) < 2:
            return None
        trials = yield [
            replace(self._short(set()), parent=run, call=lapse.call or 0, once=True)
            for lapse in tried
        ]
        return next(
            (x for x, t in zip(tried, trials, strict=False) if not self.broke_down(t)), None
        )

    def _blame_scene(self, ideal: Run) -> Inquiry[None]:
        assert ideal.failure
        reason, proof = ideal.failure.reason, "with every module a reference, the run fails too"
        refused = not ideal.calls or ideal.calls[-1].action < ideal.actions_done
        if eased := dict(() if refused else _easier(self.run.scene)):
            trials = yield [self._short(set(self.kinds), scene) for scene in eased.values()]
            for oddity, trial in zip(eased, trials, strict=True):
                if not self.broke_down(trial):
                    reason, proof = f"{oddity}: {reason}", f"{proof}, and without that it does not"
                    break
        words = ideal.failure.reason.replace(",", " ").replace(":", " ")
        named = [name for name in ideal.scene.names if f" {name} " in f" {words} "]
        self.run, self.swapped = ideal, frozenset(self.kinds)
        self._conclude("scene", reason, proof, min(named, key=words.find, default=None))

    def _conclude(
        self, kind: CauseKind, reason: str, proof: str = "", name: str | None = None
    ) -> None:
        line = self.run.failure and self.run.failure.line
        self.causes.append(
            Cause(kind=kind, name=name, line=line, reason=reason, proof=proof, seen_in=self.run)
        )


def _stands_out(suspects: list[Suspect]) -> bool:
    """Whether the first lapsed most, and soonest: a reference can hide an earlier fault."""
    return (
        bool(suspects)
        and suspects[0].weight > 2 * STOPPED_IN
        and all(
            suspects[0].weight > STANDS_OUT * other.weight and suspects[0].onset <= other.onset
            for other in suspects[1:]
        )
    )


_SHOVED = "the scene shoves a block"


def _easier(scene: Scene) -> Iterator[tuple[str, Scene]]:
    """What is unusual about a scene, each with the scene as it would be without that."""
    if scene.shoves:
        yield _SHOVED, replace(scene, shoves=())
    if scene.arm != Arm():
        yield "the scene's [arm] does not move as it is told", replace(scene, arm=Arm())
    for key, unit in (("friction", ""), ("mass", " kg")):
        if values := sorted({getattr(thing, key) for thing in scene.objects} - {None}):
            usual = tuple(replace(thing, **{key: None}) for thing in scene.objects)
            span = " to ".join(dict.fromkeys(f"{x:g}" for x in (values[0], values[-1])))
            yield f"blocks have a {key} of {span}{unit}", replace(scene, objects=usual)


def _undecided(cures: list[str], repeats: bool) -> str:
    if not repeats:
        return "the failure does not repeat: does a module draw numbers that are not `seen.rngs`?"
    if cures:
        return f"swapping any one of {', '.join(cures)} removes the failure, and none fails alone"
    return "the failure goes only if several modules are swapped, and none fails alone"
