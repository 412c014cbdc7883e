"""Exports of the Stanford HIV Drug Resistance Database: mutation lists, P1..Pn, drug lists."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bootstrand.errors import InputError, counted
from bootstrand.io.genotypes import Sites
from bootstrand.io.tables import Table
from bootstrand.io.text import excerpt

MUTATION_LIST = "CompMutList"
PROTEASE_LENGTH = 99

_LETTERS = "ACDEFGHIKLMNPQRSTVWY*_~-"
_ALLELES = (*_LETTERS[:21], "ins", "del", "consensus")
_BIT = {letter: 1 << bit for bit, letter in enumerate(_LETTERS)}
_CONSENSUS = _BIT["-"]
_MUTATION = re.compile(r"([A-Z])(\d{1,4})(\D+)")
_DRUG_LIST = re.compile(r"(PI|RTI|NRTI|NNRTI|INI|INSTI|CAI)[ _.]?List", re.IGNORECASE)
_NO_DRUG_NAMED = re.compile(r"|unknown|na|(pi|rti|nrti|nnrti|ini|insti|cai)s?", re.IGNORECASE)


def column(table: Table, *names: str) -> str | None:
    """The first of HIVDB's columns that the table has, in any letter case and with any spacing."""
    spelt = {re.sub(r"[\W_]", "", name).lower(): name for name in table.columns}
    return next((spelt[name.lower()] for name in names if name.lower() in spelt), None)


def position_columns(table: Table) -> list[str]:
    """The P1..Pn columns, if they hold amino acids and not numbers."""
    columns = [name for name in table.columns if re.fullmatch(r"[Pp]\d{1,4}", name)]
    cells = [cell for name in columns[:: len(columns) // 8 + 1] for cell in table.text(name)]
    residues = sum(cell == "-" or (len(cell) == 1 and cell.isalpha()) for cell in cells)
    numeric = any(cell[:1].isdigit() for cell in cells)
    return columns if "-" in cells and 2 * residues > len(cells) and not numeric else []


def is_hivdb(table: Table) -> bool:
    return bool(column(table, MUTATION_LIST) or position_columns(table))


def drug_lists(table: Table) -> list[str]:
    return [name for name in table.columns if _DRUG_LIST.fullmatch(name)]


def require_alike(tables: Sequence[Table]) -> None:
    """Files are stacked, so they must hold the same gene in the same layout."""
    layouts = [(set(drug_lists(table)), bool(position_columns(table))) for table in tables]
    for table, layout in zip(tables, layouts, strict=True):
        if layout != layouts[0]:
            raise InputError(
                f"{tables[0].path} and {table.path} differ in their drug lists or their layout. "
                "Analyse each gene and each layout as a data set of its own."
            )


def drugs_taken(lists: Sequence[Sequence[str]]) -> dict[str, NDArray[np.float64]]:
    """1 or 0 for each drug; NaN where a list says Unknown, or names only the drug's class."""
    taken: dict[str, NDArray[np.float64]] = {}
    for cells in lists:
        distinct, which = np.unique(cells, return_inverse=True)
        plain = [
            unicodedata.normalize("NFKC", cell).upper().replace("N/A", "") for cell in distinct
        ]
        named = [set(re.findall(r"\w[\w-]*", cell) or [""]) for cell in plain]
        vague = np.array([any(map(_NO_DRUG_NAMED.fullmatch, words)) for words in named])
        for drug in sorted(set().union(*named) - {"NONE"}):
            if not _NO_DRUG_NAMED.fullmatch(drug):
                listed = np.array([drug in words for words in named])
                values = np.where(listed, 1, np.where(vague, np.nan, 0))[which]
                taken[drug] = np.fmax(values, taken.get(drug, values))
    return taken


def read_sites(table: Table, span: Sequence[int] | None) -> tuple[Sites, list[str]]:
    """With notes for the user. Mutation lists are taken to cover `span`."""
    columns = position_columns(table)
    if columns:
        return _from_columns(table, columns), []
    sample, position, seen, consensus = _mutations(table)
    low, high = _common_range(sample, position)
    first, last = span or (low, high)
    if span is None:
        if low > high:
            raise InputError(
                f"{table.path}: the mutation lists share no range of positions. "
                "Set `positions` to the range that was sequenced."
            )
        note = (
            f"Mutation lists do not say what was sequenced. Positions {low} to {high}, which nine "
            "lists in ten appear to cover, were used; set `positions` if you know the range."
        )
    else:
        note = (
            f"Positions {first} to {last} were taken as sequenced in every isolate, but nine lists "
            f"in ten appear to cover only {low} to {high}. Beyond that, an unsequenced position "
            "may pass for wild type."
        )
    inside = (position >= first) & (position <= last)
    positions, site = np.unique(position[inside], return_inverse=True)
    matrix = np.full((len(table), len(positions)), _CONSENSUS, np.uint32)
    matrix[sample[inside], site] = 0
    np.bitwise_or.at(matrix, (sample[inside], site), seen[inside])
    overreach = len(positions) and (positions[0] < low - 10 or positions[-1] > high + 10)
    return _sites(matrix, positions, consensus), [note] if span is None or overreach else []


def _from_columns(table: Table, columns: list[str]) -> Sites:
    matrix = np.empty((len(table), len(columns)), np.uint32)
    for i, name in enumerate(columns):
        cells = table.text(name)
        bits = {cell: _bits(cell) for cell in set(cells)}
        for row in (cells.index(cell) for cell, value in bits.items() if value is None):
            raise InputError(
                f"{table.place(row, name)}: {excerpt(cells[row])} is no amino acid. "
                "Write letters, - for the consensus, or . where nothing was sequenced."
            )
        matrix[:, i] = [bits[cell] or 0 for cell in cells]
    consensus = _mutations(table)[3] if column(table, MUTATION_LIST) else {}
    return _sites(matrix, np.array([int(name[1:]) for name in columns]), consensus)


def _sites(seen: NDArray[np.uint32], positions: NDArray[np.int64], known: dict[int, str]) -> Sites:
    # Only the consensus is never written alone, so it can be told in a mixture without its name.
    alone = np.bitwise_or.reduce(np.where(np.bitwise_count(seen) == 1, seen, 0), axis=0)
    unnamed = ~alone & np.uint32(_BIT["*"] - 1)
    named = np.array([_BIT.get(known.get(position, ""), 0) for position in positions], np.uint32)
    return Sites(
        seen,
        np.where(named, named, unnamed) | np.uint32(_CONSENSUS),
        positions,
        [f"P{position}" for position in positions],
        [f"{known.get(position, '')}{position}" for position in positions],
        [_ALLELES] * len(positions),
    )


def _bits(letters: str) -> int | None:
    """None for what cannot be read."""
    letters = letters.replace("ins", "_").replace("del", "~").replace("#", "_").upper()
    if "_" in letters:  # What follows is the inserted residues, which belong to no position.
        letters = letters[: letters.index("_") + 1]
    if not set(letters) <= {*_LETTERS, *"XBZJ."}:
        return None
    return sum(_BIT.get(letter, 0) for letter in set(letters))


def _mutations(
    table: Table,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.uint32], dict[int, str]]:
    """Each listed mutation's sample, position and alleles; and the consensus by position."""
    name = column(table, MUTATION_LIST) or MUTATION_LIST
    lists = [cell.replace(",", " ").replace(";", " ").split() for cell in table.text(name)]
    words = [word for cell in lists for word in cell]
    sample = np.repeat(np.arange(len(lists)), [len(cell) for cell in lists])
    number = {word: i for i, word in enumerate(dict.fromkeys(words))}
    parsed = np.zeros((len(number), 3), np.int64)
    for word, i in number.items():
        match = _MUTATION.fullmatch(word)
        if match and (bits := _bits(match[3])) is not None:
            parsed[i] = ord(match[1]), int(match[2]), bits
        elif word.lower() not in ("none", "null"):
            place = table.place(int(sample[words.index(word)]), name)
            raise InputError(
                f"{place}: {excerpt(word)} is no mutation. Write them like K103N or M46MI."
            )
    letter, position, seen = parsed[[number[word] for word in words]].T
    votes = np.zeros((position.max(initial=0) + 1, 128), np.int64)
    np.add.at(votes, (position, letter), 1)
    # HIVDB's own lists have the odd wrong letter; only two genes disagree often.
    if votes.max(axis=1).sum() < 0.98 * len(position) - 2:
        raise InputError(
            f"{table.path}: the mutation lists disagree about the consensus amino acids. "
            "Analyse one gene at a time."
        )
    listed = position > 0
    consensus = {int(at): chr(votes[at].argmax()) for at in np.unique(position[listed])}
    return sample[listed], position[listed], seen[listed].astype(np.uint32), consensus


def _common_range(sample: NDArray[np.int64], position: NDArray[np.int64]) -> tuple[int, int]:
    """What nine lists in ten cover, if each runs on by its mean gap between mutations."""
    starts = np.flatnonzero(np.diff(sample, prepend=-1))
    sizes = np.diff(starts, append=len(sample))
    if not (sizes > 1).any():
        return 1, int(position.max(initial=1))
    first, last = (end.reduceat(position, starts)[sizes > 1] for end in (np.minimum, np.maximum))
    gap = (last - first) / (sizes[sizes > 1] - 1)
    low, high = np.quantile(first - gap, 0.9), np.quantile(last + gap, 0.1)
    # Protease is read through to its end, on the way to reverse transcriptase.
    protease = position.max() <= PROTEASE_LENGTH
    return max(round(low), 1), PROTEASE_LENGTH if protease else round(high)


def distinct_isolates(table: Table) -> tuple[NDArray[np.intp], list[str]]:
    """The rows to use, with notes: each isolate once, and no incomplete mutation list."""
    rows, notes = np.arange(len(table)), []
    number = column(table, "IsolateID", "SeqID")
    naming = [number] if number else [column(table, "PtID"), column(table, "IsolateName")]
    if all(naming):
        first: dict[object, int] = {}
        for row, isolate in enumerate(zip(*map(table.text, filter(None, naming)), strict=True)):
            first.setdefault(isolate if all(isolate) else row, row)
        rows = np.array(list(first.values()))
    if repeats := len(table) - len(rows):
        notes.append(f"{counted(repeats, 'row')} repeated an isolate, which counts once.")
    flag = column(table, "CompleteMutationListAvailable")
    if flag and not position_columns(table):
        partial = np.isin(np.char.lower(table.text(flag)), ["no", "false", "0"])[rows]
        if partial.any():
            isolates = counted(int(partial.sum()), "isolate")
            notes.append(f"Left out {isolates} with no complete mutation list.")
        if partial.all():
            raise InputError(f"{table.path}: no isolate has a complete mutation list ({flag}).")
        rows = rows[~partial]
    return rows, notes
