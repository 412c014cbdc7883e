"""Intervals on one thread, beside scipy.stats.bootstrap and looped statsmodels."""

import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats
import statsmodels.api as sm
from calibrate_intervals import correlation
from threadpoolctl import threadpool_limits
from timing import cpu_seconds, print_table, processor

from bootstrand import bootstrap

SIZES = ((15, 9999, 15), (1000, 9999, 3), (20_000, 2000, 1))
"""Rows, replicates and repeats."""
MILLION = """
import sys, time, numpy as np, bootstrand
def run(rows):
    data = np.random.default_rng(1).normal(size=(rows, 1 + (sys.argv[1] == "correlation")))
    start = time.process_time()
    bootstrand.bootstrap(data, sys.argv[1], n_resamples=400, method="bca", rng=1)
    return time.process_time() - start
run(1000)
print(run(250_000), run(1_000_000))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def row(name: str, data: Any, ours: Any, theirs: Any, replicates: int, repeats: int) -> list[Any]:
    shared = {"n_resamples": replicates, "paired": True, "rng": 1}
    run, n = partial(bootstrap, data, ours, **shared), len(data[0])
    # Without batches, scipy's jackknife of 20,000 rows takes gigabytes and is slower.
    peer = partial(scipy.stats.bootstrap, data, theirs, batch=50 if n > 1000 else None, **shared)
    theirs_ms = 1000 * cpu_seconds(peer, repeats)
    bca, checked, default = (
        1000 * cpu_seconds(partial(run, **options), repeats + 1)
        for options in ({"method": "bca", "checks": False}, {"method": "bca"}, {})
    )
    return [name, n, replicates, theirs_ms, bca, f"{theirs_ms / bca:,.1f}×", checked, default]


def against_scipy() -> Iterator[list[Any]]:
    for n, *effort in SIZES:
        x, y = np.random.default_rng(n).gamma(4, size=(2, n))
        yield row("mean", (x,), np.mean, np.mean, *effort)
        yield row("median", (x,), np.median, np.median, *effort)
        yield row("correlation", (x, x + y), "correlation", correlation, *effort)
        if n <= 1000:
            plain, vectorised = lambda v: v.sum(), lambda v, axis: v.sum(axis)
            yield row("plain function", (x,), plain, plain, *effort)
            yield row("vectorised function", (x,), vectorised, vectorised, *effort)


def against_statsmodels() -> Iterator[list[Any]]:
    random = np.random.default_rng(1)
    for n in (150, 2000):
        table = pd.DataFrame(random.normal(size=(n, 6))).add_prefix("x")
        design, linear = sm.add_constant(table.to_numpy()), 0.3 * table.x0 - 0.2 * table.x1
        mixed = np.exp(1 + linear) * random.gamma(2, 0.5, n)
        for name, y, model in (
            ("linear", linear + random.normal(size=n), sm.OLS),
            (
                "logistic",
                linear > random.logistic(size=n),
                partial(sm.GLM, family=sm.families.Binomial()),
            ),
            ("poisson", random.poisson(mixed), partial(sm.GLM, family=sm.families.Poisson())),
            ("negative_binomial", random.poisson(mixed), sm.NegativeBinomial),
        ):
            y = np.asarray(y, float)
            drawn = random.integers(n, size=(30, n))
            theirs = cpu_seconds(partial(looped, model, y, design, drawn), 2) / len(drawn)
            options = {"formula": "y ~ .", "method": "percentile", "checks": False, "rng": 1}
            run = partial(bootstrap, table.assign(y=y), name, n_resamples=2000, **options)
            ours = cpu_seconds(run, 2) / 2000
            yield [name, n, 1e6 * theirs, 1e6 * ours, f"{theirs / ours:.0f}×"]


def looped(model: Any, y: Any, design: Any, drawn: Any) -> None:
    for rows in drawn:
        model(y[rows], design[rows]).fit(disp=0)


def large() -> Iterator[list[Any]]:
    for name in ("mean", "median", "correlation"):
        printed = subprocess.check_output([sys.executable, "-c", MILLION, name], text=True)
        quarter, million, kilobytes = map(float, printed.split())
        yield [name, quarter, million, kilobytes / 1024]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(processor(), end="\n\n")
    with threadpool_limits(1):
        header = ["BCa of", "rows", "replicates", "scipy, ms", "ours, ms", "ratio"]
        print_table([*header, "with checks, ms", "default method with checks, ms"], against_scipy())
        header = ["regression, 7 terms", "rows", "statsmodels, µs", "ours, µs", "ratio"]
        print_table(header, against_statsmodels())
    print_table(["400 replicates of", "250,000 rows, s", "1,000,000 rows, s", "peak MB"], large())
