"""How near each estimate of prediction error comes to the truth, on simulated data.

The truth is the error, on 20,000 new rows, of the model fitted to the simulated training rows.
"""

import argparse
from collections.abc import Callable
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import print_table

from bootstrand.analyses.prediction.api import prediction_error
from bootstrand.analyses.prediction.findings import PredictionError

Sampler = Callable[[np.random.Generator, int], tuple[Any, Any]]
METHODS = ["cv", "loo_bootstrap", ".632", ".632+"]


def two_classes(predictors: int, distance: float) -> Sampler:
    """Normal classes whose means differ, in up to five predictors, by `distance` in all."""
    shift = np.arange(predictors) < 5

    def sample(random: np.random.Generator, rows: int) -> tuple[Any, Any]:
        y = random.integers(2, size=rows)
        noise = random.normal(size=(rows, predictors))
        return noise + y[:, None] * shift * distance / np.sqrt(shift.sum()), y

    return sample


def linear(predictors: int) -> Sampler:
    """The predictors explain two thirds of the variance."""

    def sample(random: np.random.Generator, rows: int) -> tuple[Any, Any]:
        x = random.normal(size=(rows, predictors))
        return x, x.sum(axis=1) * np.sqrt(2 / predictors) + random.normal(size=rows)

    return sample


def curved(random: np.random.Generator, rows: int) -> tuple[Any, Any]:
    x = random.uniform(-2, 2, (rows, 3))
    return x, 2 * np.sin(2 * x[:, 0]) + x[:, 1] + random.normal(size=rows)


CASES = [
    ("discriminant, 30 × 5", LinearDiscriminantAnalysis(), two_classes(5, 2), 30),
    ("logistic, 100 × 10", LogisticRegression(), two_classes(10, 1.5), 100),
    ("logistic, 50 × 200", LogisticRegression(), two_classes(200, 3), 50),
    ("1 neighbour, 50 × 5", KNeighborsClassifier(1), two_classes(5, 2), 50),
    ("1 neighbour, noise, 50 × 5", KNeighborsClassifier(1), two_classes(5, 0), 50),
    ("tree, 100 × 5", DecisionTreeClassifier(random_state=0), two_classes(5, 2), 100),
    ("tree, 1,000 × 5", DecisionTreeClassifier(random_state=0), two_classes(5, 2), 1000),
    ("forest, 200 × 5", RandomForestClassifier(7, random_state=0), two_classes(5, 1.5), 200),
    ("SVM, 60 × 10", SVC(), two_classes(10, 2), 60),
    ("least squares, 30 × 3", LinearRegression(), linear(3), 30),
    ("least squares, 100 × 5", LinearRegression(), linear(5), 100),
    ("least squares, 40 × 15", LinearRegression(), linear(15), 40),
    ("ridge, 50 × 100", Ridge(30), linear(100), 50),
    ("5 neighbours, 100 × 3", KNeighborsRegressor(5), curved, 100),
    ("regression tree, 100 × 3", DecisionTreeRegressor(random_state=0), curved, 100),
    ("regression forest, 200 × 5", RandomForestRegressor(7, random_state=0), linear(5), 200),
]


class Trial(NamedTuple):
    truth: float
    found: PredictionError


def trial(case: int, seed: int) -> Trial:
    _, model, sample, rows = CASES[case]
    random = np.random.default_rng([case, seed])
    x, y = sample(random, rows)
    new_x, new_y = sample(random, 20_000)
    predicted = clone(model).fit(x, y).predict(new_x)
    truth = np.mean(predicted != new_y if is_classifier(model) else (predicted - new_y) ** 2)
    # As many bootstrap samples as folds, so that both methods cost the same.
    return Trial(truth, prediction_error(model, x, y, replicates=50, seed=seed, cores=1))


def scores(trials: list[Trial], method: str) -> tuple[float, float, float]:
    """Root mean squared miss and bias, relative to the truth; and how often ±1.96 se holds it."""
    truth = np.array([each.truth for each in trials])
    error, se = np.array([each.found.estimates[method] for each in trials]).T
    miss = (error - truth) / truth.mean()
    return np.sqrt(np.mean(miss**2)), miss.mean(), np.mean(np.abs(error - truth) <= 1.96 * se)


def row(name: str, trials: list[Trial]) -> list[object]:
    (_, cv_bias, cv_holds), (_, bias, holds) = scores(trials, "cv"), scores(trials, ".632+")
    return [
        name,
        f"{np.mean([each.truth for each in trials]):.2f}",
        *(f"{scores(trials, method)[0]:.0%}" for method in METHODS),
        f"{cv_bias:+.0%} / {bias:+.0%}",
        f"{cv_holds:.0%} / {holds:.0%}",
        f"{np.mean([bool(each.found.warnings) for each in trials]):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--cores", type=int, default=-1)
    given = parser.parse_args()
    results = {
        name: Parallel(given.cores)(delayed(trial)(case, seed) for seed in range(given.trials))
        for case, (name, *_) in enumerate(CASES)
    }
    misses = [[scores(trials, method)[0] for method in METHODS] for trials in results.values()]
    overall = [f"{miss:.0%}" for miss in np.exp(np.log(misses).mean(axis=0))]
    header = ["model, rows × predictors", "true error", *METHODS]
    print_table(
        [*header, "bias, cv / .632+", "held, cv / .632+", "warned"],
        [*starmap(row, results.items()), ["geometric mean", "", *overall, "", "", ""]],
    )


if __name__ == "__main__":
    main()
