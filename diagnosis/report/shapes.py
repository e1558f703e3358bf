"""A scene's bodies as triangles, and their poses over a run. No OpenGL is involved."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from ...envs.tabletop.kinematics import Array, Indices

SLICES = 16
QUANTUM = 1e-4  # metres, and parts of a unit quaternion, in one step of a 16-bit number
MESH_CELLS = 14  # along a mesh's longest side; vertices within one cell become one
HIDDEN_GROUPS = 3  # MuJoCo's viewers show only the groups below this

Mesh = tuple[Array, Indices]  # vertices, and triangles that wind anticlockwise seen from outside


def solids_of(model: mujoco.MjModel) -> Iterator[dict[str, Any]]:
    """Each visible geom, in its body's frame."""
    for index in range(model.ngeom):
        geom = model.geom(index)
        material = int(geom.matid[0])
        rgba = geom.rgba if material < 0 else model.mat_rgba[material]
        if geom.group[0] >= HIDDEN_GROUPS or not rgba[3] or not (mesh := _mesh(model, index)):
            continue
        turn = np.zeros(9)
        mujoco.mju_quat2Mat(turn, geom.quat)
        vertices = mesh[0] @ turn.reshape(3, 3).T + geom.pos
        yield {
            "body": int(geom.bodyid[0]),
            "color": np.round(255 * rgba[:3]).astype(int).tolist(),
            "vertices": np.round(vertices / QUANTUM).astype(int).ravel().tolist(),
            "triangles": mesh[1].ravel().tolist(),
        }


def poses_over(model: mujoco.MjModel, qpos: Array) -> str:
    """Each body's position and quaternion (w first) in each frame, as changes from the last."""
    data, poses = mujoco.MjData(model), np.zeros((len(qpos), model.nbody, 7))
    for frame, joints in zip(poses, qpos, strict=True):
        data.qpos[:] = joints
        mujoco.mj_kinematics(model, data)
        frame[:, :3], frame[:, 3:] = data.xpos, data.xquat
    steps = np.round(poses / QUANTUM).clip(-32767, 32767).astype("<i2")
    return deflated(np.diff(steps, axis=0, prepend=np.zeros_like(steps[:1])).tobytes())


def deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _mesh(model: mujoco.MjModel, index: int) -> Mesh | None:
    size, kind = model.geom_size[index], mujoco.mjtGeom
    radius, half = size[:2].tolist()
    arc = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(-np.pi / 2, np.pi / 2, 9)]
    match kind(model.geom_type[index]):
        case kind.mjGEOM_BOX:
            return _box(size)
        case kind.mjGEOM_SPHERE | kind.mjGEOM_ELLIPSOID:
            vertices, triangles = _turned(arc)
            return vertices * (size if size.all() else radius), triangles
        case kind.mjGEOM_CAPSULE:
            ends = ((arc[:5], -half), (arc[4:], half))
            return _turned([(radius * r, radius * z + end) for part, end in ends for r, z in part])
        case kind.mjGEOM_CYLINDER:  # its rims come twice, so that they are shaded as edges
            rims = [(radius, -half)] * 2 + [(radius, half)] * 2
            return _turned([(0.0, -half), *rims, (0.0, half)])
        case kind.mjGEOM_MESH:
            return _coarse(model, int(model.geom_dataid[index]))
    return None


def _turned(profile: list[tuple[float, float]]) -> Mesh:
    """A profile of (radius, height), from the bottom up, turned about z."""
    angles = np.arange(SLICES) * 2 * np.pi / SLICES
    rings = [
        np.column_stack([r * np.cos(angles), r * np.sin(angles), [z] * SLICES]) for r, z in profile
    ]
    bands = [n for n in range(len(profile) - 1) if profile[n] != profile[n + 1]]
    here = np.add.outer(np.array(bands) * SLICES, np.arange(SLICES)).ravel()
    beside = here - here % SLICES + (here + 1) % SLICES
    quads = np.column_stack([here, beside, beside + SLICES, here + SLICES])
    return np.concatenate(rings), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _box(size: Array) -> Mesh:
    face = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    faces = [np.roll(side, axis, axis=1) for axis in range(3) for side in (face, -face[::-1])]
    return np.concatenate(faces) * size, np.add.outer(4 * np.arange(6), [0, 1, 2, 0, 2, 3]).reshape(
        -1, 3
    )


def _coarse(model: mujoco.MjModel, mesh: int) -> Mesh:
    first, face = model.mesh_vertadr[mesh], model.mesh_faceadr[mesh]
    vertices = model.mesh_vert[first : first + model.mesh_vertnum[mesh]].astype(np.float64)
    cells = np.round(vertices * MESH_CELLS / np.ptp(vertices, axis=0).max())
    _, merged, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), 3))
    np.add.at(means, merged, vertices / counts[merged, None])
    triangles = merged[model.mesh_face[face : face + model.mesh_facenum[mesh]]]
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return means, np.unique(triangles[whole], axis=0)
