"""Small scenes from a few words, and the pretend person who moves their blocks."""

from armlet import Scene, SceneObject
from armlet.envs.tabletop.demonstrator import Demonstrator as Demonstrator

SPOTS = [(x, y) for y in (-0.12, 0.0, 0.12, -0.24) for x in (0.34, 0.45, 0.56, 0.67)]
SIZES = {"block": 0.04, "pad": 0.08, "bin": 0.18}


def layout(*words):
    """A scene from words such as "red", "red:0.05", "blue pad", "green bin", and "red/blue" for
    a red block with a blue one on it. Objects are called o0, o1, and so on."""
    objects, spots, sides = [], iter(SPOTS), iter([(0.42, 0.3), (0.62, 0.3)])
    for word in words:
        x, y = next(sides if " bin" in word else spots)
        height = 0.0
        for part in word.split("/"):
            label, _, size = part.partition(":")
            color, _, kind = label.partition(" ")
            kind = kind or "block"
            size = float(size or SIZES[kind])
            z = height + size / 2 if kind == "block" else 0.0
            height += size if kind == "block" else 0.0
            objects.append(SceneObject(f"o{len(objects)}", kind, color, size, (x, y, z)))
    return Scene(tuple(objects))
