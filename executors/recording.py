"""Play runs into a folder, each as a record and as a demo."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..envs.tabletop.demo_file import write_demo
from ..errors import InputError
from ..files import StrPath
from ..workers import Workers
from .batches import Job, play
from .record_format import SUFFIX
from .record_writer import RecordWriter
from .results import Run
from .spreading import play_on


def recorded_runs(jobs: Sequence[Job], folder: StrPath, workers: Workers = 1) -> Iterator[Run]:
    """With one worker, a record grows call by call. With more, it is written as its run ends."""
    demos = record_paths(folder, [job.scene.source for job in jobs])
    writers: dict[int, RecordWriter] = {}

    def begin(index: int) -> RecordWriter:
        writers[index] = RecordWriter(demos[index].with_suffix(SUFFIX), jobs[index])
        return writers[index]

    runs = play(jobs, witness=begin) if workers == 1 else play_on(workers, jobs, trace=True)
    for index, run in enumerate(runs):
        (writers.get(index) or begin(index)).finish(run)
        del writers[index]
        write_demo(run.demo(), demos[index])
        yield run


def record_paths(folder: StrPath, sources: Sequence[StrPath]) -> list[Path]:
    """`folder/<stem>.csv` for each source. A stem that is taken becomes `<stem>-2`, and so on."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make this folder: {error.strerror}") from error
    stems = [Path(source).stem for source in sources]
    taken = {stem.casefold() for stem in stems}  # some file systems ignore case
    counts: dict[str, int] = {}
    paths = []
    for stem in stems:
        name, key = stem, stem.casefold()
        while key in counts and name.casefold() in taken:
            counts[key] += 1
            name = f"{stem}-{counts[key]}"
        counts.setdefault(key, 1)
        taken.add(name.casefold())
        paths.append(Path(folder) / f"{name}.csv")
    return paths
