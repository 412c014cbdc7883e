"""The estimates of prediction error side by side."""

from typing import TYPE_CHECKING

from bootstrand.inference.prediction_error import METHOD_NAMES, Estimate
from bootstrand.report import style
from bootstrand.report.result import Figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


def errors_figure(
    estimates: dict[str, Estimate], chosen: str, loss: str, baseline: float
) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        for row, (method, (error, se)) in enumerate(estimates.items()):
            colour = style.BLUE if method == chosen else style.GREY
            axes.errorbar(error, row, xerr=se, fmt="o", color=colour, capsize=3)
        axes.axvline(baseline, color=style.VERMILION, ls="--", label="ignoring the predictors")
        axes.set_yticks(range(len(estimates)), [METHOD_NAMES[method] for method in estimates])
        axes.set(xlabel=loss, xlim=(0, None), ylim=(len(estimates) - 0.5, -0.5))
        canvas.legend(loc="outside upper right")

    caption = (
        "Each estimate of the error, with one standard error on either side. The one to report is "
        "blue. A useful model lies well to the left of the dashed line."
    )
    return Figure(caption, draw, (6.5, 2.8))
