"""Simulates a protease study of the size in Efron (2003): 1,391 genomes, 74 positions, 6 drugs.

Nothing here is real. The true log odds ratios are written beside the data.
"""

from pathlib import Path

import numpy as np
import pandas as pd

DRUGS = {"APV": 0.10, "IDV": 0.52, "LPV": 0.12, "NFV": 0.48, "RTV": 0.35, "SQV": 0.42}
EFFECTS = {
    (10, "IDV"): 1.0,
    (30, "NFV"): 2.5,
    (46, "IDV"): 1.3,
    (48, "SQV"): 2.0,
    (50, "APV"): 2.0,
    (54, "LPV"): 1.3,
    (54, "RTV"): 1.0,
    (82, "IDV"): 1.3,
    (82, "RTV"): 1.3,
    (84, "APV"): 1.3,
    (88, "NFV"): 1.6,
    (90, "SQV"): 1.6,
}
GENOMES, POSITIONS = 1391, 74


def main() -> None:
    rng = np.random.default_rng(1)
    taken = rng.random((GENOMES, len(DRUGS))) < list(DRUGS.values())
    selected = sorted({position for position, _ in EFFECTS})
    others = rng.choice(np.setdiff1d(range(1, 100), selected), POSITIONS - len(selected), False)
    truth = pd.DataFrame(0.0, index=list(DRUGS), columns=sorted([*selected, *others]))
    for (position, drug), effect in EFFECTS.items():
        truth.loc[drug, position] = effect
    # A genome's own divergence raises all its odds, which correlates the z values.
    log_odds = rng.uniform(-3.5, -1, POSITIONS) + rng.normal(0, 0.4, (GENOMES, 1))
    mutated = rng.logistic(size=log_odds.shape) < log_odds + taken @ truth.to_numpy()

    folder = Path(__file__).parent / "data"
    columns = [*DRUGS, *(f"P{position}" for position in truth.columns)]
    table = pd.DataFrame(np.hstack([taken, mutated]).astype(int), columns=columns)
    table.to_csv(folder / "simulated_protease.tsv", sep="\t", index=False)
    rows = [(f"P{position}", drug, effect) for (position, drug), effect in EFFECTS.items()]
    known = pd.DataFrame(rows, columns=["response", "predictor", "effect"])
    known.to_csv(folder / "simulated_protease.true.tsv", sep="\t", index=False)


if __name__ == "__main__":
    main()
