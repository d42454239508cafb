"""Picture files to arrays and back, with their depth, alpha and colour profile."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from longaxis.blocks.block import Array
from longaxis.errors import InputError, importing_extra
from longaxis.files.containers import damage_reported
from longaxis.files.wording import Origin
from longaxis.uses.media.kinds import LONGEST_SIDE, NotPictureError, Picture, check_size
from longaxis.uses.media.opening import opened

_READ = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_WRITTEN = {".png": "PNG", ".tif": "TIFF", ".tiff": "TIFF", ".jpg": "JPEG", ".jpeg": "JPEG"}
_WRITTEN |= {".webp": "WEBP", ".bmp": "BMP", ".pgm": "PPM", ".ppm": "PPM"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 3},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
}
_LONGEST_SIDE = {"JPEG": 65_500, "WEBP": 16_383}


def read_picture(path: Path) -> Picture:
    with _image(path) as (image, file):
        # A phone's JPEG (MPO) may carry a preview or a depth map as further frames.
        if image.format != "MPO" and (count := getattr(image, "n_frames", 1)) > 1:
            raise (InputError if image.format == "TIFF" else NotPictureError)(
                f"{path}: it holds {count:,} pictures. Save each as a file or, to denoise a TIFF"
                " stack of one scene, add --matrix."
            )
        deep = _deep_colour(image, file)
        ImageOps.exif_transpose(image, in_place=True)
        details = {key: image.info.get(key) for key in ("icc_profile", "exif", "dpi")}
        if image.mode == "CMYK" and (profile := details.pop("icc_profile")):
            from PIL import ImageCms

            profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
        pixels = _pixels(image) if deep is None else deep
    return Picture(pixels, {key: value for key, value in details.items() if value})


@contextmanager
def _image(path: Path) -> Iterator[tuple[Image.Image, BinaryIO]]:
    with (
        opened(path) as file,
        damage_reported(Origin(str(path)), "a picture"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # Pillow warns of odd metadata, and of sizes under ours.
        Image.init()
        try:
            image = Image.open(file, formats=[name for name in _READ if name in Image.OPEN])
        except UnidentifiedImageError:
            raise NotPictureError(
                f"{path}: this is not a picture that can be read. Save it as PNG, JPEG, or TIFF of"
                " 8 or 16 bits; or, for an array in a .npy file, add --matrix."
            ) from None
        except MemoryError:
            raise ValueError("its header gives an impossible length") from None
        except Image.DecompressionBombError:
            raise InputError(f"{path}: it has too many pixels. Crop it or scale it down.") from None
        check_size(path, image.height, image.width)
        if image.format == "PNG":  # Loading ignores the pixels' checksums, and this uses it up.
            image.verify()
            image = Image.open(file, formats=["PNG"])
        yield image, file


def _pixels(image: Image.Image) -> Array:
    if image.mode[0] not in "IF":
        mode = "L" if image.mode[0] in "1L" and image.mode != "LAB" else "RGB"
        image = image.convert(mode + "A" * image.has_transparency_data)
    pixels = np.atleast_3d(np.asarray(image))
    # Pillow widens some 16-bit grey to 32 bits, and leaves some big-endian.
    is_16_bit = image.mode[0] == "I" and pixels.min() >= 0 and pixels.max() < 2**16
    return pixels.astype(np.uint16) if is_16_bit else pixels


def _has_over_8_bits(image: Any) -> bool:
    """Pillow shows this only in how it means to decode the file."""
    if image.format == "TIFF":
        return 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if image.format == "PPM":
        return bool(image.tile[0].codec_name != "raw" and image.tile[0].args[-1] > 255)
    return bool(image.format == "PNG" and image.tile[0].args.endswith(";16B"))


def _deep_colour(image: Image.Image, file: BinaryIO) -> Array | None:
    """16 bits a channel, of which Pillow would keep 8 in anything but plain grey."""
    if image.mode not in ("RGB", "RGBA") or not _has_over_8_bits(image):
        return None
    with importing_extra("media"):
        import av

    decoder = av.CodecContext.create(str(image.format).lower(), "r")
    file.seek(0)
    frame: Any = decoder.decode(av.Packet(file.read()))[0]  # type: ignore[attr-defined]
    pixels = frame.to_ndarray(format="rgba64le" if image.mode == "RGBA" else "rgb48le")
    channels = [Image.fromarray(pixels[..., i].copy()) for i in range(pixels.shape[2])]
    for channel in channels:
        channel.getexif()[ExifTags.Base.Orientation] = image.getexif().get(
            ExifTags.Base.Orientation, 1
        )
    return np.dstack([np.asarray(ImageOps.exif_transpose(channel)) for channel in channels])


def format_for(path: Path, picture: Picture) -> str:
    """The format that the name asks for, if it can hold the picture."""
    kind, dtype = _WRITTEN.get(path.suffix.lower()), picture.pixels.dtype
    if kind is None:
        raise InputError(f"{path}: end the name in one of {', '.join(_WRITTEN)}.")
    if dtype != np.uint8 and kind != "TIFF" and not (kind == "PNG" and dtype == np.uint16):
        choices = ".png or .tif" if dtype == np.uint16 else ".tif"
        raise InputError(f"{path}: {kind} would lose the picture's depth ({dtype}). Use {choices}.")
    if picture.has_alpha and kind not in ("PNG", "TIFF", "WEBP"):
        raise InputError(f"{path}: {kind} would lose the picture's transparency. Use .png.")
    if max(picture.pixels.shape) > _LONGEST_SIDE.get(kind, LONGEST_SIDE):
        raise InputError(f"{path}: the picture is too large for {kind}. Use .png.")
    return kind


def write_picture(picture: Picture, kind: str, file: BinaryIO) -> None:
    pixels, details = picture
    if pixels.dtype == np.uint8 or pixels.shape[2] == 1:
        if kind == "TIFF":  # Its tags are laid out otherwise.
            details = {key: value for key, value in details.items() if key != "exif"}
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        image.save(file, kind, **details, **_OPTIONS.get(kind, {}))
    elif kind == "PNG":
        _write_deep_png(picture, file)
    else:
        with importing_extra("media"):
            import tifffile

        tifffile.imwrite(
            file,
            pixels,
            photometric="rgb",
            extrasamples=["unassalpha"] * picture.has_alpha,
            iccprofile=details.get("icc_profile"),
            resolution=(float(dpi[0]), float(dpi[1])) if (dpi := details.get("dpi")) else None,
        )


def _write_deep_png(picture: Picture, file: BinaryIO) -> None:
    """Pillow cannot write 16-bit colour, and PyAV would leave out the colour profile."""
    height, width, _ = picture.pixels.shape
    rows = picture.pixels.astype(">u2", order="C").reshape(height, -1).view(np.uint8)
    colour_type, filter_up = 6 if picture.has_alpha else 2, 2
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, filter_up, axis=1)
    chunks = {b"IHDR": struct.pack(">IIBB3x", width, height, 16, colour_type)}
    if profile := picture.details.get("icc_profile"):
        chunks[b"iCCP"] = b"ICC\0\0" + zlib.compress(profile)
    if exif := picture.details.get("exif"):
        chunks[b"eXIf"] = exif.removeprefix(b"Exif\0\0")
    chunks |= {b"IDAT": zlib.compress(filtered.tobytes(), 3), b"IEND": b""}
    file.write(b"\x89PNG\r\n\x1a\n")
    for name, data in chunks.items():
        PngImagePlugin.putchunk(file, name, data)
