"""Ask perception what is where, and look again while it is unsure."""

from ..envs.tabletop.twin import Twin
from ..envs.tabletop.twin_rules import COLOR
from ..skills.protocol import Believer
from ..skills.rollout import Steps
from ..skills.scripted import ground_truth
from .caller import Caller, Stop

SURE = 0.98
SHARP = 0.0012  # metres: a position's standard deviation that is good enough to aim by
LOOK_STEPS = 4
MAX_LOOKS = 12


def look(caller: Caller, known: Twin) -> Steps[Twin]:
    """The twin of what perception believes. `known` gives the kinds and sizes."""
    rollout, run, scene = caller.rollout, caller.run, caller.scene
    count = len(scene.objects)
    if not isinstance(rollout.perception, Believer):
        twin = Twin(scene, rollout.poses[run, :count, :3], caller.held)
        if rollout.perception is not ground_truth:
            twin.state[:count, COLOR] = rollout.cameras.colors[run, :count]
        return twin
    # A perfect camera shows something new only once a block that is falling has landed.
    looks, twin = 1 if scene.camera.is_perfect else MAX_LOOKS, known.copy()
    for left in reversed(range(looks + 1)):
        try:
            belief = rollout.perception.believe(run, scene)
            twin.support[:], twin.state[:count, COLOR] = belief.supports, belief.colors
        except Exception as error:
            raise Stop("perception", f"{type(error).__name__}: {error}") from error
        if not left or (belief.confidence >= SURE and belief.spread <= SHARP):
            break
        yield from caller.hold(LOOK_STEPS)
    if not _stands(twin.support.tolist()):
        raise Stop("perception", "it believes in a stack that stands on nothing but itself")
    return twin


def _stands(supports: list[int]) -> bool:
    """Whether every chain of supports ends. The twin's rules would follow a ring for ever."""
    reached = [*range(len(supports))]
    for _ in supports:
        if not (
            reached := [
                supports[index] for index in reached if 0 <= supports[index] < len(supports)
            ]
        ):
            return max(supports) < len(supports)
    return False
