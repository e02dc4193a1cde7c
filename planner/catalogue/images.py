"""An image file as a viewer shows it. A final model carries this module as code."""

import io
import math
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MOST_PIXELS = 120_000_000

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
_UNREAD = (".heic", ".heif", ".avif")
ENDINGS = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".pbm", ".pgm", ".ppm", ".jp2", *_UNREAD}
)


class ImageError(ValueError):
    """Its text names the file."""


def open_image(
    content: bytes,
    name: str,
    *,
    at_least: int | None = None,
    gain: float | None = None,
    fine: bool = False,
) -> Image.Image:
    """Upright, in RGB, and on white where it is transparent.

    With `at_least`, a JPEG may come smaller, down to that many pixels a side, which is quicker.
    A grey image of over 8 bits is multiplied by `gain`. With `fine`, it then stays grey, and its
    values from 0 to 255 are not rounded.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            if at_least:
                image.draft(None, (at_least, at_least))
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode[0] in "IF":
                # Pillow would clip these, and a 16-bit scan would come out white.
                values = np.minimum(_grey_levels(image) * (gain or 1), 255)
                if fine:
                    return Image.fromarray(values.astype(np.float32))
                return _in_rgb(Image.fromarray(np.rint(values).astype(np.uint8)))
            return _in_rgb(image)
    except Image.DecompressionBombError:
        fault = f"has more than the limit of {MOST_PIXELS:,} pixels"
    except UnidentifiedImageError:
        fault = "is not in a format that is read, such as JPEG or PNG" if content else "is empty"
        if content[4:8] == b"ftyp":
            fault = "is a HEIC or AVIF photo, which must be saved as JPEG first"
    except Exception as problem:  # Each decoder has errors of its own.
        fault = f"cannot be read: {str(problem).rstrip('.')}"
    raise ImageError(f"The image {name} {fault}.")


def gain_for(contents: Iterable[bytes]) -> float | None:
    """The power of two that fills the range of the grey images of over 8 bits, if there are any.

    A camera of 10 or 12 bits fills only the darkest part of a 16-bit file. One gain serves all
    images, so that a brighter one stays brighter.
    """
    brightest = 0.0
    for content in contents:
        # A broken image is named when it is opened.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if image.mode[0] in "IF" and image.width * image.height <= MOST_PIXELS:
                brightest = max(brightest, float(_grey_levels(image).max()))
        if brightest > 255 / 2:
            break
    return 2.0 ** math.floor(math.log2(255 / brightest)) if brightest else None


def is_deep(content: bytes) -> bool:
    """Whether the file has over 8 bits a channel. Of colours, Pillow keeps only the highest 8."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        return image.mode[0] in "IF" or any(";16" in str(tile[3]) for tile in image.tile)
    return False


def _grey_levels(image: Image.Image) -> Any:
    values, top = np.asarray(image), 1 if image.mode == "F" else 65_535
    if not 0 <= values.min() <= values.max() <= top:
        raise ValueError(f"its values are not all between 0 and {top:,}")
    return values * (255 / top)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
