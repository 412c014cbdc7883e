"""Turns a figure into SVG and PDF files that are the same from run to run."""

import io
import threading
import warnings
from typing import TYPE_CHECKING, Any

from bootstrand.report import style
from bootstrand.report.result import Figure
from bootstrand.report.sketch import Sketch

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_SETTINGS: dict[str, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(style.PALETTE)})",
    "legend.frameon": False,
    "savefig.dpi": 200,
    "text.parse_math": False,  # A name such as $x$ stays text.
    "svg.fonttype": "none",
    "svg.hashsalt": "bootstrand",
    "pdf.fonttype": 42,
}
_NO_DATE: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_matplotlib_settings = threading.Lock()


def figure_files(figure: Figure) -> dict[str, bytes]:
    """The content of the figure's files, by extension."""
    if not isinstance(sketch := figure.draw, Sketch):
        return _by_matplotlib(figure, ["svg", "pdf"])
    if sketch.fits_standard_font():
        return {"svg": sketch.svg(), "pdf": sketch.pdf()}
    return {"svg": sketch.svg(), **_by_matplotlib(figure, ["pdf"])}


def _by_matplotlib(figure: Figure, extensions: list[str]) -> dict[str, bytes]:
    import matplotlib.style
    from matplotlib.figure import Figure as Canvas

    files = {}
    with (
        _matplotlib_settings,
        matplotlib.style.context(["default", _SETTINGS]),
        warnings.catch_warnings(),
    ):
        # The SVG holds such a letter as text, and the browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas = Canvas(figsize=figure.size, layout="constrained")
        figure.draw(canvas)
        _label_log_axes_plainly(canvas)
        for extension in extensions:
            content = io.BytesIO()
            canvas.savefig(content, format=extension, metadata=_NO_DATE[extension])
            files[extension] = content.getvalue()
            canvas.set_layout_engine("none")  # The first layout serves both formats.
    return files


def _label_log_axes_plainly(canvas: "Canvas") -> None:
    """matplotlib's own labels for these axes are formulas, which are switched off."""
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    for axes in canvas.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())
