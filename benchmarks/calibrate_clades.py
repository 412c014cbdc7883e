"""How often a clade is true at each level of each measure of support, on simulated trees.

Writes docs/figures/clade_calibration.svg. Takes about five minutes on two cores.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from timing import print_table

from bootstrand import analyse
from bootstrand.report.result import Figure
from bootstrand.report.saving import figure_files

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "examples"))
from simulate_tree import evolve, random_tree, write_fasta  # noqa: E402

TREES, TAXA, SITES = 200, 20, 300
MEASURES = ["Felsenstein", "transfer", "AU", "two-level"]
EDGES = np.array([0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.001])


def one_tree(seed: int) -> NDArray[np.float64]:
    """A row for each clade of the estimated tree: whether it is true, then each measure."""
    random = np.random.default_rng(seed)
    truth = random_tree(TAXA, 0.02, random)
    truth.length[:TAXA] *= 3
    order, first = truth.leaf_order()
    names = np.array(truth.taxa)[order]
    true = {frozenset(names[at : at + size]) for at, size in zip(first, truth.sizes(), strict=True)}
    true |= {frozenset(names) - clade for clade in true}
    with tempfile.TemporaryDirectory() as folder:
        path = write_fasta(Path(folder, "in.fasta"), truth.taxa, evolve(truth, SITES, random))
        shared = {"alignment": path, "seed": seed, "replicates": 500, "cores": 1}
        table = analyse("tree", support=["transfer", "au"], **shared).tables["support"].columns
        corrected = analyse("tree", two_level=list(map(list, table["taxa"])), **shared)
    # Where no correction can be estimated, a reader is left with the plain support.
    two_level = [
        entry["confidence"] or entry["support"] for entry in corrected.summary["two_level"]
    ]
    is_true = [frozenset(taxa) in true for taxa in table["taxa"]]
    return np.column_stack([is_true, table["support"], table["transfer"], table["au"], two_level])


def calibration_figure(is_true: NDArray[np.float64], values: NDArray[np.float64]) -> Figure:
    def draw(canvas):  # noqa: ANN001, ANN202
        axes = canvas.subplots()
        axes.plot([0.25, 1], [0.25, 1], color="0.6", linestyle=":", label="true as often as stated")
        for name, value, marker in zip(MEASURES, values, "os^D", strict=True):
            bins = [np.digitize(value, EDGES) == index for index in range(1, len(EDGES))]
            points = [(value[b].mean(), is_true[b].mean(), b.sum()) for b in bins if b.sum() >= 20]
            stated, share, count = np.array(points).T
            error = np.sqrt(share * (1 - share) / count)
            axes.errorbar(stated, share, error, marker=marker, markersize=4, label=name)
        axes.set(xlabel="Support", ylabel="Share of clades that are true (± 1 standard error)")
        axes.legend()

    return Figure("", draw)


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        clades = np.vstack(list(pool.map(one_tree, range(TREES))))
    is_true, values = clades[:, 0], clades[:, 1:].T
    print(f"{len(clades):,} clades, {is_true.mean():.1%} of them true\n")
    print_table(
        [
            "measure",
            "true at 70% to 80%",
            "true at 95% or more",
            "true clades that reach 95%",
            "Brier score",
        ],
        (
            [
                name,
                f"{is_true[(value >= 0.7) & (value < 0.8)].mean():.1%}",
                f"{is_true[value >= 0.95].mean():.1%}",
                f"{np.mean(value[is_true == 1] >= 0.95):.1%}",
                f"{np.mean((value - is_true) ** 2):.3f}",
            ]
            for name, value in zip(MEASURES, values, strict=True)
        ),
    )
    svg = figure_files(calibration_figure(is_true, values))["svg"]
    (ROOT / "docs" / "figures" / "clade_calibration.svg").write_bytes(svg)
