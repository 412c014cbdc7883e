"""Simulates data/lesions.csv: lesion counts on plants, which vary more than Poisson counts do."""

from pathlib import Path

import numpy as np
import pandas as pd

PLOTS, PLANTS = 6, 14
LOG_EFFECT = -0.6


def simulate(seed: int = 1) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    plot = np.repeat(np.arange(PLOTS), PLANTS)
    sprayed = np.arange(len(plot)) % 2
    height = random.normal(40, 6, len(plot)) + random.normal(0, 3, PLOTS)[plot]
    leaf_area = height * 2.5 * random.lognormal(0, 0.15, len(plot))
    mean = np.exp(2.5 + LOG_EFFECT * sprayed + 0.03 * (height - 40))
    return pd.DataFrame(
        {
            "plot": [f"sim{number + 1}" for number in plot],
            "treatment": np.array(["control", "sprayed"])[sprayed],
            "height": height.round(1),
            "leaf_area": leaf_area.round(1),
            "lesions": random.poisson(mean * random.gamma(2, 1 / 2, len(plot))),
        }
    )


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).parent / "data" / "lesions.csv", index=False)
