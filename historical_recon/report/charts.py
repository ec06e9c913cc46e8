"""Matplotlib figures as pictures that a page holds within itself."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeAlias

from ..setup.packages import require

Figure: TypeAlias = Any  # matplotlib is imported only when it is first needed
Axes: TypeAlias = Any
Arguments = ParamSpec("Arguments")
PAGE_INCHES, DOTS_PER_INCH = 9.0, 150
LARGEST_PNG = 1_000_000  # a busier map becomes a JPEG, so that no page outgrows an e-mail
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "jpeg": "image/jpeg"}
SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",  # the browser has the glyphs of every script
    "svg.hashsalt": "historical_recon",  # the same input gives the same file
    "agg.path.chunksize": 10_000,
}
_drawing = threading.Lock()  # matplotlib's settings belong to the whole process


def chart(
    kind: str = "svg",
) -> Callable[[Callable[Concatenate[Figure, Arguments], None]], Callable[Arguments, str]]:
    """Turns a function that draws on a figure into one that returns the picture's address. Maps are 'png'."""

    def decorate(draw: Callable[Concatenate[Figure, Arguments], None]) -> Callable[Arguments, str]:
        def render(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
            picture = io.BytesIO()
            with _drawing, require("matplotlib.style").context(["default", SETTINGS]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure = require("matplotlib.figure").Figure((PAGE_INCHES, 3), DOTS_PER_INCH, layout="constrained")
                draw(figure, *arguments, **options)
                figure.savefig(picture, format=kind, metadata={"Date": None} if kind == "svg" else None)
            return _address(picture.getvalue(), kind)

        return render

    return decorate


def _address(content: bytes, kind: str) -> str:
    if kind == "png" and len(content) > LARGEST_PNG:
        images, smaller = require("matplotlib.image"), io.BytesIO()
        images.imsave(smaller, images.imread(io.BytesIO(content)), format="jpeg")
        return _address(smaller.getvalue(), "jpeg")
    return f"data:{MEDIA_TYPES[kind]};base64,{base64.b64encode(content).decode()}"


def panels(figure: Figure, count: int, columns: int, row_inches: float, **options: object) -> list[Axes]:
    """Row by row. The figure grows to hold them."""
    rows = -(-count // columns)
    figure.set_figheight(rows * row_inches + 0.3)
    every = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for axes in every[count:]:
        axes.remove()
    return every[:count]


def legend_below(figure: Figure, colours: Mapping[str, str], columns: int = 5) -> None:
    swatches = [require("matplotlib.patches").Patch(color=colour) for colour in colours.values()]
    figure.legend(swatches, list(colours), loc="outside lower center", ncols=columns)


def shortened(names: Iterable[str], most: int = 32) -> list[str]:
    """Their ends, where names of files differ."""
    return [name if len(name) <= most else f"\N{HORIZONTAL ELLIPSIS}{name[1 - most :]}" for name in names]
