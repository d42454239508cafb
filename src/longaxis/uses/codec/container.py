"""The file: a signature, a version, and records that each end in a checksum of all before it."""

import json
import struct
import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from longaxis.errors import InputError
from longaxis.uses.codec.layout import COLOURS, GROUP_FRAMES, SIDE, Axes, Group, Layout
from longaxis.uses.media.kinds import Playback, check_size

SIGNATURE, VERSION = b"\x89LAX\r\n\x1a\n", 1
HEADER, PROFILE, ALPHA, GROUP, END = b"H", b"P", b"A", b"G", b"E"

_START = struct.Struct("<8sI")
_RECORD = struct.Struct("<cI")
_CHECKSUM = struct.Struct("<I")
_GROUP = struct.Struct("<BI")


class Header(NamedTuple):
    layout: Layout
    playback: Playback | None
    """None for a picture."""
    grey: bool = False

    def packed(self) -> bytes:
        fields: dict[str, Any] = {**self.layout._asdict(), "grey": self.grey}
        if self.playback:
            fields["video"] = self.playback._asdict()
        return json.dumps(fields, separators=(",", ":"), default=Fraction.as_integer_ratio).encode()

    @classmethod
    def unpacked(cls, data: bytes) -> "Header":
        fields = json.loads(data)
        layout = Layout(*(int(fields[name]) for name in Layout._fields))
        playback = _playback(**fields["video"]) if "video" in fields else None
        if min(layout) < 1:
            raise ValueError("impossible size")
        check_size("", layout.height, layout.width, is_video=bool(playback))
        return cls(layout, playback, bool(fields["grey"]))


def _playback(primaries: int, transfer: int, **pairs: list[int]) -> Playback:
    """Its numbers must fit FFmpeg's."""
    ratios = {name: Fraction(*pair) for name, pair in pairs.items()}
    terms = [term for pair in pairs.values() for term in pair]
    if not 0 < min(terms) <= max(terms) < 2**31 or not {primaries, transfer} <= {*range(256)}:
        raise ValueError("impossible playback")
    return Playback(primaries=int(primaries), transfer=int(transfer), **ratios)


def packed_group(times: Sequence[int], group: Group) -> bytes:
    sizes = [len(band) for band in group.bands]
    return b"".join(
        [
            _GROUP.pack(len(times), group.step),
            struct.pack(f"<{len(times)}q{len(sizes)}I", *times, *sizes),
            *(matrix.tobytes() for matrix in group.axes),
            *group.bands,
        ]
    )


def unpacked_group(data: bytes, layout: Layout) -> tuple[tuple[int, ...], Group]:
    count, step = _GROUP.unpack_from(data)
    numbers = struct.Struct(f"<{count}q{len(layout.bands)}I")
    values = numbers.unpack_from(data, _GROUP.size)
    sides = count, COLOURS, SIDE, SIDE
    ends = np.cumsum(
        [_GROUP.size + numbers.size, *(side * side for side in sides), *values[count:]]
    )
    if not 0 < count <= GROUP_FRAMES or ends[-1] != len(data):
        raise ValueError("impossible group")
    parts = np.split(np.frombuffer(data, np.int8), ends[:-1])[1:]
    axes = Axes(*(part.reshape(side, side) for part, side in zip(parts, sides, strict=False)))
    return values[:count], Group(step, axes, [part.tobytes() for part in parts[len(sides) :]])


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.size, self._checksum = file, 0, 0
        self._write(_START.pack(SIGNATURE, VERSION))

    def record(self, kind: bytes, data: bytes = b"") -> None:
        self._write(_RECORD.pack(kind, len(data)) + data)
        self.size += self.file.write(_CHECKSUM.pack(self._checksum))

    def _write(self, data: bytes) -> None:
        self.size += self.file.write(data)
        self._checksum = zlib.crc32(data, self._checksum)


def records(file: BinaryIO, path: Path) -> Iterator[tuple[bytes, bytes]]:
    """The kind and content of each record, once its checksum has been found right."""
    size = file.seek(0, 2)
    file.seek(0)

    def read(length: int) -> bytes:
        if file.tell() + length > size:
            raise damaged(path, f"it stops short, after {size:,} bytes")
        return file.read(length)

    if file.read(len(SIGNATURE)) != SIGNATURE:
        raise InputError(f"{path}: this was not made by longaxis compress. Give a file that was.")
    file.seek(0)
    _, version = _START.unpack(start := read(_START.size))
    if version != VERSION:
        raise InputError(
            f"{path}: it is in format {version}, and this release reads format {VERSION}."
            " Upgrade longaxis or, if the file is damaged, get another copy."
        )
    checksum = zlib.crc32(start)
    while True:
        place = file.tell()
        kind, length = _RECORD.unpack(head := read(_RECORD.size))
        checksum = zlib.crc32(data := read(length), zlib.crc32(head, checksum))
        if read(_CHECKSUM.size) != _CHECKSUM.pack(checksum):
            raise damaged(path, f"the checksum of the part from byte {place:,} is wrong")
        if kind == END:
            break
        yield kind, data
    if file.tell() != size:
        raise damaged(path, f"there is more after its end, at byte {file.tell():,}")


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: the file is damaged ({cause}). Get another copy.")
