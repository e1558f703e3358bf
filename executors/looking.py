"""Ask perception what is where, and look again while it is unsure."""

from ..dsl.machine import Request
from ..dsl.types import Type, symbol_code
from ..dsl.vocabulary import Perception
from ..envs.tabletop.scene import COLORS, Scene
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.twin_rules import COLOR
from ..envs.tabletop.vocabulary import TABLE
from ..skills.protocol import Believer
from ..skills.rollout import Steps
from ..skills.scripted import ground_truth
from .caller import Caller, Stop
from .results import Look, Question

SURE = 0.98
SHARP = 0.0012  # metres: a position's standard deviation that is good enough to aim by
LOOK_STEPS = 4
MAX_LOOKS = 12
QUESTIONS_KEPT = 12  # of one look; and as many again, if they get a wrong answer


def look(caller: Caller, known: Twin) -> Steps[Twin]:
    """The twin of what perception believes. `known` gives the kinds and sizes."""
    rollout, run, scene = caller.rollout, caller.run, caller.scene
    count = len(scene.objects)
    if not isinstance(rollout.perception, Believer):
        twin = Twin(scene, rollout.poses[run, :count, :3], caller.held)
        if rollout.perception is not ground_truth:
            twin.state[:count, COLOR] = rollout.cameras.colors[run, :count]
        caller.looks.append(Look(int(caller.world.steps[run]), None))
        return twin
    # A perfect camera shows something new only once a block that is falling has landed.
    looks, twin = 1 if scene.camera.is_perfect else MAX_LOOKS, known.copy()
    for left in reversed(range(looks + 1)):
        try:
            belief = rollout.perception.believe(run, scene)
            caller.looks.append(Look(int(caller.world.steps[run]), float(belief.confidence)))
            twin.support[:], twin.state[:count, COLOR] = belief.supports, belief.colors
        except Exception as error:
            raise Stop("perception", f"{type(error).__name__}: {error}") from error
        if not left or (belief.confidence >= SURE and belief.spread <= SHARP):
            break
        yield from caller.hold(LOOK_STEPS)
    if not _stands(twin.support.tolist()):
        raise Stop("perception", "it believes in a stack that stands on nothing but itself")
    return twin


def note_question(caller: Caller, request: Request, answer: object, truth: object) -> None:
    latest, word = caller.looks[-1], request.word
    latest.asked += 1
    if len(latest.questions) < QUESTIONS_KEPT * (1 if answer == truth else 2):
        assert isinstance(word, Perception)
        typed = zip(request.arguments, word.parameters, strict=True)
        about = ", ".join(_spoken(*each, caller.scene) for each in typed)
        text = f"{word.name}({about})" if about else word.name
        given, true = (_spoken(each, word.result, caller.scene) for each in (answer, truth))
        latest.questions.append(Question(request.span.line, text, given, true))


def _spoken(value: object, kind: Type, scene: Scene) -> str:
    if isinstance(value, list):
        return ", ".join(scene.objects[index].name for index in value) or "none"
    if kind.name == "object" and isinstance(value, int):
        return "table" if value == TABLE else scene.objects[value].name
    if kind.name == "color":
        colors = (*(thing.color for thing in scene.objects), *COLORS)
        return next((color for color in colors if symbol_code(color) == value), str(value))
    return str(round(value, 6) if isinstance(value, float) else value).lower()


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
