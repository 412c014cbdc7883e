"""The names of statistics and interval methods. Settings load this, so imports stay light."""

from typing import Any

from bootstrand.errors import InputError, nearest

REGRESSIONS = ("linear", "logistic", "poisson", "negative_binomial")
STATISTICS = (
    *("mean", "variance", "sd", "median", "quantile", "trimmed_mean", "cdf", "maximum", "minimum"),
    *("correlation", "ratio", "difference", "eigenratio", "u_statistic"),
    *REGRESSIONS,
)
METHODS = {
    "auto": "default",
    "order_statistics": "order-statistic",
    "binomial": "mid-p binomial",
    "t_capped": "capped bootstrap-t",
    "widened": "widened BCa",
    "bca": "BCa",
    "t": "bootstrap-t",
    "parametric_abc": "parametric ABC",
    "abc": "ABC",
    "exact": "exact normal-theory",
    "m_out_of_n": "m-out-of-n",
    "jackknife": "jackknife-t",
    "percentile": "percentile",
    "basic": "basic",
    "standard": "standard",
    "wald": "Wald",
}
"""With what prose calls them, in the order of preference."""

_ALIASES = {
    "var": "variance",
    "std": "sd",
    "standard_deviation": "sd",
    "max": "maximum",
    "min": "minimum",
    "quantiles": "quantile",
    "corr": "correlation",
    "cor": "correlation",
    "pearson": "correlation",
    "eigenvalue_ratio": "eigenratio",
    "ols": "linear",
    "negbin": "negative_binomial",
    "bootstrap_t": "t",
    "studentized": "t",
    "normal": "standard",
    "default": "auto",
}


def statistic_named(text: str) -> str:
    return _known(text, STATISTICS, "statistic")


def method_named(text: str) -> str:
    return _known(text, tuple(METHODS), "interval method")


def refuse_rivals(choices: Any) -> None:
    """Refuses ways of resampling that exclude each other."""
    rivals = [name for name in ("m", "bayesian", "parametric") if getattr(choices, name)]
    if choices.parametric:
        rivals += [name for name in ("groups", "block") if getattr(choices, name) is not None]
    if len(rivals) > 1:
        raise InputError(f"{rivals[0]} and {rivals[1]} cannot be combined. Keep one of them.")


def _known(text: str, names: tuple[str, ...], noun: str) -> str:
    word = str(text).strip().lower().replace("-", "_").replace(" ", "_")
    name = _ALIASES.get(word, word)
    if name not in names:
        raise InputError(f"There is no {noun} '{text}'. {nearest(word, names)}")
    return name
