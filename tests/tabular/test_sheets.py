from datetime import datetime

import numpy as np
import openpyxl
import pytest

from fragvision import InputError
from fragvision.blast.columns import LOGGED
from fragvision.models import TASKS
from fragvision.settings import DateOrder
from fragvision.tabular.columns import Headings
from fragvision.tabular.sheets import Options, read_sheet

CLEAN = {"blast": ["A1", "A2"], "burden_m": [3.048, 4.572], "backbreak_m": [0, 1.5]}


def read(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(tmp_path / "a.csv", LOGGED, Options(**options))


def lists(sheet):
    return {name: own.tolist() for name, own in sheet.values.items()}


@pytest.mark.parametrize(
    "text",
    [
        "Blast,Burden (m),BB (m)\n,m,(m)\nA1,3.048,0\nA2,4.572,1.5",
        "Blast ID,B,BB\nA1,3.048,0\nA2,4.572,1.5",
        "blast,burden_ft,Back-break (m)\nA1,10,NIL\nA2,15,1.5\n",
        "North pit;;\nWeek;12\n\nShot;Burden (m);Backbreak [cm]\n"
        "A1;3,048;0\n\nA2;4,572;150,0\nTotal;7,62;150",
        "Blast,Design,Survey\nname,Burden,Backbreak\n,(ft),m\n"
        "A1,10,0\nA2,15,1.5\nChecked by J. Smith",
        'Blast No.,"Burden, B (m)",backbreak in m,notes\nA1,10 ft,none,wet\nA2,4.572 m,1.5m,',
        "ID\tB (FT)\tBB (M)\r\nA1\t10\t0\r\nID\tB (FT)\tBB (M)\r\nA2\t15\t1.5".encode("utf-16"),
    ],
)
def test_tables_as_people_keep_them(tmp_path, text):
    assert lists(read(tmp_path, text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("B,S\n3,4\n3,wide", "line 3: S is 'wide', which is not a number"),
        (
            "B,hole diameter\n3,0.115",
            "line 2: hole diameter is 0.115, read as 0.115 mm, which is outside",
        ),
        ('B,L\n3.5,"10,12"\n3.5,9.5', "line 2: L is '10,12', but the table's other numbers"),
        ("Burden (yd),S\n3,4", "yd is not one of the units"),
        ("Burden,S\nyd,m\n3,4", "yd is not one of the units"),
        ("Burden (ft),Spacing\n10,12", "in feet, so give the unit of 'Spacing'"),
        ("B,Burden (m)\n3,3", "both 'B' and 'Burden .m.' give burden_m"),
        ("B,S\n3,5,4,5", "line 2: more cells"),
        ("B,date\n3,03/04/2026", "line 2: date is 03/04/2026, which may be day or month first"),
        ("B,date\n3,13/04/2026\n3,04/14/2026", "line 3: .* not in the order"),
        ("B,date\n3,March 2026", "not a whole date"),
        ("B,presplit\n3,partly", "not one of yes"),
        ("a,b2\n1,2".replace("a,", "aa,"), "no rows of numbers under headings such as burden_m"),
        ("", "no rows"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_dates(tmp_path):
    written = ["2026-04-03", "03.04.2026", "25/04/26 14:30", "3 April 2026", "46115", ""]
    dates = read(tmp_path, "B,Date\n" + "".join(f"3,{text}\n" for text in written)).values["date"]
    assert dates.tolist() == ["2026-04-03"] * 2 + ["2026-04-25 14:30"] + ["2026-04-03"] * 2 + [""]
    assert (
        read(tmp_path, "B,Date\n3,03/04/2026", dates=DateOrder.MONTH_FIRST).values["date"]
        == "2026-03-04"
    )


def test_unlabelled_statistics_are_left_out_but_a_record_after_a_gap_is_not(tmp_path):
    rows = "B,S\n2,3\n3,7\n7,8\n"
    assert lists(read(tmp_path, f"{rows}\n4,6\n2,3"))["burden_m"] == [2, 3, 7]
    assert lists(read(tmp_path, f"{rows}\n4,5"))["burden_m"] == [2, 3, 7, 4]
    assert lists(read(tmp_path, f"{rows}\n2,3"))["burden_m"] == [2, 3, 7, 2]


def test_bad_cells_may_be_left_empty(tmp_path):
    sheet = read(tmp_path, "B,S\n3,4\n3,wide", skip_bad=True)
    assert (np.isnan(sheet.values["spacing_m"]).tolist(), len(sheet.notes)) == ([False, True], 1)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 1])
    sheet = book.create_sheet("May {0}")
    for row in [
        ["Blasts"],
        [],
        ["Blast", "Date", "Burden (m)"],
        [101, datetime(2026, 5, 4), 3.125],
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    expected = {"blast": ["101"], "date": ["2026-05-04"], "burden_m": [3.125]}
    assert lists(read_sheet(path, LOGGED)) == expected
    sheet.append([102, None, 3])
    sheet.merge_cells("B4:B5")
    book.save(path)
    assert lists(read_sheet(path, LOGGED))["date"] == ["2026-05-04"] * 2
    book.copy_worksheet(sheet)["C4"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="choose with --sheet"):
        read_sheet(path, LOGGED)
    with pytest.raises(InputError, match=r"May \{0\} Copy, row 4: Burden \(m\) is 'x'"):
        read_sheet(path, LOGGED, Options(sheet="may {0} copy"))


@pytest.mark.parametrize("columns", [LOGGED, *(task.columns for task in TASKS.values())])
def test_every_name_finds_its_own_column_in_every_unit(columns):
    headings = Headings(columns)
    for column in columns:
        assert headings.match(column.name)[0] is column
        for name in filter(None, column.synonyms.split(", ")):
            for unit in column.units:
                found, read_in = headings.match(f"{name} ({unit})")
                assert (found, found.units[read_in]) == (column, column.units[unit])


def test_abbreviated_headings(tmp_path):
    text = "Bench ht (m),Hole len.,Hole diam (mm),Stem (m),Max chg per delay\n12,13,140,3.5,200"
    names = "bench_height_m", "hole_length_m", "hole_diameter_mm", "stemming_m", "delay_charge_kg"
    assert tuple(read(tmp_path, text).values) == names
