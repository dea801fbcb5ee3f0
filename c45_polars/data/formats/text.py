"""A text file's characters."""

import gzip
import zlib
from itertools import islice
from pathlib import Path

from c45_polars.data.formats.options import option

MOST_BYTES = 2**32


def read_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """Decoded, with every line ending in a line feed."""
    from charset_normalizer import from_bytes

    try:
        zipped = path.suffix.lower() == ".gz"
        with gzip.open(path) if zipped else path.open("rb") as file:
            raw = b"".join(
                islice(iter(lambda: file.read(MOST_BYTES // 8), b""), 8 * (path.stat().st_size <= MOST_BYTES))
            )
            if file.read(1):
                raise ValueError(
                    f"{path} holds over {MOST_BYTES >> 30} GB of text, the limit: convert it to Parquet"
                )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    if encoding is None:
        match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
        if match is None:
            raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: set {option('encoding')}")
        text = str(match)
        notes += [f"encoding {match.encoding}"] * (match.encoding not in ("utf_8", "ascii"))
    else:
        try:
            text = raw.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"cannot read {path} as {encoding}: {error}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"{path}, line {line}: a zero byte. If this is text, set {option('encoding')}")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
