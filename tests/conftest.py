import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds public data/ and reference/ values."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure. {report.longrepr[2]}"
    return report
