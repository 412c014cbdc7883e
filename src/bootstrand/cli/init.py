"""`bootstrand init`: a config for the files given, with every other setting as a comment."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bootstrand.analyses.kinds import settings_of, validate
from bootstrand.analyses.settings import Source
from bootstrand.analyses.tree.settings import holds_trees
from bootstrand.cli.flags import default_of, explanation
from bootstrand.errors import InputError
from bootstrand.io import genotypes, genotypes_hivdb, genotypes_tables
from bootstrand.io.tables import Table, read_table
from bootstrand.runner.config import names_of


def write_config(files: list[Path], kind: str | None, out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists. Choose another name with -o.")
    for file in files:
        validate(Source, {"path": file})
    drafts = {name: _draft(file, kind) for name, file in zip(names_of(files), files, strict=True)}
    lines = [
        f"# Run with: bootstrand run {out}",
        "# Paths are relative to the working directory. Each data set writes results/NAME/.",
        "seed: 1",
        "datasets:",
    ]
    explained = set()
    for name, given in _with_traits_attached(drafts).items():
        lines.append(f"  {_yaml(name)}:")
        lines += _settings_lines(given, explain=given["kind"] not in explained)
        explained.add(given["kind"])
    with out.open("x", encoding="utf-8") as file_out:
        file_out.write("\n".join(lines) + "\n")
    print(f"Wrote {out}. Check its settings, then: bootstrand run {out}")


def _draft(file: Path, kind: str | None) -> dict[str, Any]:
    """A first guess that runs as it is, where one can be made."""
    if holds_trees(file) or genotypes.sequence_format(file):
        kind = kind or "tree"
        return {"kind": kind} | settings_of(kind).for_file(file)
    table = read_table(file)
    kind = kind or ("association" if _holds_genotypes(table) else "statistic")
    given = {"kind": kind} | settings_of(kind).for_file(file)
    if kind == "statistic":
        given |= {"statistic": "mean", "columns": _numeric_columns(table)[-1:]}
        if not given["columns"]:
            raise InputError(
                f"{file} holds no sequences, genotypes or column of numbers. If it gives the "
                "genes of an alignment, add it to that data set by hand, as `partitions`."
            )
    if kind == "prediction":
        given["target"] = (_numeric_columns(table) or table.columns)[-1]
    return given


def _holds_genotypes(table: Table) -> bool:
    is_wide = len(genotypes_tables.named_like_mutations(table.columns)) > len(table.columns) / 2
    return is_wide or genotypes_hivdb.is_hivdb(table) or genotypes_tables.is_gene_presence(table)


def _numeric_columns(table: Table) -> list[str]:
    return [column for column in table.columns if column and _is_numeric(table, column)]


def _is_numeric(table: Table, column: str) -> bool:
    try:
        table.numbers(column)
    except InputError:
        return False
    return True


def _with_traits_attached(drafts: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Two files of which one is genotypes alone are one data set: the other holds the traits."""
    needy = [name for name, given in drafts.items() if "genotypes" in given]
    tables = [given for given in drafts.values() if "table" in given]
    if len(drafts) != 2 or len(needy) != 1 or not tables:
        return drafts
    [name], [traits] = needy, tables
    target = {"target": traits["target"]} if "target" in traits else {}
    return {name: drafts[name] | {"metadata": traits["table"]} | target}


def _settings_lines(given: dict[str, Any], explain: bool) -> Iterator[str]:
    yield from (f"    {name}: {_yaml(value)}" for name, value in given.items())
    for name, field in settings_of(given["kind"]).model_fields.items() if explain else ():
        if name not in given and name != "seed":
            yield ""
            yield textwrap.fill(
                explanation(field), 100, initial_indent="    ## ", subsequent_indent="    ## "
            )
            yield f"    # {name}: {_yaml(default_of(field))}"


def _yaml(value: Any) -> str:
    """JSON is YAML, and quotes every name."""
    return json.dumps(value, ensure_ascii=False, default=str)
