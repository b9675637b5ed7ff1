"""Draws the pictures in docs/images from the examples in docs/plots.md, so that the two agree.

Run it with ``python docs/make_gallery.py``. Each picture is the `figure` that the examples
before it leave behind.
"""

import doctest
import io
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
from PIL import Image

import pyfable as pf

DOCS = Path(__file__).parent
PICTURE = re.compile(r"!\[[^]]*\]\((images/[^)]+)\)")


def save_small(figure, path):
    """A palette of 256 colours makes the file a third of the size."""
    rendered = io.BytesIO()
    figure.savefig(rendered, format="png", dpi=90)
    picture = Image.open(rendered).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def main():
    plt.switch_backend("Agg")
    names = {"np": np, "pl": pl, "pf": pf}
    pieces = PICTURE.split((DOCS / "plots.md").read_text(encoding="utf-8"))
    for text, picture in zip(pieces[::2], pieces[1::2], strict=False):
        for example in doctest.DocTestParser().get_examples(text):
            exec(example.source, names)
        save_small(names["figure"], DOCS / picture)
        plt.close("all")
        print(picture)


if __name__ == "__main__":
    main()
