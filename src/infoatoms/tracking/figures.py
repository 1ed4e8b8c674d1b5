"""A study's figures with their titles drawn in, as MLflow shows nothing beside an image but its file name."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from infoatoms.report.figures import INDEX

FONT_SIZE, MARGIN = 19, 12  # in pixels


def save_titled_figures(folder: Path, out: Path) -> Iterator[Path]:
    """Copy the figures that `save_exhibits` stored in `folder`."""
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), FONT_SIZE)
    for exhibit in json.loads((folder / INDEX).read_bytes()):
        if (path := folder / f"{exhibit['name']}.png").exists():
            with Image.open(path) as figure:
                titled = _with_title(figure.convert("RGB"), exhibit["title"], font)
            titled.save(out / path.name, compress_level=3)
            yield out / path.name


def _with_title(figure: Image.Image, title: str, font: ImageFont.FreeTypeFont) -> Image.Image:
    lines = textwrap.fill(title, max(1, int((figure.width - 2 * MARGIN) / font.getlength("n"))))
    *_, bottom = ImageDraw.Draw(figure).textbbox((MARGIN, MARGIN), lines, font)
    titled = ImageOps.expand(figure, (0, round(bottom) + MARGIN, 0, 0), "white")
    ImageDraw.Draw(titled).text((MARGIN, MARGIN), lines, "black", font)
    return titled
