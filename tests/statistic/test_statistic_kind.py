"""`kind: statistic`, from a file to its tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bootstrand import InputError, analyse, bootstrap
from bootstrand.analyses.statistic.settings import StatisticSettings

LESIONS = Path(__file__).parents[2] / "examples" / "data" / "lesions.csv"
CODE = """
import numpy as np
def spread(rows): return rows[["height", "lesions"]].std()
def slope(x, y): return np.polyfit(x, y, 1)[0]
def mean(x, weights): return weights @ x
def gap(a, b): return abs(a - b)
def redraw(data, rng): return rng.normal(data.mean(), data.std(), len(data))
def prior(theta): return theta > 40
"""


def run(**settings):
    return analyse("statistic", **{"table": LESIONS, "replicates": 500, "cores": 1} | settings)


@pytest.fixture
def code(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    return tmp_path / "mine.py"


@pytest.mark.filterwarnings("ignore::bootstrand.BootstrapWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"statistic": "correlation", "columns": ["height", "leaf_area"], "groups": "plot"},
        {"statistic": "difference", "columns": "lesions", "by": "treatment"},
        {"statistic": "median", "columns": "lesions", "by": "treatment", "strata": "plot"},
        {"statistic": "poisson", "formula": "lesions ~ treatment", "parametric": "model"},
    ],
)
def test_the_kind_agrees_with_the_api_whatever_the_chunks(options):
    table = run(**options).tables["intervals"].to_pandas()
    assert table.equals(run(cores=2, chunk_size=7, **options).tables["intervals"].to_pandas())
    expected = bootstrap(pd.read_csv(LESIONS), n_resamples=500, rng=1, **options)
    answers = table[table.answer][["lower", "upper"]].to_numpy().T.squeeze()
    assert answers == pytest.approx(np.array(expected.confidence_interval))


def test_the_files_of_a_regression(tmp_path):
    run(out=tmp_path / "out", statistic="poisson", formula="lesions ~ treatment + height")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    sprayed = summary["terms"][1]
    assert sprayed["lower"] < -0.6 < sprayed["upper"]  # The simulation's true effect.
    assert summary["dispersion"] > 3 and "too narrow" in summary["headline"][-1]
    figures = {path.stem for path in (tmp_path / "out" / "figures").iterdir()}
    assert figures == {"replicates", "likelihood", "ellipses"}


def test_a_failed_bootstrap_leaves_no_ordinary_interval(tmp_path):
    pd.DataFrame({"x": np.linspace(0, 1, 100)}).to_csv(tmp_path / "x.csv", index=False)
    result = run(table=tmp_path / "x.csv", statistic="max", intervals=["bca", "percentile"])
    table = result.tables["intervals"].to_pandas()
    assert table.dropna().method.tolist() == ["m_out_of_n"]
    assert len(result.warnings) == 1


def test_users_functions(code):
    def estimates(**settings):
        return [term["estimate"] for term in run(**settings).summary["terms"]]

    table = pd.read_csv(LESIONS)
    x, y = table.height.to_numpy(), table.lesions.to_numpy()
    assert estimates(statistic=f"{code}:spread") == pytest.approx([x.std(ddof=1), y.std(ddof=1)])
    slope = estimates(statistic=f"{code}:slope", columns=["height", "lesions"])
    assert slope == pytest.approx([np.cov(x, y)[0, 1] / x.var(ddof=1)])
    gap = estimates(statistic="u_statistic", kernel=f"{code}:gap", columns="height")
    assert gap == pytest.approx([abs(x - x[:, None]).sum() / (84 * 83)])
    drawn = run(statistic=f"{code}:mean", columns="height", parametric=f"{code}:redraw")
    assert drawn.summary["terms"][0]["se"] == pytest.approx(x.std() / np.sqrt(84), rel=0.15)
    settings = StatisticSettings(table=LESIONS, statistic=f"{code}:mean")
    assert code in [source.path for source in settings.sources()]


def test_a_prior_and_empirical_bayes(code):
    result = run(columns="height", prior=f"{code}:prior", combine="plot")
    assert result.summary["posterior"]["lower"] >= 40
    combined = result.tables["combined"].to_pandas()
    assert len(combined) == 6 and combined.posterior_mean.std() < combined.estimate.std()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"statistic": "poisson"}, "needs `formula`"),
        ({"statistic": "linear", "formula": "lesions ~ hieght"}, "Did you mean 'height'"),
        ({"statistic": "logistic", "formula": "lesions ~ height"}, "needs 0 and 1"),
        ({"columns": "treatment"}, "row 2.*is not a number"),
        ({"intervals": ["bcaa"]}, "Did you mean 'bca'"),
        ({"statistic": "correlation"}, "lesions.csv.*needs two columns"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        run(**settings)


def estimates(result):
    return {term["term"]: term["estimate"] for term in result.summary["terms"]}


@pytest.mark.parametrize("columns", [[], ["height", "leaf_area"], ["leaf_area", "height"]])
def test_arguments_named_after_columns_get_those_columns(code, columns):
    code.write_text("def gain(leaf_area, height): return leaf_area.mean() - height.mean()")
    plants = pd.read_csv(LESIONS)[["leaf_area", "height"]].dropna()
    found = estimates(run(statistic=f"{code}:gain", columns=columns, replicates=20))
    assert found["gain"] == pytest.approx(plants.leaf_area.mean() - plants.height.mean())


def test_a_formula_may_name_the_strata_but_its_dot_leaves_them_out():
    options = {"statistic": "linear", "strata": "treatment", "replicates": 20}
    assert len(estimates(run(formula="height ~ treatment", **options))) == 2
    terms = list(estimates(run(formula="height ~ .", **options)))
    assert not any("treatment" in term for term in terms)
    with pytest.warns(UserWarning):
        fit = bootstrap(
            pd.read_csv(LESIONS), "linear", formula="height ~ .", strata="treatment", n_resamples=20
        )
    assert not any("treatment" in term for term in fit.terms)


def test_a_formula_reads_as_in_r_and_in_any_letter_case(tmp_path):
    x = np.arange(30) % 3
    y = 2 * x**2 + np.arange(30) // 3
    pd.DataFrame({"Dry Weight": y, "Dose": x}).to_csv(tmp_path / "t.csv", index=False)
    options = {"table": tmp_path / "t.csv", "statistic": "linear", "replicates": 20}
    squared = estimates(run(formula="dry_weight ~ I(dose^2)", **options))
    assert list(squared.values()) == pytest.approx([4.5, 2])
    levels = estimates(run(formula="Dry Weight ~ factor(Dose)", **options))
    assert levels == pytest.approx({"(Intercept)": 4.5, "factor(Dose)1": 2, "factor(Dose)2": 8})


def test_the_answer_says_which_word_of_a_response_is_one(tmp_path):
    (tmp_path / "t.csv").write_text("status\n" + "case\ncontrol\ncontrol\n" * 10)
    result = run(table=tmp_path / "t.csv", statistic="logistic", formula="status ~ 1")
    assert estimates(result)["(Intercept)"] == pytest.approx(np.log(2))
    assert "The response is 1 for status = control" in result.headline[1]


def test_an_empty_column_is_not_chosen_by_default(tmp_path):
    (tmp_path / "t.csv").write_text("x,remarks\n" + "".join(f"{x},\n" for x in range(21)))
    assert estimates(run(table=tmp_path / "t.csv")) == {"mean": 10}
