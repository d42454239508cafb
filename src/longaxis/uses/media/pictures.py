"""Picture files to arrays and back, with their depth, alpha and colour profile."""

import io
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from longaxis.blocks.block import Array
from longaxis.errors import InputError, importing_extra
from longaxis.files.containers import damage_reported
from longaxis.files.wording import Origin
from longaxis.uses.media.kinds import LONGEST_SIDE, NotPictureError, Picture, check_size, upright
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
    with (
        opened(path) as file,
        damage_reported(Origin(str(path)), "a picture"),
        warnings.catch_warnings(action="ignore"),  # Of odd metadata, and of sizes under our limit.
    ):
        is_tiff = file.read(4) in TiffImagePlugin.PREFIXES
        image = _image(path, file)
        if is_tiff and (image is None or _is_deep(image) or _frames(image) > 1):
            from longaxis.uses.media.tiffs import read_tiff

            pixels, details = read_tiff(path, file)
        elif image is None:
            raise NotPictureError(
                f"{path}: this is not a picture that can be read. Save it as PNG, JPEG or TIFF;"
                " or, for an array in a .npy file, add --matrix."
            )
        elif _frames(image) > 1:
            raise NotPictureError(f"{path}: it is an animation. Save each frame as a file.")
        else:
            pixels, details = _decoded(image, file)
    return Picture(pixels, {key: value for key, value in details.items() if value})


def _image(path: Path, file: BinaryIO) -> Image.Image | None:
    Image.init()
    try:
        image = Image.open(file, formats=[name for name in _READ if name in Image.OPEN])
    except UnidentifiedImageError:
        return None
    except MemoryError:
        raise ValueError("its header gives an impossible length") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: it has too many pixels. Crop it or scale it down.") from None
    check_size(path, image.height, image.width)
    if image.format != "PNG":
        return image
    image.verify()  # Loading ignores the pixels' checksums. After this it must be opened again.
    return Image.open(file, formats=["PNG"])


def _frames(image: Image.Image) -> int:
    """A phone's JPEG (MPO) may carry a preview or a depth map as further frames."""
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _is_deep(image: Any) -> bool:
    """Whether it has over 8 bits, which Pillow shows only in how it means to decode the file."""
    if image.format == "TIFF":
        return bool(max(image.tag_v2.get(ExifTags.Base.BitsPerSample, [1])) > 8)
    if image.format == "PPM":
        return bool(image.tile[0].codec_name != "raw" and image.tile[0].args[-1] > 255)
    return bool(image.format == "PNG" and image.tile[0].args.endswith(";16B"))


def _decoded(image: Image.Image, file: BinaryIO) -> Picture:
    deep = _deep_colour(image, file) if image.mode in ("RGB", "RGBA") and _is_deep(image) else None
    ImageOps.exif_transpose(image, in_place=True)
    details = {key: image.info.get(key) for key in ("icc_profile", "exif", "dpi")}
    if image.mode == "CMYK" and (profile := details.pop("icc_profile")):
        from PIL import ImageCms

        profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
    return Picture(_pixels(image) if deep is None else deep, details)


def _pixels(image: Image.Image) -> Array:
    if image.mode[0] not in "IF":
        mode = "L" if image.mode[0] in "1L" and image.mode != "LAB" else "RGB"
        image = image.convert(mode + "A" * image.has_transparency_data)
    pixels = np.atleast_3d(np.asarray(image))
    # Pillow widens some 16-bit grey to 32 bits, and leaves some big-endian.
    return pixels.astype(np.uint16) if image.mode[0] == "I" else pixels


def _deep_colour(image: Image.Image, file: BinaryIO) -> Array:
    """16 bits a channel, of which Pillow would keep 8 in anything but plain grey."""
    with importing_extra("media"):
        import av

    decoder = av.CodecContext.create(str(image.format).lower(), "r")
    file.seek(0)
    frame: Any = decoder.decode(av.Packet(file.read()))[0]  # type: ignore[attr-defined]
    pixels = frame.to_ndarray(format="rgba64le" if image.mode == "RGBA" else "rgb48le")
    return upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1))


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
    if pixels.dtype != np.uint8 and kind == "TIFF":
        from longaxis.uses.media.tiffs import write_tiff

        write_tiff(picture, file)
    elif pixels.dtype != np.uint8 and pixels.shape[2] > 1:
        _write_deep_png(picture, file)
    else:
        if kind == "TIFF":  # Its tags are laid out otherwise.
            details = {key: value for key, value in details.items() if key != "exif"}
        image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        image.save(file, kind, **details, **_OPTIONS.get(kind, {}))


def _write_deep_png(picture: Picture, file: BinaryIO) -> None:
    """Pillow cannot write 16-bit colour, and PyAV would leave out the colour profile."""
    height, width, channels = picture.pixels.shape
    rows = picture.pixels.astype(">u2", order="C").reshape(height, -1).view(np.uint8)
    colour_type, filter_up = {2: 4, 3: 2, 4: 6}[channels], 2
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
