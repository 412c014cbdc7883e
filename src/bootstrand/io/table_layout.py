"""Finds the table within a file: what separates its cells, and which row names its columns."""

import csv
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from bootstrand.errors import InputError, counted
from bootstrand.io.cells import is_number, is_value
from bootstrand.io.text import excerpt

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""

SPACES, ONE_COLUMN = " ", "\0"
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 2**18
_WITH_DECIMAL_COMMAS = re.compile(r"(?:\s*+(?:[^\s,]++|[-+]?[0-9.]++,[0-9][0-9eE+-]*+)(?!\S))*+\s*")


def find_separator(lines: list[str], path: Path) -> str:
    """The separator that gives the most lines the same number of cells."""
    if declared := re.fullmatch(r'"?sep=([,;|\t])"?[,;\s]*', lines[0]):
        lines[0] = ""
        return declared[1]
    sample = _sample(line for line in lines if line.strip() and not line.startswith("#"))
    if not sample:
        return ONE_COLUMN
    candidates = ["\t", ";", ",", "|"]
    if _commas_are_decimal(sample):
        candidates.remove(",")
    shares = {separator: _regularity(sample, separator, path) for separator in candidates}
    if most := max(shares.values()):
        # Names can hold another separator as regularly; the true one sets the numbers apart.
        tied = [separator for separator in candidates if shares[separator] == most]
        best = max(tied, key=lambda separator: _last_row_values(sample, separator, path))
        # Columns lined up by eye have runs of tabs.
        lined_up = best == "\t" and shares[best] < 0.9 and _regularity(sample, SPACES, path) == 1
        return SPACES if lined_up else best
    rows = [cells for _, cells in split_rows(sample, SPACES, path, strict=False)]
    has_values = any(is_value(cell) for cells in rows for cell in cells[:50])
    regularity = _regularity(sample, SPACES, path)
    return SPACES if regularity == 1 or (regularity and has_values) else ONE_COLUMN


def _last_row_values(sample: list[str], separator: str, path: Path) -> int:
    rows = split_rows(sample[-1:], separator, path, strict=False)
    return sum(is_value(cell) for _, cells in rows for cell in cells[-50:] if cell)


def split_rows(
    lines: Iterable[str], separator: str, path: Path, strict: bool = True
) -> Iterator[Row]:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    csv.field_size_limit(2**31 - 1)
    # The last line shows whether a quote was left open and has swallowed the rest.
    ended = itertools.chain((line + "\n" for line in lines), ["\x01"])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    number = 1
    for cells in reader:
        if cells and cells[-1].endswith("\x01"):
            if strict and cells != ["\x01"]:
                raise InputError(
                    f"{path}, row {number:,}: a quotation mark is never closed. Remove it, or "
                    "check that the file is whole."
                )
            return
        yield number, cells
        number = reader.line_num + 1


def find_header(
    rows: Iterator[Row], separator: str | None, path: Path
) -> tuple[Row, Iterator[Row]]:
    """The header, with an empty name for R's row names, and the rows below it."""
    rows = (row for row in rows if any(map(str.strip, row[1])))
    read, cells_read = [], 0
    for row in rows:
        read.append(row)
        cells_read += len(row[1])
        if len(read) >= _SAMPLE_ROWS or (len(read) > 20 and cells_read > _SAMPLE_CHARACTERS):
            break
    if not read:
        raise InputError(f"{path} is empty.")
    sample = [(number, [cell.strip() for cell in cells]) for number, cells in read]
    plain = [cells for _, cells in sample if not cells[0].startswith("#")] or [sample[-1][1]]
    width = statistics.median_high(map(_extent, plain))
    index = next((n for n in range(len(sample)) if _is_header(sample, n, width)), 0)
    number, names = sample[index]
    if _lacks_names(names):
        raise _no_header(sample, index, path)
    if names[0] == "#" and len(names) > width:
        names = names[1:]
    names[0] = names[0].removeprefix("# ")
    below = [cells for _, cells in sample[index + 1 :]]
    if _has_row_names(names, below, separator):
        names = ["", *names]
    return (number, names), itertools.chain(read[index + 1 :], rows)


def _sample(lines: Iterable[str]) -> list[str]:
    sample, size = [], 0
    for line in itertools.islice(lines, _SAMPLE_ROWS):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(sample) > 20:
            break
    return sample


def _regularity(sample: list[str], separator: str, path: Path) -> float:
    """The share of rows with the usual number of cells, or 0 if most rows have one cell."""
    widths = [len(cells) for _, cells in split_rows(sample, separator, path, strict=False)]
    divided = [width for width in widths if width > 1]
    if not divided or 2 * len(divided) < len(widths) or (len(divided) == 1 and len(widths) > 1):
        return 0
    return Counter(divided).most_common(1)[0][1] / len(widths)


def _commas_are_decimal(sample: list[str]) -> bool:
    """Whether a header without commas stands above lines that have them only within numbers."""
    last = next((n for n in reversed(range(len(sample))) if not _decimal(sample[n])), -1)
    rest = sample[last + 1 :]
    return len(rest) > 1 and "," not in rest[0] and 2 * len(rest) >= len(sample)


def _decimal(line: str) -> bool:
    return _WITH_DECIMAL_COMMAS.fullmatch(line) is not None


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _has_values(cells: list[str]) -> bool:
    return any(cell and is_value(cell) for cell in cells)


def _is_header(sample: list[Row], index: int, width: int) -> bool:
    """Whether a row names the columns. Titles and comments may stand above that row."""
    number, cells = sample[index]
    next_number, below = sample[index + 1] if index + 1 < len(sample) else (number + 1, [""])
    later = [cells for _, cells in sample[index + 2 : index + 12]]
    names_below = not _has_values(below) and any(map(_has_values, later))
    if cells[0].startswith("#") and (below[0].startswith("#") or names_below):
        return False
    if names_below and _extent(cells) < max(width, _extent(below)):
        return False
    if _extent(cells) >= width:
        stands_apart = next_number > number + 1 and not _lacks_names(cells)
        is_lone_cell = sum(map(bool, cells)) == 1 and width > 2
        return not (names_below and (stands_apart or is_lone_cell))
    if len(cells) == width - 1:  # As R writes it, with no name above the row names.
        return width > 2 or _has_values(below)
    return len(cells) >= width and sum(map(bool, cells)) > max(1, width / 2)


def _lacks_names(cells: list[str]) -> bool:
    """Columns may be named by positions or years, but then a name or a blank comes first."""
    first, *rest = cells[: _extent(cells)]
    if not all(map(is_value, rest)):
        return False
    numbers = [cell for cell in rest if is_number(cell)]
    measured = len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers))
    return is_number(first) or (bool(first) and measured)


def _has_row_names(names: list[str], below: list[list[str]], separator: str | None) -> bool:
    """Whether each row starts with a name of its own that the header has no cell for."""
    if not names[0] or {len(cells) for cells in below[:-1] or below} != {len(names) + 1}:
        return False
    if separator == "," and all(cells[-1].isdecimal() for cells in below):
        return False  # The extra cell may be what follows a decimal comma.
    return len({cells[0] for cells in below}) == len(below) and any(cells[-1] for cells in below)


def _no_header(sample: list[Row], index: int, path: Path) -> InputError:
    number, cells = sample[index]
    if index and _extent(above := sample[index - 1][1]) > 1:
        return misfit((number, cells), len(above), path)
    return InputError(
        f"{path}, row {number:,} starts with {excerpt(' '.join(cells[:5]))}, which looks like "
        "data. Add a row above it that names the columns."
    )


def misfit(row: Row, width: int, path: Path) -> InputError:
    number, cells = row
    remedy = (
        'Put "quotes" around cells that hold the separator, such as decimal commas or spaces.'
        if len(cells) > width
        else "Write NA for missing values, or check that the file is whole."
    )
    return InputError(
        f"{path}, row {number:,} has {counted(len(cells), 'cell')}, where the header has "
        f"{width:,}. {remedy}"
    )
