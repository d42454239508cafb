"""Seeded fuzzing: a damaged file gives a result or a message, and a message leaves no output.

Set FUZZ_ROUNDS for a longer search.
"""

import io
import json
import os
from contextlib import suppress
from pathlib import Path
from random import Random

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from pixels import pan

from longaxis import InputError, compress, decompress
from longaxis.uses.codec import container
from longaxis.uses.media.pictures import read_picture
from longaxis.uses.media.stacks import read_stack

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))


def damaged(whole, seed):
    """Cut short, spliced, or with a few bytes changed, most often among the headers."""
    random, data = Random(seed), bytearray(whole)

    def place():
        near = random.randrange(min(len(whole), 300))
        return random.choice([near, len(whole) - 1 - near, random.randrange(len(whole))])

    if seed % 5 == 0:
        return whole[: place()]
    if seed % 5 == 1:
        return whole[: place()] + whole[place() :]
    for _ in range(random.choice([1, 1, 2, 8])):
        data[place()] = random.choice([0, 1, 127, 128, 255, random.randrange(256)])
    return bytes(data)


def results(read, path):
    """What `read` makes of each damaged copy that it does not refuse."""
    whole = path.read_bytes()
    for seed in range(ROUNDS):
        path.write_bytes(damaged(whole, seed))
        with suppress(InputError):
            yield read(path)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "I;16"])
def test_a_png_is_read_exactly_or_refused(photo, tmp_path, mode):
    Image.fromarray(photo[:24, :32, 0]).convert(mode).save(path := tmp_path / "a.png")
    expected = read_picture(path).pixels
    for picture in results(read_picture, path):
        np.testing.assert_array_equal(picture.pixels, expected)


@pytest.mark.parametrize("kind", ["jpg", "tif", "deep.tif", "webp", "bmp", "gif", "ppm", "jp2"])
def test_pictures_without_checksums_are_read_or_refused(photo, tmp_path, kind):
    path, packed, exif = tmp_path / f"a.{kind}", tmp_path / "a.lax", Image.Exif()
    exif[0x0112] = 6
    if kind == "deep.tif":
        tifffile.imwrite(path, photo[:24, :32] * np.uint16(257), compression="zlib")
    else:
        Image.fromarray(photo[:24, :32]).save(path, exif=exif)
    for result in results(lambda path: compress(path, packed), path):
        assert next(decompress(packed)).shape[:2] == (result.height, result.width)


@pytest.mark.parametrize("name", ["a.npy", "a.tif", "zlib.tif"])
def test_a_stack_loses_no_image(photo, tmp_path, name):
    stack, path = pan(photo, 6, 8, 9)[..., 0], tmp_path / name
    if name == "a.npy":
        np.save(path, stack)
    else:
        tifffile.imwrite(path, stack, compression="zlib" if name == "zlib.tif" else None)
    whole = path.read_bytes()
    assert all(found.nbytes < 1e8 for found in results(read_stack, path))
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        with suppress(InputError):
            np.testing.assert_array_equal(read_stack(path), stack)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mkv", "ffv1"), ("a.avi", "mpeg4"), ("a.ts", "mpeg2video")],
)
def test_a_video_that_is_accepted_comes_back(photo, tmp_path, name, codec):
    path, packed, copy = tmp_path / name, tmp_path / "a.lax", tmp_path / "copy.mkv"
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, 25)
        stream.codec_context.width, stream.codec_context.height = 32, 24
        for pixels in pan(photo, 4, 24, 32):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    for result in results(lambda path: compress(path, packed), path):
        decompress(packed, copy)
        with av.open(copy) as file:
            assert sum(packet.size > 0 for packet in file.demux()) == result.frames
        packed.unlink()
    assert {file.name for file in tmp_path.iterdir()} <= {name, copy.name}


ODD = [
    0,
    -1,
    1,
    7,
    300,
    2**31,
    10**8,
    10**30,
    1e999,
    "",
    None,
    [],
    [0, 1],
    [1, 0],
    [-1, 2],
    [1, 2**40],
]


@pytest.mark.parametrize("output", ["out.mkv", "out.mp4", "out.png"])
@pytest.mark.parametrize("frames", [1, 3])
def test_nonsense_under_right_checksums_is_decoded_or_refused(photo, tmp_path, frames, output):
    path, clip = tmp_path / "a.lax", pan(photo, frames, 20, 24)
    compress(clip if frames > 1 else np.dstack([clip[0], clip[0, ..., 0]]), path)
    records = list(container.records(io.BytesIO(path.read_bytes()), path))
    for seed in range(ROUNDS):
        random, parts = Random(seed), list(records)
        kind, data = parts[at := random.randrange(len(parts))]
        if seed % 7 == 0:
            parts.insert(random.randrange(len(parts) + 1), parts[at])
        elif kind == container.HEADER:
            header = json.loads(data)
            fields = random.choice([header, header.get("video", header)])
            fields[random.choice(list(fields))] = random.choice(ODD)
            parts[at] = kind, json.dumps(header).encode()
        else:
            parts[at] = kind, damaged(data, seed)
        with path.open("wb") as file:
            writer = container.Writer(file)
            for part in [*parts, (container.END,)]:
                writer.record(*part)
        with suppress(InputError):
            list(map(Path.unlink, decompress(path, tmp_path / output)))
        assert list(tmp_path.iterdir()) == [path]
