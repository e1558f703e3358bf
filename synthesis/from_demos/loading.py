"""Demos in any of the forms that they come in, read into moves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike

from ...envs.tabletop.datasets import is_dataset
from ...envs.tabletop.demo import Demo
from ...envs.tabletop.demo_file import read_demo
from ...envs.tabletop.scene import Scene
from ...errors import InputError
from ...files import StrPath
from .explanation import Mismatch
from .moves import Segmentation
from .segmentation import segment

MAX_DEMOS = 1000

Given = Demo | Segmentation | StrPath


@dataclass(frozen=True)
class Sources:
    """What some files need to be read as demos."""

    scenes: Sequence[Scene | StrPath] = ()  # one for all the files, or one for each
    mapping: StrPath | None = None  # for datasets

    def read(self, demos: Given | Iterable[Given]) -> Iterator[tuple[Demo | Segmentation, bool]]:
        """Each demo, and whether it is an episode of a dataset."""
        given = [demos] if isinstance(demos, Demo | Segmentation | str | PathLike) else list(demos)
        if not 0 < len(given) <= MAX_DEMOS:
            raise InputError(f"give 1 to {MAX_DEMOS} demos, not {len(given)}")
        if len(self.scenes) not in (0, 1, len(given)):
            raise InputError(
                f"give one scene for all the demos or one for each, not {len(self.scenes)} "
                f"for {len(given)}"
            )
        scenes = [*map(_scene, self.scenes)] or [None]
        for index, demo in enumerate(given):
            scene = scenes[index % len(scenes)]
            if isinstance(demo, Demo | Segmentation):
                yield demo, False
            elif is_dataset(demo):
                from ...envs.tabletop.datasets.episodes import read_dataset

                yield from ((one, True) for one in read_dataset(demo, self.mapping, scene))
            else:
                yield read_demo(demo, scene), False

    def segmented(
        self, demos: Given | Iterable[Given]
    ) -> tuple[list[Segmentation], list[Mismatch]]:
        """Also gives the episodes that cannot be read into moves. A file can be left out of the
        call, and so raises `InputError`; an episode cannot."""
        shown, unread = [], []
        for demo, is_episode in self.read(demos):
            try:
                shown.append(segment(demo) if isinstance(demo, Demo) else demo)
            except InputError as error:
                if not (is_episode and isinstance(demo, Demo)):
                    raise
                cause = str(error).removeprefix(f"{demo.source}: ")
                unread.append(Mismatch(demo.source, 0, None, cause))
        if len(unread) > len(shown):
            raise InputError(
                f"{unread[0]}\n{len(unread)} episodes in all cannot be read into moves"
            )
        return shown, unread


def _scene(given: Scene | StrPath) -> Scene:
    from ...envs.tabletop.scene_file import read_scene  # pydantic is slow to import

    return given if isinstance(given, Scene) else read_scene(given)
