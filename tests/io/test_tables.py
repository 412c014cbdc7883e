import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading_fixtures import names, saved

from bootstrand.errors import InputError
from bootstrand.io.tables import read_table

CSV = "id,mass,sick\n001,1.5,1\nNA,-20,0\nJosé,NA,1\n"
SEMICOLONS = CSV.replace(",", ";").replace(".", ",")
FORMS = {
    "commas": CSV,
    "tabs": CSV.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "declared": "sep=;\n" + SEMICOLONS,
    "spaces": CSV.replace(",", "   "),
    "spaces and decimal commas": SEMICOLONS.replace(";", " "),
    "quoted decimal commas": CSV.replace("1.5", '"1,5"'),
    "utf-16": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": SEMICOLONS.encode("cp1252"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "minus sign": CSV.replace("-", "−"),
    "titles": "Trial 7\nExported, by hand\n\n" + CSV,
    "padded titles": "Trial 7,,\n,,\n" + CSV,
    "comments": "# one, two, three\n" + CSV + "# end\n",
    "commented header": "# " + CSV.replace(",", " "),
    "empty rows": CSV.replace("\n", "\n\n,,\n"),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing below the header": "id,mass,sick\n001,1.5,1,\nNA,-20,0,\nJosé,NA,1,\n",
    "write.csv": '"","id","mass","sick"\n"1","001",1.5,1\n"2","NA",-20,0\n"3","José",NA,1\n',
    "write.table": '"id" "mass" "sick"\n"1" "001" 1.5 1\n"2" "NA" -20 0\n"3" "José" NA 1\n',
    "untidy": " ID , Mass ,SICK\n001 , 1.5, Yes\nNA,-2e1,no\nJosé,#N/A,TRUE",
}


def assert_clean(table):
    assert [name.lower() for name in table.columns] == ["id", "mass", "sick"]
    assert table.text("id") == ["001", "NA", "José"]
    np.testing.assert_equal(table.matrix(["mass", "sick"]), [[1.5, 1], [-20, 0], [np.nan, 1]])


def column(*cells):
    return read_table(saved("id\tx\n" + "".join(f"s{n}\t{x}\n" for n, x in enumerate(cells))))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    assert_clean(read_table(saved(FORMS[form])))


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    rows = [["id", "mass", "sick"], ["001", 1.5, True], ["NA", -20, 0], ["José", None, "yes"]]
    for row in [[], ["Trial 7"], [], *rows]:
        sheet.append([None, *row])
    book.create_sheet("more").append(["x"])
    book["more"].append([1.234])
    book.save(path := tmp_path / "book.xlsx")
    assert_clean(read_table(path))
    assert read_table(path).place(0, "id").endswith("row 5, column 'id'")
    assert read_table(path, sheet="more").numbers("x").tolist() == [1.234]
    with pytest.raises(InputError, match="Did you mean 'data'"):
        read_table(path, sheet="date")
    sheet["XFD1048576"] = 1
    book.save(path)
    with pytest.raises(InputError, match="reach XFD1048576"):
        read_table(path)


@pytest.mark.parametrize(
    "text",
    [
        "body mass\n1.5\n2\n3.25\n",
        "body mass\n1,5\n2\n3,25\n",
        "body mass\n1,5\n2,0\n3,25\n",
        "Trial\n\nbody mass\n1.5\n2\n3.25",
        '"body mass"\n"1" 1.5\n"2" 2\n"3" 3.25\n',
        ",body mass\n0,1.5\n1,2\n2,3.25\n",
    ],
)
def test_one_column(text):
    table = read_table(saved(text))
    assert (table.columns, table.numbers("Body_mass").tolist()) == (["body mass"], [1.5, 2, 3.25])


def test_a_title_above_mostly_empty_rows():
    assert read_table(saved("Title,,\nid,x,y\na,,\nb,,\nc,1,2\n")).columns == ["id", "x", "y"]


def test_row_names_are_no_variable():
    table = read_table(saved(",x\na,1\nb,2\n"))
    assert (table.select("*"), table.text(table.id_column)) == (["x"], ["a", "b"])


@pytest.mark.parametrize("missing", ["", "NA", "n/a", "NaN", ".", "-", "?", "null", "None", "#N/A"])
def test_missing_values(missing):
    np.testing.assert_equal(column(1, missing, 2).variable("x").to_numpy(), [1, np.nan, 2])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "1 000"], [1.234, 1000]),
        (["T", "F"], [1, 0]),
        (["0." + "3" * 40, "1"], [1 / 3, 1]),
    ],
)
def test_numbers(cells, values):
    assert column(*cells).variable("x").tolist() == values


@pytest.mark.parametrize(
    "cells", ["F M F", "N A N", "+ - +", "None mild bad", "yes no so-so so-so"]
)
def test_words_are_categories(cells):
    variable = column(*cells.split()).variable("x")
    assert (variable.dtype, variable.tolist()) == ("category", cells.split())


@pytest.mark.parametrize("stray", ["oops", "<0.5", "inf", "1_0", "2020-01-01", "12%", "1e999"])
def test_a_stray_word_is_named_with_its_row(stray):
    with pytest.raises(InputError, match=f"row 3, column 'x': '{stray}' is not a number"):
        column(1, stray, 2).variable("x")


def test_patterns_and_names():
    table = read_table(saved("P1,P2,pt,x[1]\n1,2,3,4\n"))
    assert table.select(["x[1]", "P*", "p1"]) == ["x[1]", "P1", "P2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3\n", "row 3 has 1 cell"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "row 3: a quotation mark is never closed"),
        ("1.5,2\n3,4\n", "Add a row above it"),
        ("id,x\na,1,5\nb,2,5\n", "row 2 has 3 cells.*decimal commas"),
        ("x,y\n", "no rows"),
        ("x,x\n1,2\n", "several columns named 'x'"),
        ("xs,y\n1,2\n", "Did you mean 'xs'"),
        ("x\ty\n1,234\t1\n", "decimal mark or a thousands separator"),
        ("x;y\n3.000;1,5\n", "decimal mark or a thousands separator"),
        ("id,x\na,1\nb,2\nTotal,3\n", "row 4 is named 'Total'"),
    ],
)
def test_messages(text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(text)).numbers("x")


@given(
    st.lists(st.tuples(names, st.floats(allow_infinity=False)), min_size=1, max_size=8),
    names,
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_table_is_read_back(rows, name, separator, encoding):
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows([("id", f"of {name}"), *rows])
    table = read_table(saved(text.getvalue().encode(encoding)))
    assert table.text("id") == [label for label, _ in rows]
    np.testing.assert_equal(table.numbers(f"of {name}"), [value for _, value in rows])


def test_names_that_all_hold_another_separator():
    table = read_table(saved(b"id,dose;mg\na;b,0.5\nc;d,2\n"))
    assert (table.text("id"), table.numbers("dose;mg").tolist()) == (["a;b", "c;d"], [0.5, 2])


def test_real_tables_agree_with_pandas(shared):
    paths = [
        path for path in (shared / "data").iterdir() if path.suffix in [".csv", ".tsv", ".txt"]
    ]
    assert paths
    for path in paths:
        separator = "," if path.suffix == ".csv" else "\t"
        texts = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
        table = read_table(path)
        assert table.columns == [name for name in texts if name != "Unnamed: 0"]
        assert all(table.text(name) == texts[name].str.strip().tolist() for name in table.columns)
        numbers = pd.read_csv(path, sep=separator, low_memory=False)
        numbers = numbers.select_dtypes("number")
        np.testing.assert_allclose(table.matrix(list(numbers)), numbers, rtol=1e-12)
