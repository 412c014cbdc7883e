import numpy as np
import pandas as pd
import pytest

from bootstrand.runner.local import analyse


@pytest.fixture
def write(tmp_path):
    """Writes text or a data frame, and returns the path."""

    def written(name, content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.fixture
def run():
    return lambda **settings: analyse("association", **{"replicates": 20, "cores": 1} | settings)


@pytest.fixture
def study():
    """Simulated: drug A selects P1, and nothing else has an effect."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(1 * (rng.random((300, 2)) < 0.4), columns=["A", "B"])
    for position in range(1, 31):
        table[f"P{position}"] = 1 * (rng.random(300) < 0.25 + 0.5 * table.A * (position == 1))
    return table
