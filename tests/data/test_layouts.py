"""Text files and sheets that are laid out for people: spaces, notes, further headers, months, durations."""

import datetime as dt
import threading

import pytest
import xlsxwriter

from c45_polars import C45Classifier, read_table

ROWS = [(k, f"w{k % 3}", k + 0.5, "pq"[k % 2]) for k in range(12)]


@pytest.fixture
def write(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


@pytest.fixture
def sheet(tmp_path):
    def save(rows, number_format="General"):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            page, style = book.add_worksheet(), book.add_format({"num_format": number_format})
            for line, row in enumerate(rows):
                page.write_row(line, 0, row, style)
        return tmp_path / "t.xlsx"

    return save


def lines(form, rows=(("n", "w", "f", "y"), *ROWS)):
    return "".join(form.format(*row) + "\n" for row in rows)


@pytest.mark.parametrize("word", ["€x", "≥6", "中文", "é"])
def test_utf8_is_utf8(word, write):
    assert read_table(write("x,y\n" + f"{word},a\n" * 200))["x"][0] == word


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {} {} {}"),
        lines("{:>4} {:<5} {:>7}  {:<3}"),
        lines('{} "{}" {} "{}"'),
        lines("{}   {}   {}\t{}").replace("w0", "0").replace("w1", "1").replace("w2", "2"),
        lines("{} {} {} {}").replace(".", ","),
        "Loans of the year 2024\n\n" + lines("{} {} {} {}") + "\nAll figures are our own estimates\n",
    ],
    ids=["one", "aligned", "quoted", "a tab", "decimal commas", "title and note"],
)
def test_spaces_separate(text, write):
    table = read_table(write(text))
    assert table.columns == ["n", "w", "f", "y"]
    assert table.drop("w").rows() == [(n, f, y) for n, _, f, y in ROWS]


def test_spaces_between_thousands_do_not(write):
    assert read_table(write("x\n1 000\n2 500\n"))["x"].to_list() == [1000, 2500]


def test_spaces_without_a_header_or_numbers_or_a_cell(write):
    assert read_table(write(lines("{} {} {} {}", ROWS)), has_header=False).rows() == ROWS
    assert read_table(write("a b y\nu v p\nv u q\n")).shape == (2, 3)
    with pytest.raises(ValueError, match="line 14: 3 cells"):
        read_table(write(lines("{} {} {} {}") + "12 w0 p\n"))
    with pytest.raises(ValueError, match=r"one column or two.*separator"):
        read_table(write("home town\nNew York\nSan Jose\n"))


@pytest.mark.parametrize(
    "cells", [["36 months", "60 months"], ["12 High St", "9 Low Rd"], ["Ann Lee", "Bo Li"]]
)
def test_spaces_within_cells_do_not(cells, write):
    assert read_table(write("\n".join(["x", *cells * 5])))["x"].to_list() == cells * 5
    assert read_table(write("the x,y\n" + lines("{}, 1", zip(cells * 5))))["the x"].to_list() == cells * 5


@pytest.mark.parametrize(
    "notes",
    [
        "\n\nFunded under policy 1: 4600\nFunded under policy 2: 0\n",
        "Source: a survey, 2024\n",
        ",,,\nAll figures are estimates,,,\n",
        '\n"Rounded, as a rule"\nEND\n',
        "\nNote: a, b, c, d, e and f are left out\n",
        "(12 rows)\n",
        ",,,\nConfidential,,,\n",
        "\n--------\nby hand\n",
        "\nFrom the bureau, Leeds, May, 2020\n",
        "# made by hand\n",
    ],
)
def test_notes_below_the_table(notes, write):
    assert read_table(write(lines("{},{},{},{}") + notes)).rows() == ROWS


def test_notes_below_a_sheet(sheet):
    assert read_table(sheet([list("nwfy"), *ROWS, [], ["Source: a survey"], ["2024"]])).rows() == ROWS


def test_a_last_case_is_no_note(write):
    text = lines("{1},{0},{2},{3}")
    for last in ("New York,,,", "\nw1,,,", ",12,,", 'w1,1,1.5,"p\n\nSource: me"'):
        assert len(read_table(write(text + last))) == 13
    for last in ("New York,3", "\nw1,3", "\nw9,3,1.5"):
        with pytest.raises(ValueError, match="cells, but the table has 4"):
            read_table(write(text + last))


@pytest.mark.parametrize("further", ["count,word,size,class\n", ",,(cm),\n", "a,b,c,d\nkg,,m,\n"])
def test_further_header_rows_are_named(further, write):
    path, count = write("n,w,f,y\n" + further + lines("{},{},{},{}", ROWS)), further.count("\n")
    with pytest.raises(ValueError, match=rf"line 2: .*second header.*skip_rows \(--skip-rows\) to {count}"):
        read_table(path)
    assert read_table(path, skip_rows=count).rows() == ROWS


@pytest.mark.parametrize(
    "spelling", ["%b-%Y", "%B %Y", "%b-%y", "%b%Y", "%b. %Y", "%Y-%m", "%m/%Y", "%Y-%b", "%YM%m", "%d%b%Y"]
)
def test_months_are_dates(spelling, write):
    months = [dt.date(2009 + k // 12, 1 + k % 12, 1) for k in range(30)]
    text = "".join(f"{month:{spelling}},{'pq'[month.year > 2009]}\n" for month in months)
    path = write("m,y\n" + text.replace("Sep.", "Sept."))
    assert read_table(path)["m"].to_list() == months
    assert C45Classifier().fit(path, "y").predict(write(f"m,z\n{months[-1]:{spelling}},0\n")).tolist() == [
        "q"
    ]


@pytest.mark.parametrize(
    "cells", [["2010-11", "2011-12"], ["Item-2011", "Part-2012"], ["1234-05", "1235-06"]]
)
def test_seasons_and_codes_are_not(cells, write):
    assert read_table(write("x,y\n" + lines("{},a", zip(cells))))["x"].to_list() == cells


@pytest.mark.parametrize("hours", [[30, 4, 100.5], [1, 2.25]])
def test_a_sheets_durations(hours, sheet):
    path = sheet([["v", "y"], *([own / 24, "p"] for own in hours)], "[h]:mm")
    assert read_table(path)["v"].to_list() == [dt.timedelta(hours=own) for own in hours]


def test_durations_as_text(write):
    table = read_table(write("v,y\n30:00:00,p\n4:00:01.5,p\n-1 days +23:00:00,p\n,p\n"))
    assert table["v"].dt.total_milliseconds().to_list() == [108_000_000, 14_401_500, -3_600_000, None]


def test_a_sheets_numbers_under_decimal_comma(sheet):
    path = sheet([["v", "y"], *([value, "p"] for value in (1.5, 4.125, 3, "2,25", "1.000", 1.5e-7, -9.9))])
    table = read_table(path, decimal_comma=True, null_values="-9.9")
    assert table["v"].to_list() == [1.5, 4.125, 3, 2.25, 1000, 1.5e-7, None]


@pytest.mark.filterwarnings("ignore:column .* alone gives the class")
def test_one_job_starts_no_thread(write, monkeypatch):
    path = write("a,b,y\n" + "1,1,p\n2,1,q\n" * 15_000)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    assert C45Classifier(n_jobs=1).fit(path, "y").score(path, "y") == 1
    assert not started
