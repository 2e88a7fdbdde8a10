"""Reads the files that methods take, which may be given as text, bytes or paths."""

import os
import re
from pathlib import Path

from quern import errors

_LONGEST_NAME = 4096
_NAME = re.compile(r".*\.[^\W\d_]\w*|[^=;!$]*[/\\][^=;!$]*")
_ROW_OF_CELLS = re.compile(r"[.*OoA-Db$\d]+")


def refuse_file_name(text: str) -> None:
    """A str is a file's contents, so a name in its place would be read as a very short file."""
    if len(text) > _LONGEST_NAME or text.endswith(";") or "\n" in text or "\r" in text:
        return
    name = text.strip()
    if (_NAME.fullmatch(name) and not _ROW_OF_CELLS.fullmatch(name)) or os.path.isfile(name):
        raise errors.InvalidArgumentError(
            f"{text!r} looks like a file's name, but a str is taken as a file's contents; "
            f"pass pathlib.Path({text!r}), or end the contents with a line break"
        )


def contents_of(source: str | bytes | os.PathLike[str]) -> bytes:
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes()
    if isinstance(source, str):
        refuse_file_name(source)
        return source.encode()
    return source
