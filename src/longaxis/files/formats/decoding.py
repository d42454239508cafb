"""From a file's bytes to chunks of whole lines in UTF-8."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO

from longaxis.files.containers import Container
from longaxis.files.options import MAX_LINE_BYTES

FIRST_CHUNK_BYTES = 1 << 20
CHUNK_BYTES = 8 << 20
# Shorter cells swell more as they are parsed, so they come in smaller chunks.
_BYTES_FOR_FULL_CHUNKS = 4


class Lines:
    """A text file. Its encoding stays open for as long as it is plain ASCII."""

    def __init__(self, container: Container, encoding: str | None) -> None:
        self.container = container
        self.origin = container.origin
        self.encoding = encoding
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
            decoder = decoder or self._decoder(self.encoding)
            yield self._decode(decoder, piece, stream)
        if decoder:
            yield self._decode(decoder, b"", stream)

    def _detect(self, piece: bytes) -> str:
        sample, candidates = _evidence(piece)
        if len(candidates) == 1:
            return candidates[0]
        from charset_normalizer import from_bytes

        best = from_bytes(sample, cp_isolation=candidates, threshold=0.5).best()
        if best is None:
            raise self.origin.error(
                "this is not a table in a known format, or its text is in an unusual encoding. "
                "Save it as UTF-8 CSV, or name the encoding with --encoding."
            )
        return best.encoding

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


def _evidence(piece: bytes) -> tuple[bytes, list[str]]:
    """The bytes that bear on the encoding, and the encodings in question.

    Given a free choice, or a few accents in a sea of digits, the detector is often wrong.
    """
    if piece.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return b"", ["utf_16"]
    if b"\0" in piece[:4]:
        return piece[: min(len(piece), 4096) & ~1], ["utf_16_le", "utf_16_be"]
    lines = [line for line in piece.splitlines() if not line.isascii()][:200]
    if 2 * sum(line.decode(errors="ignore").encode() == line for line in lines) >= len(lines):
        return b"", ["utf_8"]
    sample = b"\n".join(lines)
    return sample, ["cp1252", "gb18030"] if re.search(rb"[\x80-\xff]{2}", sample) else ["cp1252"]


def _line_at(stream: BinaryIO, offset: int) -> int:
    stream.seek(0)
    sizes = (min(CHUNK_BYTES, offset - start) for start in range(0, offset, CHUNK_BYTES))
    return 1 + sum(stream.read(size).count(b"\n") for size in sizes)
