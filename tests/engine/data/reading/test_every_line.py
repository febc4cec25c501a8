"""Headings, titles, summaries, remarks, stray quotes and code pages around a clean table."""

import csv
import io

import pytest

from engine.data.core.options import AmbiguousFile
from engine.data.reading.formats import delimited
from engine.data.reading.proposals import propose_roles
from engine.data.reading.read import read_table
from tests.reading_helpers import cells, contents, read, workbook, written

NAMES = ["shop", "units", "price", "sold"]
ROWS = [
    [("north", "south", "east")[n % 3], 3 + n * 7 % 11, 10.5 + n * 5 % 13, ("yes", "no")[n % 2]]
    for n in range(24)
]
UNITS, PRICES = ([row[at] for row in ROWS] for at in (1, 2))
GAP = [None] * 4
PAGES = {
    "questions": [NAMES, ["Which shop?", "How many?", "At what price?", "Was it sold?"], *ROWS],
    "import ids": [NAMES, NAMES, ['{"ImportId":"QID1"}'] * 4, *ROWS],
    "responses": [NAMES, ["Response", "Open-Ended Response", None, "Response"], *ROWS],
    "kinds and roles": [
        NAMES,
        ["north south east", "c", "continuous", "d"],
        [None] * 3 + ["class"],
        *ROWS,
    ],
    "units and types": [
        NAMES,
        [None, "pieces", "euro", None],
        ["text", "int", "float", "text"],
        *ROWS,
    ],
    "a stamp": [["Printed", None, "2025-03-03", None], NAMES, *ROWS],
    "titled blocks": [
        ["First half"],
        NAMES,
        *ROWS[:12],
        GAP,
        ["Second half"],
        ["(provisional)"],
        GAP,
        NAMES,
        *ROWS[12:],
    ],
    "a small table above": [
        ["account", "from", "to", "balance"],
        ["A-1", 1, 31, 99.5],
        GAP,
        NAMES,
        *ROWS,
    ],
    "two small tables above": [
        ["Report"],
        GAP,
        ["kind", "n"],
        ["a", 1],
        ["b", 2],
        GAP,
        ["x", "y", "z"],
        [1, 2, 3],
        GAP,
        ["Sales"],
        NAMES,
        *ROWS,
    ],
    "a small table below": [NAMES, *ROWS, GAP, ["shop", "visits"], ["north", 120], ["south", 80]],
    "labelled summaries": [
        NAMES,
        *ROWS,
        ["Total", sum(UNITS), sum(PRICES)],
        ["Mean", round(sum(UNITS) / 24, 2), round(sum(PRICES) / 24, 1)],
        ["Max", max(UNITS), max(PRICES)],
    ],
    "unlabelled sums": [NAMES, *ROWS, [None, sum(UNITS), sum(PRICES), None]],
    "one unlabelled mean": [NAMES, *ROWS, GAP, [None, None, sum(PRICES) / 24, None]],
    "summaries and a source": [
        NAMES,
        *ROWS,
        GAP,
        ["Average", 8, 16.3],
        ["St. dev.", 3.2, 3.9],
        GAP,
        ["Source: the tills"],
    ],
    "remarks": [
        NAMES,
        *ROWS,
        [None, "counted by hand", None, None],
        [None, None, "net", "to be checked"],
    ],
    "a remark under the last column": [
        NAMES,
        *ROWS,
        GAP,
        [None, None, None, "ask about the last two"],
    ],
}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[None] * (len(NAMES) - len(row))] for row in rows)
    return text.getvalue()


@pytest.mark.parametrize("saved", ["csv", "xlsx"])
@pytest.mark.parametrize("page", PAGES)
def test_only_the_table_is_read_and_the_rest_is_named(tmp_path, page, saved):
    clean = contents(read(tmp_path, as_csv([NAMES, *ROWS])))
    rows = PAGES[page]
    table = read(tmp_path, as_csv(rows)) if saved == "csv" else read_table(workbook(tmp_path, rows))
    assert contents(table) == clean
    assert any(note.startswith("Skipped") for note in table.notes)


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, ["Max", 4, 11.5, "no"]],
        [*ROWS, [None, 4, 11.5, None]],
        [*ROWS, [None, max(UNITS), max(PRICES), None]],
        [*ROWS, GAP, ["west", 4, 11.5, None], ["north", 5, 12.5, None]],
        [*ROWS, ["far west", None, None, "no"], ["north", None, None, None]],
        [["west", None, None, "maybe"], *ROWS],
        [*ROWS[:3], GAP, *ROWS[3:]],
        [*ROWS[:9], ["north", None, None, None], *ROWS[9:]],
    ],
)
def test_odd_rows_of_data_stay(tmp_path, rows):
    assert read(tmp_path, as_csv([NAMES, *rows])).row_count == sum(row != GAP for row in rows)


def test_headings_give_labels_kinds_and_roles(tmp_path):
    assert read(tmp_path, as_csv(PAGES["questions"]))["units"].spec.label == "How many?"
    table = read(
        tmp_path, "y\tzone\tnote\tx\nd\td\ts\tc\nclass\t\tmeta\t\na\t1\tp\t2\nb\t2\tp\t3\n", "t.tab"
    )
    roles = propose_roles(table)
    assert (table["zone"].levels, roles.target, roles.identifiers) == (("1", "2"), "y", {"note"})


def test_a_question_with_several_answers(tmp_path):
    text = "ID,Pets?,,Age?\n,Cat,Dog,Response\n" + "7,Cat,,young\n8,,Dog,old\n" * 3
    assert [spec.name for spec in read(tmp_path, text).specs] == [
        "ID",
        "Pets? Cat",
        "Pets? Dog",
        "Age?",
    ]


def test_a_title_among_numbered_rows(tmp_path):
    table = read(tmp_path, "day,x,y\n" + "1,2,a\n" * 5 + "Second week\n" + "2,3,b\n" * 5)
    assert table.row_count == 10 and table.notes == (
        "Skipped 1 title among the rows: “Second week”.",
    )


def test_keel(tmp_path):
    head = (
        "@relation r\n@attribute Y{a,b}\n@attribute X real[0.0,9.0]\n@inputs X\n@output Y\n@data\n"
    )
    table = read(tmp_path, head + "a, 1.5\nb, <null>\n", "r.dat")
    assert cells(table["X"]) == ["1.5", ""] and propose_roles(table).target == "Y"


@pytest.mark.parametrize("rows", [30, 3_000])
def test_a_stray_quote_swallows_no_rows(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 4_000)
    lines = [
        f'{n},"a, b",item,{n % 7}' if n % 5 == 0 else f"{n},c,item,{n % 7}" for n in range(rows)
    ]
    lines[11], lines[13] = '11,c,"tall,4', '13,c,pipe 2",6'
    lines[22] = '22,c,"open,1'
    table = read(tmp_path, "\n".join(["n,kind,item,size", *lines, ""]))
    assert table["n"].values.tolist() == list(range(rows))
    assert set(table["item"].levels) == {"item", '"tall', 'pipe 2"', '"open'}
    assert "line 13 and 24" in table.notes[0].replace("lines", "line")


def test_cells_of_several_lines_stay_whole(tmp_path):
    table = read(tmp_path, "id,name,address\n" + '1,Ann,"2 High St\nLeeds, Yorkshire, UK"\n' * 4)
    assert table.row_count == 4 and table.notes == ()


def test_lines_of_words_inside_a_quote_are_asked_about(tmp_path):
    with pytest.raises(AmbiguousFile, match=r"lines 3 to 5.*--quote none") as raised:
        read(tmp_path, 'a,b\np,q\n"r,s\nt,u\nv",w\n')
    tables = [read_table(tmp_path / "table.csv", each.options) for each in raised.value.choices]
    assert [table.row_count for table in tables] == [4, 2]


def test_text_wrapped_for_spreadsheets(tmp_path):
    table = read(tmp_path, 'code,n\n"=""007""",="1.5"\n="010",2\n')
    assert contents(table) == [
        ("code", "nominal", ["007", "010"]),
        ("n", "continuous", ["1.5", "2"]),
    ]


WORDS = {
    "cp1252": "Größe Köln München Straße",
    "latin-1": "Região São Não Preço",
    "cp1250": "Płeć mężczyzna Łódź Kraków",
    "cp1251": "Пол мужской женский Казань",
    "gb18030": "性别 北京 上海 价格",
    "cp932": "性別 東京 はい いいえ",
    "koi8-r": "Пол мужской женский Казань",
    "euc_jp": "性別 東京 はい いいえ",
    "cp949": "성별 서울 부산 남자",
    "cp950": "性別 臺北 高雄 價格",
    "cp1253": "Πόλη Αθήνα ναι όχι",
    "cp1254": "Şehir İstanbul hayır Muğla",
    "cp1255": "עיר חיפה כן לא",
    "cp1256": "المدينة القاهرة نعم لا",
}


@pytest.mark.parametrize("encoding", WORDS)
def test_code_pages(tmp_path, encoding):
    name, *levels = WORDS[encoding].split()
    text = f"{name};n\n" + "".join(f"{levels[n % 3]};{n * 37}\n" for n in range(60))
    table = read_table(written(tmp_path, text, encoding=encoding))
    assert set(table[name].levels) == set(levels)


def test_an_unsure_code_page_is_asked_about_with_its_words(tmp_path):
    with pytest.raises(AmbiguousFile, match=r"--encoding cp1251 \(Cyrillic: Київ") as raised:
        read_table(written(tmp_path, "city,n\nКиїв,1\n", encoding="cp1251"))
    choice = next(each for each in raised.value.choices if each.sample == "Київ")
    assert read_table(tmp_path / "table.csv", choice.options)["city"].levels == ("Київ",)
