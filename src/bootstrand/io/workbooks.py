"""Reads the cells of a spreadsheet as text."""

import datetime
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bootstrand.errors import InputError, nearest
from bootstrand.io.text import require_size, size_limit

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path) -> bool:
    try:
        with Path(path).open("rb") as file:
            return file.read(4) in (_ZIP, _OLD_EXCEL)
    except OSError:
        return False  # Reading it as text will say what is wrong.


def sheet_rows(path: Path, sheet: str | None) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows of the named sheet, or else of the first visible one that is not empty."""
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with Path(path).open("rb") as file:
            workbook = calamine.CalamineWorkbook.from_filelike(file)
        if sheet is not None and sheet not in workbook.sheet_names:
            raise InputError(
                f"{path} has no sheet '{sheet}'. {nearest(sheet, workbook.sheet_names)}"
            )
        visible = [
            about.name
            for about in workbook.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheets = map(workbook.get_sheet_by_name, visible if sheet is None else [sheet])
        chosen = next((found for found in sheets if found.height), None)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as a spreadsheet ({error}). Unpack it if it is an archive, "
            "or save it again as xlsx or CSV, with no password."
        ) from None
    for number, row in enumerate(chosen.iter_rows() if chosen else [], 1):
        yield number, [_text(value) for value in row]


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        require_size(sum(entry.file_size for entry in archive.infolist()), path, size_limit())


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return str(value).replace("\0", "")
