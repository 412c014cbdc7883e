"""The page that lists every data set of a run."""

from typing import Any

from bootstrand.report.templates import render


def index_page(records: dict[str, dict[str, Any]]) -> str:
    """`records` holds the content of each data set's summary.json, by name."""
    return render("index.html", records=records)
