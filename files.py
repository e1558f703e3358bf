"""Read users' files within a size limit, and write files whole or not at all."""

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
