"""Read users' files within a size limit, and write files whole or not at all."""

import itertools
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError

StrPath = str | os.PathLike[str]


def read_text(path: StrPath, max_bytes: int) -> str:
    """The text of a UTF-8 file, with every kind of line end read as a newline."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes / 1e6:g} MB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    if target.is_char_device() or target.is_fifo():
        yield Path(path)  # replacing /dev/null or a pipe would destroy it
        return
    scratch = target.parent / f".{uuid.uuid4().hex}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: StrPath, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def unused_path(path: Path) -> Path:
    """`path` or, if that is taken, the first of `<stem>-2`, `<stem>-3`... that is not."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], others) if not os.path.lexists(each))


class Journal:
    """A file of lines that is whole after each of them, for work that may be killed.

    It takes the place of `path` only with its first line in it. The lines go through one open
    handle, so two journals with one path never mix.
    """

    def __init__(self, path: StrPath, first_line: str) -> None:
        self._path = path
        with atomic_path(path) as scratch:
            self._file = scratch.open("wb", buffering=0)
            self.append(first_line)

    def append(self, line: str) -> None:
        data = memoryview(f"{line}\n".encode())
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise InputError(f"{self._path}: cannot write it: {error.strerror}") from error

    def close(self) -> None:
        self._file.close()
