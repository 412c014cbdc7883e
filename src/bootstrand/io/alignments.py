"""Reads an alignment into an array of characters, and recognises its alphabet."""

import string
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from bootstrand.errors import InputError, counted
from bootstrand.io.alignment_formats import Sequences, parser_for
from bootstrand.io.phylip import Record
from bootstrand.io.tables import read_table
from bootstrand.io.text import excerpt, read_start, read_text
from bootstrand.io.vcf import Variants, is_vcf, read_vcf
from bootstrand.io.workbooks import is_workbook

Alphabet = Literal["dna", "protein", "binary"]

# For each alphabet: its symbols, the other symbols that are read, and what those become.
_SYMBOLS: dict[Alphabet, tuple[str, str, str]] = {
    "dna": ("ACGTRYSWKMBDHVN-?", "UX~.*!", "TN--??"),
    "protein": (string.ascii_uppercase + "*-?", "~.!", "--?"),
    "binary": ("01-?", "NX~.*!", "??--??"),
}
_DATATYPES: dict[str, Alphabet] = {
    "dna": "dna",
    "rna": "dna",
    "nucleotide": "dna",
    "protein": "protein",
}
_FORMATS = "FASTA, PHYLIP, NEXUS, Clustal, Stockholm or MEGA"


@dataclass
class Alignment:
    names: list[str]
    characters: NDArray[np.uint8]
    """Upper-case ASCII, by taxon and site. `-` is a gap and `?` unknown; in DNA, U is T."""
    alphabet: Alphabet


def read_alignment(path: Path, alphabet: Alphabet | None = None) -> Alignment:
    parse = parser_for(start := read_start(path))
    if parse is None:
        raise InputError(
            f"{path} starts with {excerpt(start.strip(), 30)}, which is no alignment. "
            f"Give a file in {_FORMATS} format."
        )
    sequences = parse(read_text(path), path)
    names = _checked_names([name for name, _ in sequences.records], path)
    characters = _characters(sequences, path)
    counts = _counts(characters)
    if _resolve_matches(characters, counts, sequences.match):
        counts = _counts(characters)
    alphabet = alphabet or _DATATYPES.get(sequences.datatype.lower()) or _recognise(counts)
    alignment = Alignment(names, characters, alphabet)
    _standardise(alignment, counts, path)
    return alignment


def read_characters(path: Path, alphabet: Alphabet | None = None) -> Alignment | Variants:
    """An alignment, a VCF file, or a table of 0 and 1 with a taxon in each row."""
    if not is_workbook(path):
        start = read_start(path)
        if parser_for(start):
            return read_alignment(path, alphabet)
        if is_vcf(start):
            return read_vcf(path)
    try:
        return _binary_table(path)
    except InputError as error:
        raise InputError(
            f"{error} (The file was read as a table of 0 and 1 with a taxon in each row, since "
            f"it is neither VCF nor an alignment in {_FORMATS} format.)"
        ) from None


def _binary_table(path: Path) -> Alignment:
    table = read_table(path)
    names = _checked_names(table.text(table.id_column), path)
    columns = [column for column in table.columns if column != table.id_column]
    if not columns:
        raise InputError(f"{path} has only one column.")
    with np.errstate(over="ignore"):  # A huge number is reported below, like any other.
        values = table.matrix(columns, np.float32)
    characters = np.full(values.shape, ord("?"), np.uint8)
    for row, (states, symbols) in enumerate(zip(values, characters, strict=True)):
        symbols[states == 0], symbols[states == 1] = b"01"
        if len(wrong := np.flatnonzero((symbols == ord("?")) & ~np.isnan(states))):
            where = table.place(row, columns[wrong[0]])
            raise InputError(f"{where}: {states[wrong[0]]:g} is neither 0 nor 1.")
    return Alignment(names, characters, "binary")


def _checked_names(names: list[str], path: Path) -> list[str]:
    if not names:
        raise InputError(f"{path} holds no sequences. Check that the file is whole.")
    names = [name.replace("\t", " ").replace("\n", " ") for name in names]
    first: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if not name:
            raise InputError(f"{path}: sequence {number:,} has no name. Give it one.")
        if first.setdefault(name, number) != number:
            raise InputError(
                f"{path}: sequences {first[name]:,} and {number:,} are both named "
                f"{excerpt(name, 200)}. Rename or remove one of them."
            )
    return names


def _check_lengths(records: list[Record], path: Path) -> int:
    lengths = Counter(len(sequence) for _, sequence in records)
    sites = lengths.most_common(1)[0][0]
    usual = next(name for name, sequence in records if len(sequence) == sites)
    for name, sequence in records:
        if not sequence:
            raise InputError(f"{path}: sequence {excerpt(name)} is empty. Remove it.")
        if len(sequence) != sites and sites:
            raise InputError(
                f"{path}: sequence {excerpt(name)} has {counted(len(sequence), 'site')}, but "
                f"{excerpt(usual)} has {sites:,}. Align the sequences first, with MAFFT or "
                "MUSCLE for example, or check that the file is whole."
            )
    return sites


def _characters(sequences: Sequences, path: Path) -> NDArray[np.uint8]:
    sites = _check_lengths(sequences.records, path)
    table = bytearray(bytes(range(256)).upper())
    for declared, standard in ((sequences.gap, "-"), (sequences.missing, "?")):
        # MISSING=N is common, and N needs no help in DNA.
        if len(declared) == 1 and declared.isascii() and declared not in "Nn-":
            table[ord(declared.lower())] = table[ord(declared.upper())] = ord(standard)
    characters = np.empty((len(sequences.records), sites), np.uint8)
    for row, (name, sequence) in zip(characters, sequences.records, strict=True):
        if not sequence.isascii():
            site = next(site for site, symbol in enumerate(sequence) if not symbol.isascii())
            raise InputError(
                f"{path}: sequence {excerpt(name)} has {excerpt(sequence[site])} at site "
                f"{site + 1:,}. Correct it; a gap is a plain hyphen."
            )
        row[:] = np.frombuffer(sequence.encode().translate(table), np.uint8)
    return characters


def _counts(characters: NDArray[np.uint8]) -> Counter[str]:
    flat, step = characters.ravel(), 2**16
    counts = np.zeros(128, np.int64)
    for start in range(0, len(flat), step):  # bincount widens what it is given to 64 bits.
        counts += np.bincount(flat[start : start + step], minlength=128)
    return Counter({chr(code): count for code, count in enumerate(counts.tolist()) if count})


def _resolve_matches(
    characters: NDArray[np.uint8], counts: Counter[str], match: str | None
) -> bool:
    """Fills in symbols that mean "as in the first sequence", and says if there were any."""
    symbol = "." if match is None else match.upper()
    first = characters[0]
    if not counts[symbol] or ord(symbol) in first:
        return False
    if match is None:
        # Where dots are gaps, the sequences spell out what they share with the first.
        known = ~np.isin(first, list(b"-?NX~"))
        spelt_out = sum(np.count_nonzero((row == first) & known) for row in characters[1:])
        if spelt_out > counts[symbol] / 20:
            return False
    for row in characters[1:]:
        np.copyto(row, first, where=row == ord(symbol))
    return True


def _recognise(counts: Counter[str]) -> Alphabet:
    def total(symbols: str) -> int:
        return sum(counts[symbol] for symbol in symbols)

    letters = total(string.ascii_uppercase) - total("NX")
    if total(string.digits) > letters:
        return "binary"
    # A few wrong letters among bases are mistakes to report, and do not make a protein.
    return "dna" if not total("EFIJLOPQZ") or total("ACGTU") > 0.9 * letters else "protein"


def _standardise(alignment: Alignment, counts: Counter[str], path: Path) -> None:
    symbols, others, meanings = _SYMBOLS[alignment.alphabet]
    if wrong := [ord(symbol) for symbol in counts if symbol not in symbols + others]:
        for name, row in zip(alignment.names, alignment.characters, strict=True):
            for site in np.flatnonzero(np.isin(row, wrong))[:1]:
                kind = {"dna": "DNA", "protein": "protein", "binary": "0/1"}[alignment.alphabet]
                other = ", or set `alphabet: protein`" if chr(row[site]).isalpha() else ""
                raise InputError(
                    f"{path}: sequence {excerpt(name)} has {excerpt(chr(row[site]))} at site "
                    f"{site + 1:,}, which is no {kind} symbol. Correct it, with ? for "
                    f"unknown{other}."
                )
    if any(counts[symbol] for symbol in others):
        table = bytes.maketrans(others.encode(), meanings.encode())
        for row in alignment.characters:
            row[:] = np.frombuffer(row.tobytes().translate(table), np.uint8)
