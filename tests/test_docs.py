"""The manual's commands, configs and code run, its links lead somewhere, and its generated parts
are current."""

import os
import re
import runpy
import shutil

import pytest
from commands import BIN, ROOT, bootstrand, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("page", "language"),
    [
        (page, language)
        for page in PAGES
        for language in ("sh", "yaml", "python")
        if blocks(page, language)
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples_run(tmp_path, page, language):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if language == "yaml":
        for block in blocks(page, language):
            (tmp_path / "page.yaml").write_text(block)
            assert "Report: " in bootstrand(tmp_path, "run", "page.yaml")
    else:
        program = ["bash", "-e"] if language == "sh" else ["python"]
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        run(
            [*program, "-c", "\n".join(blocks(page, language))],
            tmp_path,
            env=os.environ | {"PATH": path},
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_generated_files_are_current():
    for name, make in runpy.run_path(ROOT / "docs" / "generate.py")["GENERATED"].items():
        assert (ROOT / name).read_text() == make(), "run `make docs`"
