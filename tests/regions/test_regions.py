import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from bootstrand.errors import InputError
from bootstrand.inference.normal_regions import SCALES, region_confidence
from bootstrand.inference.regions import multiscale_fit, two_level_confidence


def square(points):
    return (np.abs(points) <= 2).all(axis=-1)


def square_share(centre, scale=1.0):
    """The exact chance that N(centre, I / scale) falls in the square."""
    normal = stats.norm(centre, 1 / np.sqrt(scale))
    return np.prod(normal.cdf(2) - normal.cdf(-2))


def test_multiscale_fit_equals_pvclust_msfit(shared):
    known = json.loads((shared / "reference/intervals.json").read_text())["multiscale_sphere"]
    fit = multiscale_fit(np.array(known["bp"]) * 10_000, 10_000, known["r"])
    assert [fit.v[0], fit.c[0], fit.au[0]] == pytest.approx([known[k] for k in ("v", "c", "au")])


def test_multiscale_error_is_the_spread_of_repeated_fits():
    shares = stats.norm.sf(-0.8 * np.sqrt(SCALES) + 0.3 / np.sqrt(SCALES))
    fit = multiscale_fit(np.random.default_rng(1).binomial(1000, shares, (4000, 10)), 1000, SCALES)
    assert fit.au.mean() == pytest.approx(stats.norm.cdf(1.1), abs=0.002)
    assert fit.se.mean() == pytest.approx(fit.au.std(), rel=0.05)


def test_a_scale_with_no_miss_is_fitted_as_by_a_probit_regression():
    hits = np.array([97, 99, 100, 99, 100, 100, 99, 100, 100, 100])
    design = np.c_[np.sqrt(SCALES), 1 / np.sqrt(SCALES)]
    probit = sm.families.Binomial(sm.families.links.Probit())
    expected = sm.GLM(np.c_[100 - hits, hits], design, probit).fit().params
    fit = multiscale_fit(hits, 100, SCALES)
    assert [fit.v[0], fit.c[0]] == pytest.approx(expected, abs=1e-5)


def test_regions_that_cannot_be_fitted_keep_their_share_and_spoil_no_other():
    hits = [[100, 100, 100], [0, 0, 0], [99, 100, 100], [50, 50, 50]]
    fit = multiscale_fit(hits, 100, [0.5, 1, 1.5])
    assert fit.estimated.tolist() == [False, False, False, True]
    assert fit.au == pytest.approx([1, 0, 299 / 300, 0.5])
    assert not multiscale_fit([[40, 50, 60]], 100, [1, 1, 1]).estimated[0]


def test_two_level_formula_and_its_edges():
    assert two_level_confidence(0.9, 0.5).confidence == pytest.approx(0.9)
    # By hand: z = 2, z0 = 0.5 and a = 0.1 give Φ(1.5 / 1.15 − 0.5).
    corrected = two_level_confidence(*stats.norm.cdf([2, 0.5]), a=0.1)
    assert corrected == pytest.approx((stats.norm.cdf(1.5 / 1.15 - 0.5), 0.5))
    assert two_level_confidence(1.0, 0.4, a=0.1).confidence == 1
    assert two_level_confidence(0.999, 0.5, a=-0.5).confidence == 1
    assert np.isnan(two_level_confidence(0.9, 0.0).confidence)


@pytest.mark.parametrize(
    ("point", "nearest"), [((0, 0), (2, 0)), ((1, 0), (2, 0)), ((1.5, 0.5), (2, 0.5))]
)
def test_checkerboard_matches_products_of_normal_probabilities(point, nearest):
    found = region_confidence(point, square, vectorized=True, replicates=50_000)
    z, z0 = stats.norm.ppf([square_share(point), square_share(nearest)])
    au = multiscale_fit([square_share(point, r) for r in SCALES], 1, SCALES).au[0]
    assert np.sort(np.abs(found.boundary))[::-1] == pytest.approx(nearest, abs=0.02)
    assert found.plain == pytest.approx(square_share(point), abs=4 * found.plain_se)
    assert found.two_level == pytest.approx(stats.norm.cdf(z - 2 * z0), abs=4 * found.two_level_se)
    assert found.multiscale == pytest.approx(au, abs=4 * found.multiscale_se)


def test_two_level_error_is_the_spread_over_seeds():
    runs = [
        region_confidence([1.0], lambda x: x < 2, vectorized=True, replicates=1000, seed=seed)
        for seed in range(40)
    ]
    spread = np.std([run.two_level for run in runs])
    assert np.mean([run.two_level_se for run in runs]) == pytest.approx(spread, rel=0.35)


def test_both_corrections_approach_the_exact_level_outside_a_sphere():
    found = region_confidence(
        [np.sqrt(26.8), 0, 0, 0],
        lambda x: (x**2).sum(axis=1) <= 10,
        vectorized=True,
        replicates=100_000,
    )
    z, z0 = stats.norm.ppf(stats.ncx2.cdf(10, 4, [26.8, 10]))
    assert found.two_level == pytest.approx(stats.norm.cdf(z - 2 * z0), abs=4 * found.two_level_se)
    assert found.multiscale == pytest.approx(stats.ncx2.sf(26.8, 4, 10), abs=0.012)
    assert found.plain < 0.01


def test_a_flat_boundary_needs_no_correction_whatever_the_covariance():
    factor = np.random.default_rng(2).normal(size=(12, 12))
    covariance = factor @ factor.T
    estimate = np.full(12, np.sqrt(covariance.sum()) / 12)
    found = region_confidence(estimate, lambda x: x.sum() > 0, covariance=covariance)
    projection = estimate - covariance.sum(axis=1) * estimate.sum() / covariance.sum()
    assert found.boundary == pytest.approx(projection, abs=0.1)
    for value in (found.plain, found.two_level, found.multiscale):
        assert value == pytest.approx(stats.norm.cdf(1), abs=0.025)
    assert found.warnings == []


def test_a_corner_and_a_distant_boundary_are_named():
    assert "corner" in region_confidence([1.9, 1.9], square, vectorized=True).warnings[0]
    far = region_confidence([0, 0], square, covariance=0.01, vectorized=True)
    assert (far.plain, far.two_level, far.multiscale, far.boundary) == (1, 1, 1, None)
    assert "Every replicate fell inside" in far.warnings[0]


def test_an_estimate_on_the_boundary_gets_one_half():
    found = region_confidence([0, 0], lambda x: x[:, 0] >= 0, vectorized=True)
    assert found.two_level == pytest.approx(0.5, abs=4 * found.two_level_se)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimate": [0, np.nan]}, "finite"),
        ({"covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"covariance": [1, 1, 1]}, "2 × 2"),
        ({"region": lambda x: x > 0}, "one True or False"),
        ({"region": np.sum}, "one True or False"),
        ({"replicates": 0}, "at least 1"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(InputError, match=message):
        region_confidence(**{"estimate": [0, 0], "region": square, "replicates": 50} | change)
