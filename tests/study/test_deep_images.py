"""Images of over 8 bits that use only the dark end of their range."""

import io
import struct
import zlib

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from planner.catalogue.frozen import Pixels
from planner.catalogue.images import gain_for, is_deep
from tests.study.encoders import image_study
from tests.study.studies import found


def saved(values, format="PNG"):
    Image.fromarray(values).save(file := io.BytesIO(), format)
    return file.getvalue()


def colour_png(values):
    """Pillow cannot write 16 bits a colour."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    lines = b"".join(b"\0" + np.repeat(line, 3).astype(">u2").tobytes() for line in values)
    head = b"IHDR" + struct.pack(">IIBBBBB", *values.shape, 16, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, (head, b"IDAT" + zlib.compress(lines), b"IEND"))
    )


def wells(top, save=saved):
    """The classes differ in a patch of 190 against 300, both of which round to 1 in 8 bits."""
    bench, random = image_study(top), np.random.default_rng(0)
    for path in sorted(top.glob("photos/*/*.png")):
        values = random.integers(130, 180, (8, 8)).astype(np.uint16)
        values[2:6, 2:6] = (190 if path.parent.name == "dark" else 300) + random.integers(0, 20)
        path.write_bytes(save(values))
    return bench


@pytest.mark.parametrize(
    ("brightest", "gain"), [(255, 256), (1023, 64), (4095, 16), (2100, 16), (65_535, 1)]
)
def test_the_gain_fills_the_bits_that_all_images_use(brightest, gain):
    images = [saved(np.full((2, 2), value, np.uint16)) for value in (3, brightest, 40)]
    assert gain_for([*images, saved(np.zeros((2, 2), np.uint8)), b"broken"]) == gain


def test_floats_get_a_gain_and_ordinary_images_none():
    assert gain_for([saved(np.full((2, 2), 0.003, np.float32), "TIFF")]) == 256
    assert gain_for([ordinary := saved(np.ones((2, 2), np.uint8))]) is None
    assert not is_deep(ordinary)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("grey", [True, False])
def test_pixels_keep_the_precision_of_the_file(format, grey):
    values = np.array([[1000, 1001], [0, 1023]], np.uint16)
    made = Pixels(2, grey).values(saved(values, format), "a", gain=64) / 255
    assert made == pytest.approx(np.repeat(values, 1 if grey else 3) * 64 / 65_535)


@pytest.mark.slow
def test_a_difference_in_the_low_bits_reaches_the_models_and_the_final_one(tmp_path):
    bench = wells(tmp_path)
    assert not {"data.dim_images", "leakage.identical_images"} & found(bench).keys()
    bench.study.lock()
    assert bench.study.run(jobs=1).models["candidate"].mean == 1
    paths = sorted(tmp_path.glob("photos/*/*.png"))
    final = joblib.load(bench.study.fit().path)
    answers = final.predict(pd.DataFrame({"file": list(map(str, paths))}))
    assert answers.tolist() == [path.parent.name for path in paths]


@pytest.mark.slow
def test_contrast_that_cannot_be_kept_blocks(tmp_path):
    assert found(wells(tmp_path / "colour", colour_png))["data.dim_images"].blocks
    bench = wells(tmp_path / "hot")
    (tmp_path / "hot/photos/dark/00.png").write_bytes(saved(np.eye(8, dtype=np.uint16) * 65_535))
    assert found(bench)["data.dim_images"].blocks
