"""Against reference/intervals.json, whose entries name the R and scipy calls that made them."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bootstrand
from bootstrand import bootstrap

pytestmark = pytest.mark.filterwarnings("ignore::bootstrand.BootstrapWarning")
CASES = {
    "law_corr": ("correlation", ()),
    "cd4_corr": ("correlation", ()),
    "scores22_eigenratio": ("eigenratio", ()),
    "scores88_eigenratio": ("eigenratio", ()),
    "spatial_varA": ("variance", "A"),
}
QUINE = "Days ~ Eth + Sex + Age + Lrn"


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference" / "intervals.json").read_text())


@pytest.fixture(scope="module", params=CASES)
def case(request, shared, reference):
    expected, (statistic, columns) = reference["nonparametric"][request.param], CASES[request.param]
    table = pd.read_csv(shared / "data" / expected["data"])
    return bootstrap(table, statistic, columns=columns, n_resamples=20_000, rng=1), expected


def limits(result, method):
    """At the reference's eight levels, with their Monte Carlo errors."""
    found = [result.interval(method, level) for level in (0.95, 0.9, 0.8, 0.68)]
    lows = [(each.low, each.low_error) for each in found]
    return np.array(lows + [(each.high, each.high_error) for each in found[::-1]]).T


def constants(abc):
    return [abc.estimate, abc.standard_error, abc.bias, abc.acceleration, abc.z0, abc.curvature]


def expected_constants(entry):
    return [entry[name] for name in ("theta", "sigma", "bias", "a", "z0", "cq")]


def pairs_with_correlation(r, n):
    noise = np.random.default_rng(0).normal(size=(n, 2))
    x, y = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    return x, r * x + np.sqrt(1 - r * r) * y


def test_nonparametric_abc(case):
    result, expected = case
    abcnon = expected["abcnon"]
    # R's own constants move by this much with its step size.
    slack = 1e-5 + abcnon["max_change_with_epsilon_0.01"]["z0"]
    assert constants(result.abc()) == approx(expected_constants(abcnon), rel=3e-4, abs=slack)
    assert limits(result, "abc")[0] == approx(abcnon["abc"], abs=1e-4 * abcnon["sigma"])
    assert limits(result, "abc")[0] == approx(expected["abc_ci"]["abc"], abs=0.01 * abcnon["sigma"])


def test_jackknives(case):
    result, expected = case
    jackknife = expected["jackknife"]
    assert result.jackknife == approx((jackknife["bias"], jackknife["se"]))
    assert result.parts[0].acceleration == approx(jackknife["a"])
    se = expected["infinitesimal_jackknife"]["se"]
    assert result.infinitesimal_jackknife.standard_error == approx(se, rel=1e-4)


def test_simulated_limits(case):
    result, expected = case
    scipy, bcajack = expected["monte_carlo"], expected["bcajack"]
    assert result.standard_error == approx(scipy["se"], rel=0.03)
    assert result.bias == approx(scipy["bias"], abs=4 * scipy["se"] / np.sqrt(20_000))
    for method, theirs, their_errors in [
        ("bca", scipy["bca"], scipy["bca_mc_se"]),
        ("percentile", scipy["percentile"], scipy["percentile_mc_se"]),
        ("bca", bcajack["bca"], bcajack["mc_se"]),
    ]:
        ours, errors = limits(result, method)
        assert (abs(ours - theirs) < 4 * np.hypot(errors, their_errors)).all()


def test_bootstrap_t(shared, reference):
    expected = reference["bootstrap_t_spatial_varA"]
    values = pd.read_csv(shared / "data" / "spatial.csv")["A"]
    found = bootstrap(values, np.var, n_resamples=50_000, rng=1).interval("t", 0.9)
    errors = np.hypot([found.low_error, found.high_error], expected["mc_se"])
    assert (abs(np.array([found.low, found.high]) - expected["limits"]) < 4 * errors).all()


def test_table_1_of_efron_2003():
    pairs = pairs_with_correlation(0.562, 15)
    result = bootstrap(pairs, "correlation", confidence_level=0.9, method="exact", rng=1)
    abc = result.interval("parametric_abc")
    assert result.confidence_interval == approx((0.155, 0.790), abs=5e-4)
    assert (abc.low, abc.high) == approx((0.158, 0.788), abs=5e-4)


def test_exact_correlation(reference):
    expected = reference["exact_corr_n15_r0.562"]["limits"]
    for k, level in enumerate((0.95, 0.9, 0.8, 0.68)):
        found = bootstrand.correlation_interval(0.562, 15, level)
        assert found == approx((expected[k], expected[-1 - k]), abs=1e-7)


@pytest.mark.parametrize("name", ["poisson_7", "bvn_corr_n15_r0.562", "bvn_corr_cd4"])
def test_parametric_abc(shared, reference, name):
    data, statistic, model = {
        "poisson_7": ([7], "mean", "poisson"),
        "bvn_corr_n15_r0.562": (pairs_with_correlation(0.562, 15), "correlation", "normal"),
        "bvn_corr_cd4": (pd.read_csv(shared / "data" / "cd4.csv"), "correlation", "normal"),
    }[name]
    result = bootstrap(data, statistic, parametric=model, n_resamples=500, rng=1)
    expected = reference["parametric"][name]
    assert constants(result.abc()) == approx(expected_constants(expected), abs=2e-5)
    assert limits(result, "parametric_abc")[0] == approx(expected["abc"], abs=2e-5)
    assert result.likelihood().confidence(expected["abcq"]) == approx(expected["alpha"], abs=1e-4)


def test_any_exponential_family_gives_the_papers_poisson_interval():
    abc = bootstrand.parametric_abc(lambda mean: mean, 7, 7, np.log(7), np.exp)
    assert abc.interval(0.9) == approx((3.54, 12.67), abs=5e-3)


def test_likelihood_of_the_eigenratio(shared, reference):
    expected = reference["own_derivations"]["scores22_likelihood"]
    table = pd.read_csv(shared / "data" / "scores22_casi.csv")
    likelihood = bootstrap(table, "eigenratio", n_resamples=500, rng=1).likelihood()
    assert likelihood.implied(expected["theta"]) == approx(expected["implied"], abs=1e-4)
    assert likelihood.adjusted(expected["theta"]) == approx(expected["adjusted"], abs=1e-4)
    assert likelihood.domain[0] == approx(expected["lower_edge"], abs=1e-3)
    with pytest.warns(UserWarning, match="exists only from 2.678"):
        assert np.isnan(likelihood.adjusted(2.0))


def test_overdispersed_counts(shared, reference):
    expected, table = reference["overdispersion_quine"], pd.read_csv(shared / "data" / "quine.csv")
    poisson = bootstrap(table, "poisson", formula=QUINE, n_resamples=4000, rng=1)
    assert poisson.terms == expected["terms"]
    assert poisson.estimate == approx(expected["coef"], rel=1e-6)
    assert poisson.wald_standard_error == approx(expected["se_wald"], rel=1e-4)
    assert poisson.dispersion == approx(expected["pearson_dispersion"], rel=1e-4)
    assert poisson.infinitesimal_jackknife.standard_error == approx(expected["se_hc0"], rel=1e-4)
    assert poisson.standard_error == approx(expected["se_pairs_boot_stochastic"], rel=0.07)
    mixed = bootstrap(table, "negative_binomial", formula=QUINE, n_resamples=50, rng=1)
    assert mixed.estimate == approx(expected["nb_coef"], rel=1e-5)
    assert mixed.wald_standard_error == approx(expected["se_nb"], rel=1e-4)
