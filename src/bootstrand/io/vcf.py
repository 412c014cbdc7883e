"""Reads genotype calls from VCF."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bootstrand.errors import InputError, counted
from bootstrand.io.text import SMALLER, excerpt, read_blocks, require_size, size_limit
from bootstrand.limits import require_memory

MISSING, PADDING = -1, -2
MOST_ALLELES, MOST_PLOIDY = 128, 64
MOST_OTHER_LINES = 10**7

_FIXED = 9  # CHROM to FORMAT.
_OTHER_FIELDS = re.compile(r":[^\t]*")
_GENOTYPE = re.compile(r"[/|]?(?:[0-9]{1,3}|\.)(?:[/|](?:[0-9]{1,3}|\.))*")
_ALLELES = b"0123456789."
_ALLELE_NUMBERS = bytes.maketrans(_ALLELES, bytes([*range(10), MISSING % 256]))


@dataclass
class Variants:
    samples: list[str]
    names: list[str]
    """The ID of each variant, or CHROM:POS where it has none."""
    chromosomes: list[str]
    positions: NDArray[np.int64]
    alleles: list[list[str]]
    """REF, then each ALT."""
    calls: NDArray[np.int8]
    """Allele numbers by sample, variant and copy; -1 is a missing call, -2 pads lower ploidy."""


def is_vcf(start: str) -> bool:
    return re.match(r'(?i)\s*"?(##fileformat=VCF|(##.*+\s++)*+#CHROM\s)', start) is not None


def read_vcf(path: Path) -> Variants:
    """Every record, whatever its FILTER says."""
    lines = _lines(path)
    samples = _samples(lines, path)
    names, chromosomes, positions, alleles, calls = [], [], [], [], []
    ploidy = 1
    for number, line in lines:
        where = f"{path}, line {number:,}"
        chromosome, position, name, ref, alt, *_, keys, genotypes = _fields(line, samples, where)
        names.append(name if name != "." else f"{chromosome}:{position}")
        chromosomes.append(chromosome)
        positions.append(int(position))
        alleles.append([ref] if alt == "." else [ref, *alt.split(",")])
        calls.append(_calls(keys, genotypes, samples, len(alleles[-1]), where))
        ploidy = max(ploidy, len(calls[-1]) // len(samples))
        if len(calls) % 1024 == 0:
            needed = len(calls) * (3 * len(samples) * ploidy + 1000)
            require_memory(needed, f"Reading {path} as far as line {number:,}", SMALLER)
    if not calls:
        raise InputError(f"{path} has a header but no variants. Check the filters that made it.")
    stacked = _stack(calls, len(samples), ploidy, path)
    return Variants(samples, names, chromosomes, np.array(positions), alleles, stacked)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The #CHROM line and the records, with their line numbers."""
    pending, number, skipped, limit = "", 0, 0, size_limit() // 4
    for block in itertools.chain(read_blocks(path), ["\n"]):
        pending += block
        require_size(len(pending), path, limit)
        if "\n" not in block:
            continue
        *lines, pending = pending.split("\n")
        for line in map(str.strip, lines):
            number += 1
            if line and not line.startswith(("##", '"##')):
                yield number, line
            elif (skipped := skipped + 1) > MOST_OTHER_LINES:
                raise InputError(
                    f"{path} has over {MOST_OTHER_LINES:,} empty or ## lines. Remove them."
                )


def _samples(lines: Iterator[tuple[int, str]], path: Path) -> list[str]:
    _, header = next(lines, (0, ""))
    if not header.upper().startswith("#CHROM"):
        raise InputError(f"{path} has no #CHROM line above its records. Give a whole VCF file.")
    samples = [name.strip() for name in header.split("\t" if "\t" in header else None)[_FIXED:]]
    if not samples:
        raise InputError(f"{path} lists sites but no samples. Give a VCF file with genotypes.")
    name, count = Counter(samples).most_common(1)[0]
    if count > 1:
        raise InputError(f"{path}: two samples are named {excerpt(name)}. Rename one of them.")
    return samples


def _fields(line: str, samples: list[str], where: str) -> list[str]:
    """The fixed columns, and then all genotypes as one text."""
    if "\t" not in line:
        line = "\t".join(line.split())
    if (columns := line.count("\t") + 1) != _FIXED + len(samples):
        raise InputError(
            f"{where} has {counted(columns, 'column')}, where the #CHROM line has "
            f"{_FIXED + len(samples):,}. Check that the file is whole."
        )
    # Spreadsheets put quotes around fields that hold commas.
    fields = line.replace('"', "").split("\t", _FIXED)
    if not (fields[1].isdecimal() and len(fields[1]) < 19):
        raise InputError(f"{where}: POS is {excerpt(fields[1])}. It must be a whole number.")
    return fields


def _calls(keys: str, genotypes: str, samples: list[str], alleles: int, where: str) -> bytes:
    """Allele numbers as signed bytes, the same count for each sample."""
    if alleles > MOST_ALLELES:
        raise InputError(f"{where} has more than {MOST_ALLELES} alleles. Remove this variant.")
    if keys.partition(":")[0] != "GT":
        if "GT" in keys.split(":"):
            raise InputError(f"{where}: FORMAT is {excerpt(keys)}, but GT must come first.")
        return bytes([MISSING % 256]) * len(samples)
    if ":" in genotypes:
        genotypes = _OTHER_FIELDS.sub("", genotypes)
    return _regular_calls(genotypes, len(samples), alleles) or _any_calls(
        genotypes.split("\t"), samples, alleles, where
    )


def _regular_calls(genotypes: str, samples: int, alleles: int) -> bytes | None:
    """The usual record, with one ploidy and one character per allele, needs no splitting."""
    text = genotypes.encode() + b"\t"
    ploidy = min(text.index(b"\t") // 2 + 1, MOST_PLOIDY)
    separators = (b"/" * (ploidy - 1) + b"\t") * samples
    calls = text[::2]
    valid = _ALLELES[:alleles] + b"."
    if text[1::2].replace(b"|", b"/") != separators or calls.translate(None, valid):
        return None
    return calls.translate(_ALLELE_NUMBERS)


def _any_calls(genotypes: list[str], samples: list[str], alleles: int, where: str) -> bytes:
    parsed = {}
    for genotype in dict.fromkeys(genotypes):
        words = re.findall(r"[0-9]+|\.", genotype) if _GENOTYPE.fullmatch(genotype) else []
        numbers = [MISSING if word == "." else int(word) for word in words]
        if not 0 < len(numbers) <= MOST_PLOIDY or max(numbers) >= alleles:
            raise InputError(
                f"{where}: sample {excerpt(samples[genotypes.index(genotype)])} has the genotype "
                f"{excerpt(genotype)}, which does not fit a variant with "
                f"{counted(alleles, 'allele')}. Correct it, or write ./. for a missing call."
            )
        parsed[genotype] = np.array(numbers, np.int8).tobytes()
    ploidy = max(map(len, parsed.values()))
    padded = {key: call.ljust(ploidy, bytes([PADDING % 256])) for key, call in parsed.items()}
    return b"".join([padded[genotype] for genotype in genotypes])


def _stack(records: list[bytes], samples: int, ploidy: int, path: Path) -> NDArray[np.int8]:
    require_memory(3 * samples * len(records) * ploidy, f"Reading {path}", SMALLER)
    calls = np.empty((samples, len(records), ploidy), np.int8)
    for start in range(0, len(records), 256):  # Transposing in strips stays within the cache.
        strip = np.full(
            (len(batch := records[start : start + 256]), samples, ploidy), PADDING, "i1"
        )
        for row, record in zip(strip, batch, strict=True):
            row[:, : len(record) // samples] = np.frombuffer(record, np.int8).reshape(samples, -1)
        copies = f"V{ploidy}"
        calls.view(copies)[:, start : start + 256] = strip.view(copies).swapaxes(0, 1)
    if calls.max() < 0:
        raise InputError(f"{path} has no called genotype (GT). Call genotypes first.")
    return calls
