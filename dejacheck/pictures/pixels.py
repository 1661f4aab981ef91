"""A picture file to upright RGB pixels, and back to a small copy."""

import io
import math
import warnings

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from dejacheck.arrays import Array
from dejacheck.errors import InputError

MAX_PIXELS = 64_000_000
MAX_SIDE = 30_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_WORKING_PIXELS = 9_000_000
_COPY_PIXELS = 480_000
_LEAST_SIDE = 8
_LIGHT = 160

# MAX_PIXELS is lower than the size that Pillow warns of, so the warning would only precede our message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode(data: bytes) -> Array:
    """The first frame, as a person sees it."""
    too_large = InputError(f"it has over {MAX_PIXELS:,} pixels, or a side of over {MAX_SIDE:,}")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                raise too_large
            if min(image.size) < _LEAST_SIDE:
                raise InputError(f"it is only {image.width} by {image.height} pixels")
            return within(np.asarray(_opaque(ImageOps.exif_transpose(image))), _WORKING_PIXELS)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError("it is not a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF picture") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"the file is damaged ({error})") from None


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    # Light letters on nothing would vanish on white.
    mask = image.getchannel("A")
    is_light = bool(mask.getbbox()) and ImageStat.Stat(image.convert("L"), mask).mean[0] > _LIGHT
    return Image.alpha_composite(
        Image.new("RGBA", image.size, "black" if is_light else "white"), image
    ).convert("RGB")


def resized(pixels: Array, width: float, height: float) -> Array:
    size = max(round(width), 1), max(round(height), 1)
    return cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
    )


def with_area(pixels: Array, area: float) -> Array:
    height, width = pixels.shape[:2]
    scale = math.sqrt(area / (height * width))
    return resized(pixels, width * scale, height * scale)


def within(pixels: Array, area: float) -> Array:
    return with_area(pixels, area) if pixels.shape[0] * pixels.shape[1] > area else pixels


def grey(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def small_copy(pixels: Array) -> bytes:
    """A JPEG with none of the original's metadata."""
    buffer = io.BytesIO()
    Image.fromarray(within(pixels, _COPY_PIXELS)).save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
