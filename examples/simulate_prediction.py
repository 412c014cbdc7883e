"""Simulates data/resistance.csv: drug resistance of isolates, one to three from each patient."""

from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS = 90
EFFECTS = {"m1": 0.7, "m2": 0.5, "m3": 0.4, "m4": 0.3, "m5": -0.2, "m6": 0, "m7": 0, "m8": 0}


def simulate(seed: int = 1) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(PATIENTS), random.integers(1, 4, PATIENTS))
    shape = (len(patient), len(EFFECTS))
    mutations = (random.random((PATIENTS, len(EFFECTS))) < 0.3)[patient] | (
        random.random(shape) < 0.05
    )
    subtype = random.choice(["A", "B", "C"], PATIENTS)[patient]
    years = random.gamma(3, 1.5, PATIENTS)[patient] + random.random(len(patient))
    log_fold = mutations @ list(EFFECTS.values()) + 0.2 * (subtype == "C") + 0.02 * years
    log_fold += random.normal(0, 0.2, PATIENTS)[patient] + random.normal(0, 0.15, len(patient))
    years[random.random(len(patient)) < 0.08] = np.nan
    return pd.DataFrame(
        {
            "patient": [f"sim{number + 1:02}" for number in patient],
            "subtype": subtype,
            "years_treated": years.round(1),
            **dict(zip(EFFECTS, mutations.T.astype(int), strict=True)),
            "fold_change": (10**log_fold).round(2),
        }
    )


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).parent / "data" / "resistance.csv", index=False, na_rep="NA")
