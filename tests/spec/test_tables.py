import datetime as dt
import json
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from vibenb.spec.definition import from_python
from vibenb.spec.resolve import resolve

ROWS = [
    {"input": "Hi {{zip}},\nbye", "zip": "02134", "country": "NA", "expected": "yes"},
    {"input": "Café", "zip": "7", "country": "NO", "expected": "no"},
]
CLEAN = 'input,zip,country,expected\n"Hi {{zip}},\nbye",02134,NA,yes\nCafé,7,NO,no\n'
SEMICOLONS = 'input;zip;country;expected\n"Hi {{zip}},\nbye";02134;NA;yes\nCafé;7;NO;no\n'


@pytest.fixture
def load(tmp_path):
    def load(cases, **keys):
        target = {} if "function" in keys else {"model": "m"}
        return resolve(from_python("s", tmp_path, cases=cases, **target, **keys)).cases

    return load


@pytest.fixture
def assert_same(load):
    def assert_same(table):
        cases = load(table, prompt="{{zip}} {{country}}")
        assert cases == load(ROWS, prompt="{{zip}} {{country}}")
        assert (cases[0].input, cases[0].system) == ("Hi {{zip}},\nbye", "02134 NA")

    return assert_same


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", CLEAN),
        ("c.CSV", "\ufeff" + SEMICOLONS.replace("\n", "\r\n")),
        ("c.csv", "sep=;\n" + SEMICOLONS),
        ("c.tsv", SEMICOLONS.replace(";", "\t")),
        ("c.csv", "Cases, March\n\n" + SEMICOLONS + ";;;\n\n"),
        ("c.csv", CLEAN.replace("input,zip,country", " Input ,ZIP,Country ")),
        ("c.csv", SEMICOLONS.replace(";", ", ")),
        ("c.csv", pd.DataFrame(ROWS).to_csv()),
        ("c.json", json.dumps({"cases": ROWS})),
        ("c.jsonl", "\r\n\r\n".join(map(json.dumps, ROWS))),
        (
            "c.yaml",
            '- {input: "Hi {{zip}},\\nbye", zip: 02134, country: NA, expected: yes}\n'
            "- {input: Café, zip: '7', country: NO, expected: no}",
        ),
    ],
)
def test_text_files_as_people_save_them_give_the_same_cases(write, assert_same, name, text):
    table = write(name, text.encode())
    assert_same(table)


def test_dataframes_and_parquet_give_the_same_cases(tmp_path, assert_same):
    frame = pd.DataFrame(ROWS, index=[5, 3])
    frame.to_parquet(tmp_path / "c.parquet")
    assert_same(frame)
    assert_same("c.parquet")


def test_a_workbook_is_read_from_its_one_table(tmp_path, assert_same, load, refusal):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("March")
    for row in (["Cases"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)):
        sheet.append(row)
    book.save(tmp_path / "c.xlsx")
    assert_same("c.xlsx")
    other = book.create_sheet("April")
    other.append(["input", "due", "count"])
    other.append(["x", dt.date(2024, 3, 4), 3])
    other.append(["y", None, 4])
    other.merge_cells("B2:B3")
    book.save(tmp_path / "c.xlsx")
    assert "c.xlsx#March" in refusal(load, "c.xlsx")
    assert load("c.xlsx#April", prompt="{{due}} {{count}}")[1].system == "2024-03-04 4"


def test_a_dataframes_blanks_dates_and_index_read_as_they_look(load):
    frame = pd.DataFrame(
        {"input": ["a", "b"], "n": [3, None], "due": pd.to_datetime(["2024-03-04", None])},
        index=pd.Index([10, 11], name="id"),
    )
    cases = load(frame, prompt="{{n}}/{{due}}", variables={"n": "none"})
    assert [(case.id, case.system) for case in cases] == [("10", "3/2024-03-04"), ("11", "none/")]


def test_a_function_gets_the_very_object(load, refusal):
    payload, client = {"a": [1]}, object()
    first, second = load([{"input": payload}, {"id": "x", "input": client}], function=print)
    assert first.input is payload
    assert second.input is client
    assert "give the case an `id`" in refusal(load, [{"input": client}], function=print)


def test_columns_and_an_input_template_adapt_a_layout(write, load, refusal):
    table = write("c.csv", 'Question,Answer,tags\nWhy?,"{""a"": 1}","x, y"\n')
    (case,) = load(table, input="Q: {{question}}", columns={"expected": "answer"})
    assert (case.input, case.tags) == ("Q: Why?", ("x", "y"))
    assert case.own == {"variables": {"question": "Why?"}, "expected": {"a": 1}}
    assert "Did you mean `Answer`?" in refusal(load, table, columns={"input": "answr"})


def test_a_folder_gives_a_case_for_each_document(write, load):
    write("docs/2024/march.txt", b"Total {{x}}\r\n")
    write("docs/.DS_Store", b"\0")
    scan = write("docs/scan.pdf", b"%PDF\xff")
    cases = load("docs", function=print)
    assert [(case.id, case.input) for case in cases] == [("2024/march", "Total {{x}}\n"), ("scan", scan)]
    scan.write_bytes(b"%PDF\xfe")
    assert load("docs", function=print)[1].own != cases[1].own
    assert [file.path for file in load("docs")[1].files] == [scan]


@pytest.mark.parametrize("key", ["ideal", "target", "answer"])
def test_chat_lines_become_turns_with_an_expected_answer(write, load, key):
    turns = [{"role": "system", "content": "s"}, {"role": "user", "content": "{{u}}"}]
    (case,) = load(write("c.jsonl", json.dumps({"input": turns, key: ["4", "four"]})))
    assert (case.turns, case.input, case.own["expected"]) == (turns, None, "4")
    assert case.checks[0].rules["$"].alternatives == ["four"]


def test_promptfoo_columns_become_checks_labels_and_tags(write, load):
    first, second = load(
        write(
            "c.csv",
            "input,__expected1,__expected2,__description,__metadata:level,__threshold\n"
            'a,icontains: Hi,"contains-any:a.b,c",Greets,high,1\n'
            "b,Note: hello,llm-rubric:Polite,,,\n",
        )
    )
    assert [(check.type, check.value, check.case_sensitive) for check in first.checks] == [
        ("contains", "Hi", False),
        ("regex", r"a\.b|c", True),
    ]
    assert (first.label, first.tags) == ("Greets", ("level:high",))
    assert [check.type for check in second.checks] == ["exact_match", "llm_judge"]
    assert second.own == {"input": "b", "expected": "Note: hello"}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("c.csv", "input\na\nCafé".encode("cp1252"), "c.csv, line 3: this is not UTF-8"),
        ("c.csv", "input\na".encode("utf-16"), "CSV UTF-8"),
        ("c.csv", 'input,x\n"open,1\nb,2\n', "line 2: a quoted cell"),
        ("c.csv", "input,x\na,1\nHello, world,2\n", "line 3: cell 3 has no column name"),
        ("c.csv", "input,x,x\na,1,2\n", "two columns are named `x`"),
        ("c.csv", "input,x\n,1\n", "line 2: the `input` is empty"),
        ("c.csv", "input\n", "holds no cases"),
        ("c.csv", "```csv\ninput\na\n```", "Markdown fence"),
        ("c.csv", "input\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", "line 2: this is an unresolved"),
        ("c.csv", "question\na\n", '`input: "{{question}}"`'),
        ("c.csv", "input,expeted\na,b\n", "Did you mean `expected`?"),
        ("c.csv", "input,__expected\na,similar(0.8):b\n", "has no equivalent"),
        ("c.csv", "input,__expected\na,javascript:true\n", "has no equivalent"),
        ("c.csv", "input,__expected\na,contains:\n", "`value` is empty"),
        ("c.csv", "input,__threshold,__expected\na,0,contains:b\n", "`__threshold` is 0"),
        ("c.csv", "input,__config:x\na,1\n", "not supported"),
        ("c.jsonl", '{"input": "a"}\n{"input": \n', "line 2: this is not valid JSON"),
        ("c.jsonl", '{"input": "a", "expect": [{"type": "regx"}]}', "Did you mean `regex`?"),
        pytest.param("c.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("c.yaml", "- input: a\n- input: a\n", "c.yaml, line 2"),
        ("c.xlsx", "not a workbook", "not a readable spreadsheet"),
        ("c.parquet", "not parquet", "not a readable Parquet"),
    ],
)
def test_a_table_that_cannot_be_honoured_is_refused(write, load, refusal, name, content, words):
    assert words in refusal(load, write(name, content))


def test_csv_and_jsonl_need_no_pandas(write):
    write("c.csv", CLEAN)
    write("c.jsonl", json.dumps(ROWS[0]))
    code = (
        "import pathlib, sys; from vibenb.spec import definition, resolve\n"
        "for name in ('c.csv', 'c.jsonl'):\n"
        "    resolve.resolve(definition.from_python('s', pathlib.Path(), model='m', cases=name))\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_code_that_its_format_pads_is_read_as_shown_and_a_total_is_no_case(tmp_path, write, load, refusal):
    formats = {"zip": "00000", "ssn": r"000\-00\-0000", "invoice": '"INV-"000', "amount": "0.00"}
    book = openpyxl.Workbook()
    for row in ([], [None, "input", *formats], [None, "Total", *[2134] * 4], [None, "b", 7, 7, 7, 1.5]):
        book.active.append(row)
    for cells in book.active["C3:F4"]:
        for cell, code in zip(cells, formats.values(), strict=True):
            cell.number_format = code
    book.save(tmp_path / "c.xlsx")
    cases = load("c.xlsx", prompt="{{zip}} {{ssn}} {{invoice}} {{amount}}")
    assert [case.system for case in cases] == [
        "02134 000-00-2134 INV-2134 2134",
        "00007 000-00-0007 INV-007 1.5",
    ]
    book.active.append([None, "Total", None, None, None, 2135.5])
    book.save(tmp_path / "c.xlsx")
    assert "c.xlsx, row 5: this last row looks like a total" in refusal(load, "c.xlsx")
    write("c.csv", "input;amount\na;1\nb;2\nGrand total;3,00 €\n;\n")
    assert "c.csv, line 4: this last row" in refusal(load, "c.csv")
    write("c.csv", "id,input\nnet,What is due?\ntotal,What is the total?\n")
    assert len(load("c.csv")) == 2
