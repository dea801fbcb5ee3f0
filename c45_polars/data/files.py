"""Replacing a file safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file that takes the place of `path` only once it is completely written."""
    target = Path(path).expanduser()
    if target.exists() and not (target.is_file() or target.is_dir()):  # a pipe or device cannot be replaced
        yield target
        return
    target = target.resolve()
    temporary = target.with_name(f".c45-{secrets.token_hex(6)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        if target.is_file():
            temporary.chmod(target.stat().st_mode)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()
