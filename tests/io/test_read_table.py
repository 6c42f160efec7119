import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError, Table
from eyes.io.read_table import read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, *arguments, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, *arguments, **options)

    return read


@pytest.mark.parametrize("required", [["start_time", "x"], []])
@pytest.mark.parametrize(
    "content",
    [
        "id,start_time,x\n007,0.5,-1.25\n008,2,\n",
        "id,start_time,x\n-,(s),[px]\n007,0.5,-1.25\n008,2,\n",
        "\ufeffID;Start Time;X\r\n007;0,5;-1,25\r\n008;2;\r\n",
        "sep=;\nid;start_time;x\n007;0,5;\N{MINUS SIGN}1,25\n008;2;#N/A",
        "id\tstart_time\tx\n007\t0,5\t-1,25\n008\t2\tn/a\n",
        'id,start_time,x\n007,"0,5","-1,25"\n008,2\n',
        "Targets, Monday\n,,\n\n id , start-time , x \n007, 0.5, -1.25\n,,\n008, 2, NA\n\n",
        "Targets;;;\n;id;start_time;x\n0;007;5E-1;-1,25;\n;id;start_time;x\n1;008;2;\n# the end\n",
    ],
)
def test_saved_forms_read_like_the_clean_one(read, content, required):
    table = read(content, required, ["id"], optional=[] if required else ["id"])
    np.testing.assert_equal(dict(table), {"id": ["007", "008"], "start_time": [0.5, 2], "x": [-1.25, np.nan]})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,z\n1,2\n", "no column named y; line 1 has 'x', 'z'"),
        ("x,y,X\n1,2,3\n", "more than one column is named x"),
        ("x,y\n1,2\n\n3,four\n", "line 4, column y: 'four'"),
        ("x,y\n1,1_0\n", "'1_0' is not"),
        ("x,y\n0,5,0,25\n", "line 2: 4 cells"),
        ('x,y\n"1,234",2\n', "decimal or thousands"),
        ("x;y\n1.234;0,5\n", "decimal or thousands"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("x,y\n1,2\n".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_messages_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(EyesError, match=rf"table\.csv.*{cause}"):
        read(content, ["x", "y"])


@pytest.mark.parametrize(
    ("header", "line", "times", "cause"),
    [
        (b"x\n", b"1\n", 10_000_001, "10,000,000 rows"),
        (b"x\n", b"1,", 5 << 20, "line of more than 4 MB"),
        (b"x" + b"".join(b",c%d" % n for n in range(9999)), b"\n1", 20_000, "100,000,000 cells"),
    ],
    ids=["rows", "line", "cells"],
)
def test_a_table_past_a_limit_is_refused(read, header, line, times, cause):
    with pytest.raises(EyesError, match=cause):
        read(header + line * times, ["x"])


def test_other_columns_take_the_type_of_their_cells(read):
    table = read("T,note,ok\n1,a,TRUE\n2,3,false\n", ["t_s", "z"], optional=["z"], aliases={"t": "t_s"})
    np.testing.assert_equal(dict(table), {"t_s": [1, 2], "note": ["a", "3"], "ok": [1, 0]})
    with pytest.raises(EyesError, match="line 2, column note"):
        read("t,note\n1,a\n", ["t", "note"])


@given(st.lists(st.tuples(st.text('ab=,;"\n-é', min_size=1).map(str.strip), st.integers(-(10**7), 10**7)), min_size=1))
def test_what_we_write_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    table = Table.from_rows({"name": name, "value": value / 1000} for name, value in rows)
    table.write_csv(path)
    np.testing.assert_equal(read_table(path, ["value"], ["name"]), table)


@given(st.text('xy1,.;\t"\n\r -e\0'))
def test_any_text_is_read_or_refused(read, content):
    try:
        table = read("x,y\n" + content, ["x"])
    except EyesError:
        return
    assert len(table["x"]) == len(table["y"]) > 0
