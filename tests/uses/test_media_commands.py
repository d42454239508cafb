import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from pixels import noisy, pan, psnr

from longaxis import InputError, compress, decompress

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
NTSC = Fraction(30000, 1001)


def save_video(name, frames, times=None, rotation=0, aspect=None, audio=False, mirror=False):
    with av.open(name, "w") as container:
        stream = container.add_stream("libx264rgb", NTSC, {"qp": "0"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames.shape[1:3], "rgb24"
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if aspect:
            encoder.sample_aspect_ratio = aspect
        if audio:
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
            track, sound.rate = container.add_stream("aac", 8000, layout="mono"), 8000
            container.mux([*track.encode(sound), *track.encode()])
        for time, pixels in zip(times or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def load(name, pixel_format="rgb24"):
    """Pixels, times, frame rate and pixel shape, as FFmpeg sees them."""
    with av.open(name) as container:
        stream = container.streams.video[0]
        frames = list(container.decode(stream))
        pixels = np.array([frame.to_ndarray(format=pixel_format) for frame in frames])
        return pixels, [f.time for f in frames], stream.average_rate, stream.sample_aspect_ratio


def shown(name):
    with Image.open(name) as image:
        return np.asarray(ImageOps.exif_transpose(image)), image.info


@pytest.mark.parametrize("size", [(48, 64), (37, 51), (1, 1)])
def test_video_there_and_back(longaxis, photo, size):
    clip = pan(photo, 11, *size)
    save_video("in.mp4", clip, audio=True)
    result = longaxis("compress", "in.mp4", "-o", "clip.lax", "--psnr", 38)
    assert "audio was dropped" in result.stderr
    for name in ("out.mkv", "out.mp4", "out.png", "f%02d.png"):
        longaxis("decompress", "clip.lax", "-o", name)
    exact, _, rate, _ = load("out.mkv")
    np.testing.assert_array_equal(exact, list(decompress("clip.lax")))
    assert f"PSNR {psnr(clip, exact):.2f} dB" in result.stdout
    assert f"ratio {clip.size / Path('clip.lax').stat().st_size:.1f} " in result.stdout
    lossy, _, other_rate, _ = load("out.mp4")
    assert rate == other_rate == NTSC
    assert psnr(exact, lossy) > 30
    np.testing.assert_allclose(lossy.mean(axis=(0, 1, 2)), exact.mean(axis=(0, 1, 2)), atol=2.5)
    for name in ("out-000011.png", "f11.png"):
        np.testing.assert_array_equal(shown(name)[0], exact[10])


@pytest.mark.parametrize("name", ["out.mkv", "out.mp4"])
def test_timing_rotation_and_pixel_shape_are_kept(longaxis, photo, name):
    clip, times = pan(photo, 5, 32, 48), [0, 1, 7, 8, 20]
    save_video("in.mp4", clip, times, rotation=90, aspect=Fraction(4, 3))
    longaxis("compress", "in.mp4", "-o", "clip.lax")
    longaxis("decompress", "clip.lax", "-o", name)
    pixels, seconds, _, aspect = load(name)
    assert psnr(np.rot90(clip, axes=(1, 2)), pixels) > 30
    assert seconds == pytest.approx([float(time / NTSC) for time in times], abs=1e-3)
    assert aspect == Fraction(3, 4)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_video_is_turned_and_mirrored_as_a_player_would(longaxis, photo, turns, mirror):
    clip = pan(photo, 2, 32, 48)
    save_video("in.mp4", clip, rotation=90 * turns, mirror=mirror)
    longaxis("compress", "in.mp4", "-o", "clip.lax")
    upright = np.rot90(clip, turns, (1, 2))[:, :, :: -1 if mirror else 1]
    assert psnr(upright, np.array(list(decompress("clip.lax")))) >= 40


def test_only_a_clean_picture_is_said_to_have_no_noise(longaxis, photo):
    dim = noisy(photo[:128, :128, 0] * 16.0, 200, np.uint16)
    dim[3, 3] = 65_535
    Image.fromarray(dim).save("hot.png")
    Image.new("L", (32, 32), 90).save("flat.png")
    assert "no noise" not in longaxis("denoise", "hot.png", "-o", "out.png").stderr
    assert "no noise" in longaxis("denoise", "flat.png", "-o", "out.png").stderr


def test_a_source_that_was_cut_short_is_pointed_out(longaxis, photo):
    save_video("in.mkv", pan(photo, 90, 32, 32))
    assert "claims" not in longaxis("compress", "in.mkv", "-o", "clip.lax").stderr
    whole = Path("in.mkv").read_bytes()
    Path("in.mkv").write_bytes(whole[: len(whole) // 2])
    assert "claims 3.0 s" in longaxis("compress", "in.mkv", "-o", "clip.lax").stderr


def test_a_title_in_another_encoding_is_no_obstacle(longaxis, photo):
    save_video("in.mkv", pan(photo, 2, 16, 16))
    Path("in.mkv").write_bytes(Path("in.mkv").read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert "2 frames" in longaxis("compress", "in.mkv", "-o", "clip.lax").stdout


def test_a_playlist_is_not_followed(longaxis, photo):
    save_video("other.mkv", pan(photo, 2, 16, 16))
    Path("list.txt").write_text("ffconcat version 1.0\nfile other.mkv\n")
    assert "cannot be read" in longaxis("compress", "list.txt", "-o", "a.lax", status=2).stderr


def test_an_animated_gif_is_a_video(longaxis, photo):
    first, *rest = map(Image.fromarray, pan(photo, 4, 32, 32))
    first.save("in.gif", append_images=rest, duration=100)
    longaxis("compress", "in.gif", "-o", "clip.lax")
    longaxis("decompress", "clip.lax", "-o", "out.mkv")
    assert load("out.mkv")[1] == pytest.approx([0, 0.1, 0.2, 0.3])


def saved_sideways(pixels, name, mode=None):
    exif = Image.Exif()
    exif[0x0112], exif[0x0110] = 6, "Camera"
    image = Image.fromarray(np.rot90(pixels))
    image.convert(mode).save(name, exif=exif, icc_profile=PROFILE)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_pictures_keep_orientation_alpha_and_profile(longaxis, photo, mode):
    clean = np.dstack([photo[:50, :70], photo[50:100, :70, 0]])
    clean = np.asarray(Image.fromarray(clean).convert(mode))
    saved_sideways(noisy(clean, 15, np.uint8), "in.png")
    original = shown("in.png")[0]
    assert "(estimated)" in longaxis("denoise", "in.png", "-o", "denoised.png").stdout
    longaxis("compress", "in.png", "-o", "picture.lax")
    longaxis("decompress", "picture.lax", "-o", "decoded.png")
    (denoised, details), (decoded, other_details) = shown("denoised.png"), shown("decoded.png")
    colours = np.s_[..., :-1] if "A" in mode else ...
    assert psnr(clean[colours], denoised[colours]) > psnr(clean[colours], original[colours]) + 4
    assert psnr(original[colours], decoded[colours]) >= 40
    assert details["icc_profile"] == other_details["icc_profile"] == PROFILE
    assert b"Camera" in details["exif"]
    if "A" in mode:
        np.testing.assert_array_equal(denoised[..., -1], original[..., -1])
        np.testing.assert_array_equal(decoded[..., -1], original[..., -1])


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGB", "a.jpg"), ("RGB", "a.tif"), ("RGB", "a.webp"), ("P", "a.png"), ("1", "a.png")],
)
def test_other_kinds_of_picture_are_read_as_shown(longaxis, photo, mode, name):
    saved_sideways(photo[:40, :60], name, mode)
    longaxis("denoise", name, "-o", "out.png", "--sigma", 0)
    with Image.open(name) as original, Image.open("out.png") as result:
        assert result.size == (60, 40)
        np.testing.assert_array_equal(
            ImageOps.exif_transpose(original).convert(result.mode), result
        )


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bits_are_kept(longaxis, photo, channels):
    clean = np.dstack([photo, photo])[:48, :64, :channels].squeeze() * 257.0
    deep, colour = noisy(clean, 4000, np.uint16), "rgb" if channels > 1 else None
    sideways = [(0x0112, "H", 1, 6, False)]
    tifffile.imwrite(
        "in.tif", np.rot90(deep), photometric=colour, iccprofile=PROFILE, extratags=sideways
    )
    longaxis("denoise", "in.tif", "-o", "same.png", "--sigma", 0)
    longaxis("denoise", "same.png", "-o", "same.tif", "--sigma", 0)
    np.testing.assert_array_equal(tifffile.imread("same.tif"), deep)
    assert shown("same.tif")[1]["icc_profile"] == PROFILE
    longaxis("denoise", "same.png", "-o", "out.tif")
    assert psnr(clean, tifffile.imread("out.tif")) > psnr(clean, deep) + 2
    assert "16 bits to 8" in longaxis("compress", "in.tif", "-o", "a.lax").stderr
    assert "depth" in longaxis("denoise", "in.tif", "-o", "out.jpg", status=2).stderr


@pytest.mark.parametrize(
    "layout",
    [
        {"tile": (16, 16), "compression": "zlib", "predictor": True},
        {"compression": "lzw", "predictor": True},
        {"byteorder": ">", "bigtiff": True},
    ],
)
@pytest.mark.parametrize(("channels", "dtype"), [(1, "i2"), (2, "u2"), (3, "u2"), (3, "f4")])
def test_deep_tiffs_of_any_layout_come_back_exactly(longaxis, photo, layout, channels, dtype):
    pixels = photo[:37, :50, :channels].squeeze().astype(dtype) * 101
    kind = "rgb" if channels == 3 else "minisblack"
    extras = ["unassalpha"] * (channels == 2)
    tifffile.imwrite("in.tif", pixels, photometric=kind, extrasamples=extras, **layout)
    longaxis("denoise", "in.tif", "-o", "out.tif", "--sigma", 0)
    np.testing.assert_array_equal(tifffile.imread("out.tif"), pixels, strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_scan_with_a_thumbnail_is_read_as_shown(longaxis, photo, orientation):
    grey, exif = photo[:20, :30, 0], Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(grey).save("plain.png", exif=exif)
    with tifffile.TiffWriter("in.tif") as file:
        tags = [(0x0112, "H", 1, orientation, False)]
        file.write(~(grey * np.uint16(257)), photometric="miniswhite", extratags=tags)
        file.write(grey[::4, ::4], subfiletype=1)
    longaxis("denoise", "in.tif", "-o", "out.png", "--sigma", 0)
    np.testing.assert_array_equal(shown("out.png")[0], shown("plain.png")[0] * np.uint16(257))


def test_an_array_too_large_to_decode_is_not_compressed(tmp_path):
    with pytest.raises(InputError, match="limit is 150 megapixels"):
        compress(np.broadcast_to(np.uint8(0), (13_000, 13_000)), tmp_path / "a.lax")


def test_stacks_and_matrices(longaxis, photo):
    clean = photo[:30, :40, 0] * np.linspace(50, 100, 40)[:, None, None] + 5000
    stack = noisy(clean, 500, np.uint16)
    tifffile.imwrite("in.tif", stack)
    first, *rest = map(Image.fromarray, stack)
    first.save("pages.tif", append_images=rest, compression="tiff_adobe_deflate")
    np.save("in.npy", stack)
    assert "--matrix" in longaxis("denoise", "in.tif", "-o", "out.tif", status=2).stderr
    for name in ("in.npy", "in.tif", "pages.tif"):
        assert "1 component" in longaxis("denoise", name, "-o", "out.tif", "--matrix").stdout
        assert psnr(clean, tifffile.imread("out.tif")) > psnr(clean, stack) + 10


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("denoise absent.png -o out.png", "no such file"),
        ("denoise notes.txt -o out.png", "not a picture"),
        ("denoise cut.png -o out.png", "cannot be read"),
        ("denoise a.png -o a.png", "overwrite the input"),
        ("denoise a.png -o out.xyz", ".png"),
        ("denoise a.png -o out.jpg", "transparency"),
        ("denoise a.png -o out.png --sigma -1", "0 or more"),
        ("denoise objects.npy -o out.npy --matrix", "cannot be read"),
        ("compress notes.txt -o out.lax", "no video"),
        ("compress cut.mp4 -o out.lax", "cannot be read"),
        ("compress empty.mp4 -o out.lax", "cannot be read"),
        ("compress a.mp4 -o out.mp4", ".lax"),
        ("compress a.png -o out.webp", ".lax"),
        ("compress a.mp4 -o absent/out.lax", "does not exist"),
        ("decompress a.mp4 -o out.mkv", "not made by"),
        ("decompress cut.lax -o out.png", "damaged"),
        ("decompress a.lax -o out.avi", ".mkv"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(longaxis, photo, command, message):
    Image.fromarray(photo).convert("RGBA").save("a.png")
    save_video("a.mp4", pan(photo, 3, 16, 16))
    Path("a.lax").write_bytes(Path(__file__).with_name("format_1.lax").read_bytes())
    for suffix in ("png", "mp4", "lax"):
        Path(f"cut.{suffix}").write_bytes(Path(f"a.{suffix}").read_bytes()[:900])
    Path("notes.txt").write_text("Some words.\n" * 500)
    Path("empty.mp4").touch()
    np.save("objects.npy", np.array([{}]))
    before = set(Path().iterdir())
    assert message in longaxis(*command.split(), status=2).stderr
    assert set(Path().iterdir()) == before


def test_a_missing_extra_gives_the_install_command(tmp_path):
    script = (
        "import sys; sys.modules.update(av=None, tifffile=None);"
        "from longaxis import compress, decompress, denoise, cli; cli.main()"
    )
    command = [sys.executable, "-c", script, "compress", __file__, "-o", tmp_path / "a.lax"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert 'pip install ".[media]"' in result.stderr


@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_a_palette_or_inks_are_not_compressed_as_if_they_were_colours(photo, tmp_path, mode):
    with pytest.raises(InputError, match="convert"):
        compress(Image.fromarray(photo).convert(mode), tmp_path / "a.lax")
