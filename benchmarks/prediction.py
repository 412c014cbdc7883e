"""Prediction error beside scikit-learn's cross_validate, given as many fits of the same kinds."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold, cross_validate
from threadpoolctl import threadpool_limits
from timing import print_table, processor

from bootstrand.analyses.prediction.api import prediction_error

CASES = [
    ("ridge", Ridge(), 400, 10),
    ("ridge", Ridge(), 100_000, 20),
    ("forest of 20 trees", RandomForestRegressor(20), 300, 5),
]


def seconds(work: Callable[..., object], *given: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*given, **options)
    return time.perf_counter() - start


def by_scikit_learn(model: Any, x: Any, y: Any) -> None:
    random, rows = np.random.default_rng(1), len(y)
    samples = (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(200))
    splits = [(np.repeat(np.arange(rows), each), np.flatnonzero(each == 0)) for each in samples]
    splits += RepeatedKFold(n_splits=10, n_repeats=5).split(x)
    with threadpool_limits(1):
        cross_validate(model, x, y, cv=splits, scoring="neg_mean_squared_error")


def rows() -> Iterator[list[object]]:
    prediction_error(Ridge(), *make_regression(50, 2))  # Loads the kernels.
    for name, model, count, width in CASES:
        x, y = make_regression(count, width, noise=50, random_state=1)
        peer = seconds(by_scikit_learn, model, x, y)
        one, two = (seconds(prediction_error, model, x, y, cores=cores) for cores in (1, 2))
        yield [f"{name}, {count:,} × {width}", peer, one, two, peer / one]


if __name__ == "__main__":
    print(f"Wall seconds for 200 bootstrap samples and 50 folds; {processor()}\n")
    print_table(["model", "cross_validate", "one core", "two cores", "speed-up, one core"], rows())
