"""What must hold in the world after each skill and at the end, judged from the true state."""

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.support import HAND, NOTHING
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLE
from ..skills.placing import HIGHEST_IN_BIN

STAY_TOLERANCE = 0.012  # metres that a block may be pushed, if the program never moves it


class Ledger:
    """What the program's actions so far should have made of a scene."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.twin = scene, Twin(scene)
        self._start = np.array([thing.position for thing in scene.objects]).reshape(-1, 3)
        self._handled = np.zeros(len(scene.objects), bool)

    def take(self, block: int) -> None:
        self.twin.act("pick", block)
        self._handled[block] = True

    def surface(self, target: int) -> int | None:
        """What `place(target)` puts a block right on or in; None for the table."""
        return None if target == TABLE else self.twin.ask("top", target)

    def put(self, target: int, positions: Array, held: int | None) -> str | None:
        """Enter the block in hand as placed on `target`; or, if it is not there, say so."""
        block, after = self.twin.held, self.twin.copy()
        assert block is not None
        after.act("place", target)
        return self._enter(block, after, positions, held)

    def slide(self, block: int, pad: int, positions: Array, held: int | None) -> str | None:
        """Enter `block` as pushed onto `pad`; or, if it is not there, say so."""
        after = self.twin.copy()
        after.act("push", block, pad)
        self._handled[block] = True
        return self._enter(block, after, positions, held)

    def _enter(self, block: int, after: Twin, positions: Array, held: int | None) -> str | None:
        measured = Twin(self.scene, positions, held)
        if problem := self._difference(block, after, measured, positions):
            return problem
        # A full bin takes a block on top of the others, which is then in their way.
        after.support[block] = measured.support[block]
        self.twin = after
        return None

    def disturbance(self, positions: Array, held: int | None, but: int = -1) -> str | None:
        """The first block other than `but` that is not where it should be, described."""
        measured = Twin(self.scene, positions, held)
        for block in np.flatnonzero(measured.support != self.twin.support).tolist():
            if block != but and (
                problem := self._difference(block, self.twin, measured, positions)
            ):
                return problem
        shifts = np.linalg.norm(positions - self._start, axis=1)
        for block in np.flatnonzero((shifts > STAY_TOLERANCE) & ~self._handled).tolist():
            if block != but:
                return f"{self.twin.name(block)} was pushed {shifts[block] * 1000:.0f} mm"
        return None

    def _difference(self, block: int, wanted: Twin, measured: Twin, positions: Array) -> str | None:
        should, does = int(wanted.support[block]), int(measured.support[block])
        if should >= 0 and self.scene.objects[should].kind == "bin":
            low = positions[block, 2] - self.scene.objects[block].size / 2 < HIGHEST_IN_BIN + 0.003
            if measured.ask("inside", block, should):
                return None if low else f"{wanted.name(block)} lies above the rim of its bin"
        elif should == does:
            return None
        return f"{wanted.name(block)} is {self._where(does)}, not {self._where(should)}"

    def _where(self, support: int) -> str:
        if support in (HAND, NOTHING):
            return "in the hand" if support == HAND else "lying askew"
        inside = support >= 0 and self.scene.objects[support].kind == "bin"
        return f"{'in' if inside else 'on'} {self.twin.name(support)}"
