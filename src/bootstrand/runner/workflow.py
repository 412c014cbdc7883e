"""What the Snakefile needs to know: the jobs of a config, their inputs and their resources."""

import contextlib
import fcntl
import json
import math
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bootstrand.analyses.kinds import validate
from bootstrand.io.config import read_config
from bootstrand.runner.config import Config, datasets_of
from bootstrand.runner.console import mistakes_end_the_run, outcome, print_any_name
from bootstrand.runner.dataset import Dataset, work_folder
from bootstrand.runner.files import locked
from bootstrand.runner.jobs import SMALL_BYTES, SMALL_SECONDS, Job
from bootstrand.runner.provenance import digest
from bootstrand.runner.publish import read_record

_MB = 2**20
_BASE_MB = 1000
"""Python, its libraries and the compiler."""
_MOST_BATCHES, _LARGEST_BATCH = 8, 64
_CONFIG_FILE = "bootstrand_config"
_held_until_exit = contextlib.ExitStack()


def snakemake_command(config: Path, flags: list[str]) -> list[str]:
    package = Path(__file__).parents[1]
    installed = package / "pipeline"
    root = installed if installed.is_dir() else package.parents[1]
    if "--slurm" in flags:
        flags = [flag for flag in flags if flag != "--slurm"]
        flags += ["--profile", str(root / "workflow" / "profiles" / "slurm")]
    elif not any(re.match(r"--cores|-c|--jobs|-j|--profile", flag) for flag in flags):
        flags = [*flags, "--cores", "all"]
    # `plan_run` holds a lock that cannot go stale, and an incomplete job is always safe to repeat.
    recovery = ["--nolock", "--rerun-incomplete"]
    # Not by --configfile, which reads fewer encodings and meets a mistake with a traceback.
    at = next((at for at, flag in enumerate(flags) if flag in ("--config", "-C")), len(flags))
    flags = [
        *flags[:at],
        "--config",
        f"{_CONFIG_FILE}={config.absolute().as_uri()}",
        *flags[at + 1 :],
    ]
    return [sys.executable, "-m", "snakemake", "-s", str(root / "Snakefile"), *recovery, *flags]


def plan_run(workflow: Any, config: dict[str, Any], basedir: Any) -> "Plan":
    print_any_name()
    with mistakes_end_the_run():
        given, place = _config_as_written(workflow, config, Path(str(basedir)))
        checked = validate(Config, given, f"{place}: ")
        # On a cluster, parallelism comes from many jobs, and one of one thread starts soonest.
        resources = workflow.resource_settings
        is_local = workflow.is_main_process and resources.nodes is None
        cores = resources.cores if is_local and resources.cores else 1
        plan = Plan(checked.results, datasets_of(checked, place), cores)
        if workflow.is_main_process:
            plan.withdraw_stale_receipts()
        return plan


def _config_as_written(workflow: Any, config: dict[str, Any], root: Path) -> tuple[Any, str]:
    """Snakemake's own reading drops repeated keys and respells names, so files are read again."""
    from snakemake.utils import update_config

    files = [Path(name) for name in workflow.overwrite_configfiles or ()]
    if config != workflow.config_settings.overwrite_config:
        return config, "config"  # Handed over by `module`.
    overrides = dict(workflow.config_settings.config)
    if address := overrides.pop(_CONFIG_FILE, None):
        files.insert(0, Path(unquote(address.removeprefix("file://"))))
    if not files and "datasets" in overrides:
        return overrides, "--config"
    if not files and Path("config.yaml").exists():
        files = [Path("config.yaml")]
    written = {} if files else _anchored(read_config(root / "config.yaml"), root)
    for file in files:
        update_config(written, read_config(file))
    update_config(written, overrides)
    return written, ", ".join(file.name for file in files) or "config.yaml"


def _anchored(value: Any, root: Path) -> Any:
    """Lets the bundled example run from any working directory."""
    if isinstance(value, Mapping):
        return {key: _anchored(item, root) for key, item in value.items()}
    return str(root / value) if isinstance(value, str) and value.startswith("examples/") else value


def _wildcard(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name else f"{plain}.{digest(name)[:8]}"


class Plan:
    """Snakemake calls the methods that take `wildcards` once it knows a job's."""

    checkpoint: Any
    """The `prepare` checkpoint, set where it is declared."""

    def __init__(self, results: Path, datasets: list[Dataset], cores: int) -> None:
        self.results = results
        self.names = [dataset.name for dataset in datasets]
        self._home = work_folder(results) / ".workflow"
        outputs = self._home
        if re.search("[{}]", str(outputs)):  # Snakemake would take them for wildcards.
            outputs = Path(".bootstrand", f".workflow-{digest(str(outputs))}")
        self.receipts, self.logs, self.pages = (
            outputs / name for name in ("receipts", "logs", "pages")
        )
        self._datasets = {_wildcard(dataset.name): dataset for dataset in datasets}
        size = min(math.ceil(len(datasets) / _MOST_BATCHES), _LARGEST_BATCH)
        self._batches = {
            _wildcard(datasets[at].name): datasets[at : at + size]
            for at in range(0, len(datasets), size)
        }
        self._batch_of = {d.name: batch for batch, group in self._batches.items() for d in group}
        self.prepare_threads = max(cores // len(self._batches), 1)

    def withdraw_stale_receipts(self) -> None:
        _held_until_exit.enter_context(
            locked(self._home, fcntl.LOCK_EX | fcntl.LOCK_NB, self.results)
        )
        stale = {self._batch_of[d.name] for d in self._datasets.values() if not d.current_record()}
        for log in self.logs.glob("*.log") if stale else ():
            log.unlink()
        for batch in stale:
            self._chunk_list(batch).unlink(missing_ok=True)
            (self.receipts / f"{batch}.downloaded").unlink(missing_ok=True)
            for dataset in self._batches[batch]:
                shutil.rmtree(self.receipts / _wildcard(dataset.name), ignore_errors=True)
        if stale or not (self.results / "index.html").exists():
            shutil.rmtree(self.pages, ignore_errors=True)

    def outcomes(self) -> str:
        records = {name: read_record(self.results / name) or {} for name in self.names}
        if len(records) > _MOST_BATCHES:
            warned = sum(bool(record["warnings"]) for record in records.values())
            parts = [f"{len(records):,} data sets, {warned:,} with warnings."]
        else:
            parts = [f"{n}\n{outcome(record, self.results / n)}" for n, record in records.items()]
        return "\n\n".join(["", *parts, f"All reports: {self.results / 'index.html'}"])

    def failures(self) -> str:
        """The jobs' messages once more, since Snakemake's own have scrolled them away."""
        logs = sorted(self.logs.glob("*.log"))
        lines = (line for log in logs for line in log.read_text().splitlines(keepends=True))
        return "".join(line for line in lines if line.startswith("bootstrand: "))

    def environment(self, wildcards: Any) -> None:
        """None, also under --use-conda. Results are keyed by library versions, so jobs must run
        in the environment that runs Snakemake; envs/bootstrand.yaml makes one."""

    def batch(self, wildcards: Any) -> list[Job]:
        return [dataset.as_job() for dataset in self._batches[wildcards.batch]]

    def dataset(self, wildcards: Any) -> Job:
        return self._datasets[wildcards.dataset].as_job()

    def listed(self, wildcards: Any) -> dict[str, Any]:
        return {"results": str(self.results), "names": self.names}

    def downloads(self, wildcards: Any) -> list[Path]:
        sources = (s for d in self._batches[wildcards.batch] for s in d.settings.sources())
        wanted = any(source.url for source in sources)
        return [self.receipts / f"{wildcards.batch}.downloaded"] if wanted else []

    def chunk_list(self, wildcards: Any) -> Path:
        return self._chunk_list(self._batch_of[self._datasets[wildcards.dataset].name])

    def replicated(self, wildcards: Any) -> list[Path]:
        self.checkpoint.get(batch=self._batch_of[self._datasets[wildcards.dataset].name])
        spans = self._remaining(wildcards)["spans"]
        return [self.receipts / wildcards.dataset / f"{a}-{b}.replicated" for a, b in spans]

    def published(self, wildcards: Any) -> list[Path]:
        large = []
        for batch in self._batches:
            self.checkpoint.get(batch=batch)
            large += json.loads(self._chunk_list(batch).read_bytes())
        return [self.receipts / _wildcard(name) / "published" for name in large]

    def chunk_lists(self) -> list[Path]:
        return [self._chunk_list(batch) for batch in self._batches]

    def prepare_memory(self, wildcards: Any, attempt: int) -> int:
        """Nothing is read yet, so this goes by file size; a tree's matrix is the worst case."""
        size = max(self._megabytes(dataset) for dataset in self._batches[wildcards.batch])
        threads = self.prepare_threads * SMALL_BYTES / _MB
        return int(_BASE_MB + threads + min(150 * size, 4000 + 20 * size)) * 2 ** (attempt - 1)

    def prepare_minutes(self, wildcards: Any, attempt: int) -> int:
        batch = self._batches[wildcards.batch]
        reading = sum(self._megabytes(dataset) for dataset in batch) / 10
        return int(10 + reading + 2 * len(batch) * SMALL_SECONDS / 60) * 2 ** (attempt - 1)

    def memory(self, wildcards: Any, threads: int, attempt: int) -> int:
        needed = threads * self._remaining(wildcards)["memory"] / _MB
        return int(_BASE_MB + 1.25 * needed) * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        step = "replicate_seconds" if wildcards.get("start") else "publish_seconds"
        return int(10 + 4 * self._remaining(wildcards)[step] / 60) * 2 ** (attempt - 1)

    def _chunk_list(self, batch: str) -> Path:
        return self.receipts / f"{batch}.chunks.json"

    def _remaining(self, wildcards: Any) -> dict[str, Any]:
        name = self._datasets[wildcards.dataset].name
        return json.loads(self.chunk_list(wildcards).read_bytes())[name]

    def _megabytes(self, dataset: Dataset) -> float:
        paths = [source.path for source in dataset.settings.sources() if source.path.exists()]
        packed = (".gz", ".bgz", ".bz2", ".xz", ".bcf", ".xlsx")
        return sum(p.stat().st_size * (15 if p.suffix in packed else 1) for p in paths) / _MB
