"""From a file's bytes to chunks of whole lines in UTF-8."""

import codecs
import io
import math
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO

from longaxis.files.containers import Container
from longaxis.files.options import MAX_LINE_BYTES

FIRST_CHUNK_BYTES = 1 << 20
CHUNK_BYTES = 8 << 20
# Shorter cells swell more as they are parsed, so they come in smaller chunks.
_BYTES_FOR_FULL_CHUNKS = 4
# Given a free choice, the detector is wrong about half of all short files.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "utf_16_le", "utf_16_be"]
_TELLING_LINES = re.compile(rb"[\x80-\xff].*(\n[\0-\x7f]*[\x80-\xff].*){0,4}")


class Lines:
    """A text file. Its encoding stays open for as long as it is plain ASCII."""

    def __init__(self, container: Container, encoding: str | None, notes: list[str]) -> None:
        self.container = container
        self.origin = container.origin
        self.encoding = encoding
        self.notes = notes
        self.bytes_a_cell = float(_BYTES_FOR_FULL_CHUNKS)

    def chunks(self) -> Generator[tuple[bytes, float]]:
        """Runs of whole lines, each with the share of the file that is read by its end."""
        with self.container.open() as (stream, progress):
            unfinished = b""
            for piece in self._pieces(stream):
                # A final CR may be half of a CRLF.
                end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
                if end:
                    yield unfinished + piece[:end], progress()
                    unfinished = b""
                unfinished += piece[end:]
                if len(unfinished) > MAX_LINE_BYTES:
                    raise self.origin.error(
                        f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MB. "
                        "Save so wide a table as NPY."
                    )
            if unfinished:
                yield unfinished + b"\n", 1.0

    def _pieces(self, stream: BinaryIO) -> Iterator[bytes]:
        size, decoder = FIRST_CHUNK_BYTES, None
        while piece := stream.read(_to_a_line_end(stream, size)):
            size = int(CHUNK_BYTES * min(self.bytes_a_cell / _BYTES_FOR_FULL_CHUNKS, 1))
            if self.encoding is None and piece.isascii() and b"\0" not in piece[:4]:
                yield piece
                continue
            if self.encoding is None:
                # A piece may end inside a character.
                piece += stream.readline(FIRST_CHUNK_BYTES)
                self.encoding = self._detect(piece)
                if not self.encoding.startswith("utf"):
                    self.notes.append(f"Read the text as {self.encoding} (else use --encoding).")
            decoder = decoder or self._decoder(self.encoding)
            yield self._decode(decoder, piece, stream)
        if decoder:
            yield self._decode(decoder, b"", stream)

    def _detect(self, piece: bytes) -> str:
        from charset_normalizer import from_bytes

        start, end = found.span() if (found := _TELLING_LINES.search(piece)) else (0, 4096)
        sample = piece[max(start - 64, 0) & ~1 : end + end % 2]  # UTF-16 comes in pairs of bytes.
        # Any bytes pass for UTF-16, but a table in it has a zero beside every digit.
        possible = [name for name in _ENCODINGS if b"\0" in piece or "utf_16" not in name]
        matches = from_bytes(sample, cp_isolation=possible, threshold=math.inf)
        if not matches:
            raise self.origin.error(
                "this is not a table in a known format, or its text is in an unusual encoding. "
                "Save it as UTF-8 CSV, or name the encoding with --encoding."
            )
        # Its own ranking goes by the letters of languages, of which a table has too few.
        ranked = sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        likeliest = "utf_16" if b"\0" in piece[:4] else "utf_8"
        return min(ranked, key=lambda match: (match.encoding != likeliest, match.chaos)).encoding

    def _decoder(self, encoding: str) -> codecs.IncrementalDecoder:
        try:
            "".encode(encoding)
        except LookupError:
            problem = f"there is no encoding called {encoding!r}. Try utf-8, gbk or cp1252."
            raise self.origin.error(problem) from None
        return codecs.getincrementaldecoder(encoding)()

    def _decode(self, decoder: codecs.IncrementalDecoder, piece: bytes, stream: BinaryIO) -> bytes:
        try:
            return decoder.decode(piece, final=not piece).replace("\ufeff", "").encode()
        except UnicodeError as error:
            offset = stream.tell() - len(piece) + getattr(error, "start", 0)
            raise self.origin.error(
                f"the text is not in the encoding {self.encoding}. Save the whole file as UTF-8, "
                "or name its encoding with --encoding.",
                _line_at(stream, offset),
            ) from None


def _to_a_line_end(stream: BinaryIO, size: int) -> int:
    """Stretch a read of an uncompressed file so that its bytes need no copy to make whole lines."""
    if not isinstance(stream, io.BufferedReader):
        return size
    start = stream.tell()
    stream.seek(start + size)
    size += len(stream.readline(size))
    stream.seek(start)
    return size


def _line_at(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    sizes = (min(CHUNK_BYTES, offset - start) for start in range(0, offset, CHUNK_BYTES))
    return 1 + sum(stream.read(size).count(b"\n") for size in sizes)
