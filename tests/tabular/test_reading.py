import pytest

from fragvision import InputError
from fragvision.tabular.reading import Row, read_table


def read(tmp_path, contents):
    (path := tmp_path / "a.csv").write_bytes(contents)
    table = read_table(path, {"name": [], "size_mm": ["sieve"]}, needs=[["name"], ["size_mm"]])
    return [(row.cells["name"], row.number("size_mm")) for row in table.rows]


@pytest.mark.parametrize(
    "contents",
    [
        "name,size_mm\nMühle,31.5\nb,1000\n".encode(),
        "Site: north\r\n\r\nNAME;Size (mm)\r\nMühle;31,5\r\n;\r\nb;1 000\r\n".encode("cp1252"),
        "Sieve\tnote\tName\n31.5\t\tMühle\n1,000.0\tx\t b \n".encode("utf-16"),
        "name,sieve\n,(mm)\nMühle\xa0,31.5\nb,1000\nTotal,1031.5".encode(),
        'sep=,\rname, sieve\rMühle, "31,5"\rname, sieve\rb,1e3'.encode("utf-8-sig"),
    ],
)
def test_tables_as_people_save_them(tmp_path, contents):
    assert read(tmp_path, contents) == [("Mühle", 31.5), ("b", 1000)]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b'name,sieve\na,"1,000"', "line 2: .* thousands"),
        (b"name;sieve\na;31,5\nb;1.000", "line 3: .* thousands"),
        (b"name,sieve\na,31,5", "line 2: more cells"),
        (b"name,sieve\na,big", "line 2: .*'big'"),
        (b"name,sieve\na,inf", "not a number"),
        (b"name,sieve,size_mm\na,1,2", "more than one column"),
        (b"name,weight\na,1", "headings with name, and size_mm"),
        (b"name,sieve\n,in\na,2", "sieve is given in in, but is read as size_mm"),
        (b"name,sieve\n", "no rows"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08", "save it as CSV"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, contents)


@pytest.mark.parametrize("cell", ["240.5", "240.5 mm", "240.5MM", "\uff12\uff14\uff10\uff0e\uff15"])
def test_a_cell_may_repeat_its_own_unit_but_no_other(cell):
    assert Row("here", {"ball_mm": cell}, False).number("ball_mm") == 240.5
    with pytest.raises(InputError, match="not a number"):
        Row("here", {"distance_m": "240 mm"}, False).number("distance_m")
