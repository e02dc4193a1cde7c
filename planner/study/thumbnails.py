"""The error review shows the files of some rows as thumbnails."""

import io
from collections.abc import Sequence
from functools import partial

from planner.core.data_files import RowFile
from planner.report.error_sample import THUMBNAIL_SIDE, RawFile


def raw_files(files: Sequence[RowFile]) -> list[RawFile]:
    return [RawFile(file.name, partial(_thumbnail, file)) for file in files]


def _thumbnail(file: RowFile) -> bytes | None:
    from PIL import Image, ImageOps

    from planner.catalogue.images import ImageError, gain_for, open_image

    try:
        content = file.read()
        image = open_image(content, file.name, at_least=THUMBNAIL_SIDE, gain=gain_for([content]))
    except ImageError:
        return None
    # Enlarged, a tiny image stays crisp.
    how = Image.Resampling.NEAREST if max(image.size) < THUMBNAIL_SIDE else Image.Resampling.LANCZOS
    small = ImageOps.pad(image, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), how, "white")
    small.info.clear()  # A photo's tags may say where it was taken.
    small.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
