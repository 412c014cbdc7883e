"""A data set with its folders: what its results depend on, and whether they are current."""

import contextlib
import fcntl
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bootstrand.analyses.kinds import settings_of, validate
from bootstrand.analyses.settings import Settings
from bootstrand.errors import InputError
from bootstrand.io.download import download
from bootstrand.runner.files import locked, sha256
from bootstrand.runner.provenance import code_digest, digest, versions
from bootstrand.runner.publish import is_intact, is_movable, read_record


def work_folder(results: Path) -> Path:
    """Beside the results, so that those can be replaced in one move."""
    if results.name not in ("", "..") and is_movable(results.resolve()):
        return results.parent / ".bootstrand" / results.name
    return results / ".bootstrand" / "here"


def fetch_inputs(settings: Settings) -> list[dict[str, str]]:
    """Downloads what is missing, and returns each input's path and checksum."""
    inputs = []
    for source in settings.sources():
        if source.url and source.sha256 and not source.path.exists():
            download(source.url, source.sha256, source.path)
        checksum = sha256(source.path)
        if source.sha256 and checksum != source.sha256.lower():
            raise InputError(
                f"{source.path} has sha256 {checksum}, but the config expects {source.sha256}. "
                "Move the file away to download it again, or correct the checksum."
            )
        inputs.append({"path": str(source.path), "sha256": checksum})
    return inputs


@dataclass
class Dataset:
    name: str
    settings: Settings
    results: Path
    work: Path

    def as_job(self) -> dict[str, Any]:
        """Plain data, which Snakemake can hand to a script and compare between runs."""
        settings = self.settings.model_dump(mode="json", exclude_unset=True)
        folders = {"results": str(self.results), "work": str(self.work)}
        return {"name": self.name, "settings": settings, **folders}

    @classmethod
    def from_job(cls, job: dict[str, Any]) -> "Dataset":
        settings = validate(settings_of(job["settings"]["kind"]), job["settings"])
        return cls(job["name"], settings, Path(job["results"]), Path(job["work"]))

    @cached_property
    def inputs(self) -> list[dict[str, str]]:
        return fetch_inputs(self.settings)

    @property
    def key(self) -> str:
        """Names everything that a replicate depends on."""
        return self._digest({"replicates", "chunk_size", "note", *self.settings.reporting_only})

    @property
    def fingerprint(self) -> str:
        """Names everything that the results depend on."""
        return self._digest(set())

    def current_record(self) -> dict[str, Any] | None:
        """The published summary.json, if the results are whole and nothing has changed."""
        record = read_record(self.results)
        if record is None or not all(source.path.exists() for source in self.settings.sources()):
            return None
        current = record["fingerprint"] == self.fingerprint and is_intact(self.results, record)
        return record if current else None

    def lock(self, shared: bool = False) -> contextlib.AbstractContextManager[None]:
        operation = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        return locked(self.work, operation | fcntl.LOCK_NB, self.results)

    def _digest(self, ignored: set[str]) -> str:
        settings = self.settings.model_dump(mode="json", exclude=ignored)
        return digest(settings, self.inputs, code_digest(), versions(self.settings.libraries))
