"""Opening a file that a library is about to parse."""

from pathlib import Path
from typing import BinaryIO

from longaxis.errors import InputError


def opened(path: Path) -> BinaryIO:
    """Libraries get an open file, since they would take some names for addresses or patterns."""
    if not path.is_file():
        cause = "this is not a plain file" if path.exists() else "there is no such file"
        raise InputError(f"{path}: {cause}. Check the name.")
    return path.open("rb")
