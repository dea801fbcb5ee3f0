"""A text file's characters."""

import codecs
import gzip
import io
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path

from c45_polars.data.formats.options import option

MOST_BYTES = 2**32
BLOCK_BYTES = 2**22


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(f"{path} holds over {MOST_BYTES >> 30} GB of text, the limit: convert it to Parquet")


def raw_blocks(path: Path) -> Iterator[bytes]:
    """The file's bytes, unpacked, a block at a time."""
    check_size(path, path.stat().st_size)
    size = 0
    try:
        with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                size += len(block)
                check_size(path, size)
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _read_bytes(path: Path) -> bytes:
    if _is_gzip(path) and path.is_file():
        # Only unpacking tells the size, so do it once without keeping anything.
        for _ in raw_blocks(path):
            pass
    content = io.BytesIO()
    content.writelines(raw_blocks(path))
    return content.getvalue()


def _decoded(path: Path, raw: bytes, notes: list[str]) -> str:
    from bs4 import UnicodeDammit

    found = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    if found.unicode_markup is None or (found.unicode_markup and found.contains_replacement_characters):
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: set {option('encoding')}")
    encoding = str(found.original_encoding)
    if not encoding.startswith("utf"):
        warnings.warn(
            f"{path} is not UTF-8, so it is read as {encoding.capitalize()}. Set {option('encoding')} "
            "to confirm that, or to another code page if letters come out wrong",
            stacklevel=2,
        )
    elif encoding != "utf-8":
        notes.append(f"encoding {encoding}")
    return found.unicode_markup


def read_utf8(path: Path, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, with a line feed for every line end."""
    data = _read_bytes(path)
    if not data:
        return data
    try:
        text = _decoded(path, data, notes) if encoding is None else data.decode(encoding)
        del data  # so that at most two copies are held
        data = text.encode().removeprefix(codecs.BOM_UTF8)
        del text
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"cannot read {path} as {encoding}: {error}") from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        line = line_at(data, data.index(b"\0"))
        raise ValueError(f"{path}, line {line}: a zero byte. If this is text, set {option('encoding')}")
    return data


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """Decoded, with a line feed for every line end."""
    return read_utf8(path, encoding, notes).decode()


def line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
