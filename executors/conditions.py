"""What must hold in the world after each skill and at the end, judged from the true state."""

from collections.abc import Collection

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Point, Scene
from ..envs.tabletop.support import HAND, NOTHING
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLE
from ..skills.placing import HIGHEST_IN_BIN

STAY_TOLERANCE = 0.012  # metres that a block may be pushed, if the program never moves it


class Ledger:
    """What the program's actions so far should have made of a scene."""

    def __init__(
        self, scene: Scene, positions: Array | None = None, held: int | None = None
    ) -> None:
        """From the scene's start, or from the `positions` that its objects have come to."""
        self.scene, self.twin = scene, Twin(scene, positions, held)
        self._start = np.array(
            [o.position for o in scene.objects] if positions is None else positions
        )
        self._handled = np.arange(len(scene.objects)) == held
        self.heaped: dict[int, int] = {}  # blocks that went on top of others, and their full bin

    def spot(self, block: int) -> Point | None:
        """Where `block` belongs, if no action has moved it."""
        x, y, z = self._start[block].tolist()
        return None if self._handled[block] else (x, y, z)

    def take(self, block: int) -> None:
        self.twin.act("pick", block)
        self._handled[block] = True
        self.heaped.pop(block, None)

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

    def change(
        self, after: Twin, moved: set[int], positions: Array, held: int | None
    ) -> str | None:
        """Enter what a user's skill should have done; or, if a block is not there, say so."""
        measured = Twin(self.scene, positions, held)
        for block in sorted(moved):
            self._handled[block] = True
            if problem := self._difference(block, after, measured, positions):
                return problem
        self.twin = after.copy()
        for block in moved:
            self.heaped.pop(block, None)
            self.twin.support[block] = measured.support[block]
        return None

    def _enter(self, block: int, after: Twin, positions: Array, held: int | None) -> str | None:
        measured = Twin(self.scene, positions, held)
        if problem := self._difference(block, after, measured, positions):
            return problem
        # A full bin takes a block on top of the others, which is then in their way.
        if after.support[block] != measured.support[block]:
            self.heaped[block] = int(after.support[block])
        after.support[block] = measured.support[block]
        self.twin = after
        return None

    def disturbance(
        self, positions: Array, held: int | None, but: Collection[int] = ()
    ) -> str | None:
        """The first block not among `but` that is not where it should be, described."""
        measured = Twin(self.scene, positions, held)
        shifted = np.linalg.norm(positions - self._start, axis=1) > STAY_TOLERANCE
        suspects = (measured.support != self.twin.support, shifted & ~self._handled)
        blocks = (block for flags in suspects for block in np.flatnonzero(flags).tolist())
        return next(
            filter(None, (self.problem(b, measured, positions) for b in blocks if b not in but)),
            None,
        )

    def problem(self, block: int, measured: Twin, positions: Array) -> str | None:
        """How `block` is not where it should be, or None."""
        shift = np.linalg.norm(positions[block] - self._start[block])
        pushed = f"{self.twin.name(block)} was pushed {shift * 1000:.0f} mm"
        stayed = self._handled[block] or shift <= STAY_TOLERANCE
        return self._difference(block, self.twin, measured, positions) or (
            None if stayed else pushed
        )

    def _difference(self, block: int, wanted: Twin, measured: Twin, positions: Array) -> str | None:
        should, does = int(wanted.support[block]), int(measured.support[block])
        if should >= 0 and self.scene.objects[should].kind == "bin":
            low = (
                positions[block, 2] - self.scene.objects[block].height / 2 < HIGHEST_IN_BIN + 0.003
            )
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
