"""A whole config: its data sets, checked before any work starts."""

import glob
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bootstrand.analyses.kinds import settings_of, validate
from bootstrand.analyses.settings import Count, Name, Settings, Source, Strict, mentions
from bootstrand.errors import InputError
from bootstrand.runner.dataset import Dataset, work_folder


class Config(Strict):
    datasets: dict[Name, Any] = Field(min_length=1, description="The data sets, by name.")
    seed: Count = Field(1, ge=0, lt=2**63, description="Seed of the data sets that set none.")
    results: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        Path("results"), description="The folder that holds a folder for each data set."
    )


def datasets_of(config: Config, place: str) -> list[Dataset]:
    """Every mistake in every data set is reported at once."""
    datasets: dict[str, Dataset] = {}
    mistakes = []
    for name, given in config.datasets.items():
        try:
            for dataset in _datasets_from(name, given, config, f"{place}: data set '{name}': "):
                # On macOS two such names are one folder.
                if datasets.setdefault(dataset.name.lower(), dataset) is not dataset:
                    raise InputError(f"{place}: two data sets are named '{dataset.name}'.")
        except InputError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise InputError("\n".join(mistakes))
    return list(datasets.values())


def _datasets_from(name: str, given: Any, config: Config, place: str) -> Iterator[Dataset]:
    if not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}", name) or name == "index.html":
        raise InputError(
            f"{place}This cannot name a folder. Use up to 100 characters, with no slash and no "
            "dot in front."
        )
    if not isinstance(given, Mapping):
        raise InputError(f"{place}Expected settings such as `kind: tree`; got {given!r}.")
    given = {**given, "kind": str(given.get("kind") or "").strip().lower()}
    model = settings_of(given["kind"], place)
    for suffix, expanded in _expand_patterns(model, {"seed": config.seed, **given}, place):
        full = name + suffix
        settings = validate(model, expanded, place)
        yield Dataset(full, settings, config.results / full, work_folder(config.results) / full)


def _expand_patterns(
    model: type[Settings], given: dict[str, Any], place: str
) -> list[tuple[str, dict[str, Any]]]:
    """A pattern gives all its files to a setting that takes several, else a data set per file."""
    each: dict[str, list[Path]] = {}
    for key, value in given.items():
        annotation = model.model_fields[key].annotation if key in model.model_fields else None
        if mentions(annotation, Source) and (files := _matches(value, f"{place}{key}: ")):
            if mentions(annotation, list):
                given[key] = files
            else:
                each[key] = files
    if not each:
        return [("", given)]
    if len(each) > 1:
        raise InputError(f"{place}Only one of {' and '.join(each)} may be a pattern.")
    [(key, files)] = each.items()
    return [
        (f"_{name}", given | {key: file}) for name, file in zip(names_of(files), files, strict=True)
    ]


def _matches(value: Any, place: str) -> list[Path]:
    if not isinstance(value, str) or not re.search(r"[*?[]", value) or Path(value).exists():
        return []
    found = glob.glob(str(Path(value).expanduser()), recursive=True)  # noqa: PTH207
    files = sorted(Path(name) for name in found if Path(name).is_file())
    if not files:
        raise InputError(f"{place}No file matches '{value}'.")
    return files


def names_of(files: list[Path]) -> list[str]:
    """The shortest kind of name that tells the files apart."""
    stems = [Path(re.sub(r"\.(gz|bgz|bz2|xz)$", "", file.name)).stem for file in files]
    with_folders = [f"{file.parent.name}_{stem}" for file, stem in zip(files, stems, strict=True)]
    whole = ["_".join(file.parts).strip("/._") for file in files]
    return next((names for names in (stems, with_folders) if len(set(names)) == len(files)), whole)
