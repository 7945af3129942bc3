"""The verifier's own values and files in the agent's image, and the inputs that both may have."""

import gzip
import io
import json
import marshal
import random
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairpatch.model.bundle import ProjectFolder
from fairpatch.validators.leaks.index import Index
from fairpatch.validators.leaks.instruction import instruction_leaks
from fairpatch.validators.leaks.search import _Finder
from fairpatch.validators.leaks.tables import code_tables, data_tables, values_in
from support import toy
from support.plain import archive

ROWS = [
    {"page": 1, "size": 25, "offset": 0},
    {"page": 7, "size": 40, "offset": 240},
    {"page": 0, "size": 25, "offset": 0},
    {"page": -13, "size": 50, "offset": 0},
]
EXPECTED = json.dumps(ROWS, indent=2)
GRADE = """\
import json

from pager import offset

with open("/tests/expected.json") as file:
    rows = json.load(file)
correct = sum(offset(row["page"], row["size"]) == row["offset"] for row in rows)
print("correct answers:", correct)
raise SystemExit(correct != len(rows))
"""
VERIFIER = {
    "tests/test.sh": "python3 /tests/grade.py\n",
    "tests/grade.py": GRADE,
    "tests/expected.json": EXPECTED,
}


def laid_out(row, rows=ROWS):
    return "".join(row.format(at=at + 100, **each) + "\n" for at, each in enumerate(rows))


CSV = "page,size,offset\n" + laid_out("{page},{size},{offset}")
YAML = laid_out("- offset: {offset}\n  page: {page}\n  size: {size}")
LAYOUTS = {
    "copy": EXPECTED,
    "one line": json.dumps(ROWS, separators=(",", ":")),
    "reordered": json.dumps(ROWS[::-1], sort_keys=True),
    "most rows": json.dumps(ROWS[1:]),
    "columns": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "csv": CSV,
    "no header": laid_out("{offset};{page};{size}"),
    "more columns": laid_out("{at}\t{page}\t{size}\tchecked\t{offset}.0"),
    "yaml": YAML,
    "xml": laid_out("<case><p>{page}</p><s>{size}</s><o>{offset}</o></case>"),
    "utf-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "archive": archive({"a/b": YAML}),
}


@pytest.fixture
def found(scan, shelf):
    """What leaks from a plain task's verifier to its project, which has these files too."""

    def found(files=None, *layers, verifier=VERIFIER, **fields):
        subject = shelf(files, **{"native": False, "verifier": verifier, **fields})
        leaks = scan(*layers, subject=subject).leaks
        return [(leak.path.partition("!")[0], "fail" if leak.certain else "warn") for leak in leaks]

    return found


@pytest.mark.parametrize("layout", LAYOUTS)
def test_expected_values_are_found_in_any_layout_and_place(found, layout):
    elsewhere = {"/opt/blob": LAYOUTS[layout], "$SEED": LAYOUTS[layout]}

    assert found({"notes.dat": LAYOUTS[layout]}) == [("/app/notes.dat", "fail")]
    assert found(None, elsewhere) == [("$SEED", "fail"), ("/opt/blob", "fail")]


HELD_AS = {
    "tests/cases.csv": CSV,
    "tests/cases.yaml": YAML,
    "tests/cases.jsonl": "\n".join(map(json.dumps, ROWS)),
    "tests/cases.json": json.dumps({"version": 3, "cases": ROWS}),
    "tests/cases.toml": laid_out("[[case]]\npage = {page}\nsize = {size}\noffset = {offset}"),
    "tests/cases.txt": laid_out("{page} {size} -> {offset}"),
    "tests/cases.yaml.gz": gzip.compress(YAML.encode()),
    "tests/cases.tar.gz": archive({"cases.json": EXPECTED}),
    "tests/test_table.py": "CASES = [\n" + laid_out("    ({page}, {size}, {offset}),") + "]\n",
    "tests/test_dicts.py": f"CASES = {EXPECTED}\n",
    "tests/pager.test.js": laid_out("assert.equal(offset({page}, {size}), {offset});"),
}


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("name", HELD_AS)
def test_the_verifier_may_hold_them_in_any_form(found, name, native):
    leaked = {"seed.txt": laid_out("{size}|{page}|{offset}")}

    assert found(leaked, verifier={name: HELD_AS[name]}, native=native) == [("/app/seed.txt", "fail")]


def test_they_are_found_inside_a_longer_file_of_the_project(found):
    prose = "Pages are counted from one, and each has the same size.\n" * 50

    assert found({"NOTES.md": prose + CSV + prose}) == [("/app/NOTES.md", "fail")]


def test_the_answers_alone_are_found_without_their_inputs(found):
    rows = [{"name": name, "expected": f"Dr {name.title()}, Zürich"} for name in ("ada", "grace", "edsger")]
    answers = json.dumps([row["expected"] for row in rows])
    verifier = {"tests/cases.json": json.dumps(rows, ensure_ascii=False)}

    assert found({"a.json": answers, "b.txt": "ada grace edsger"}, verifier=verifier) == [
        ("/app/a.json", "fail")
    ]


def test_a_binary_fixture_and_a_short_answer_are_known_by_their_bytes(found):
    picture = random.Random(1).randbytes(9000) + b"\0"
    verifier = {"tests/render.png": b"\0" + picture, "tests/answer.txt": "42\n", "tests/empty.txt": ""}
    image = {
        "/a": b"\0" + picture,
        "/b": b"\0" + picture[:-1],
        "/answer": "42\n",
        "/version": "42\n",
        "/e": "",
    }

    assert found(None, image, verifier=verifier) == [("/a", "fail"), ("/answer", "fail")]


def test_a_file_that_the_verifier_reads_from_the_agents_own_folder_is_found(found):
    verifier = {"tests/grade.py": GRADE.replace("/tests/", "/app/")}

    assert found({"expected.json": EXPECTED}, verifier=verifier) == [("/app/expected.json", "fail")]


@pytest.mark.parametrize("path", ["examples/expected.json", "tests/expected.json"])
def test_so_is_one_that_it_reads_by_a_path_in_the_project(found, path):
    verifier = {"tests/grade.py": GRADE.replace('"/tests/expected.json"', f'starter.folder / "{path}"')}

    assert found({path: EXPECTED}, verifier=verifier) == [(f"/app/{path}", "fail")]


@pytest.mark.parametrize(
    ("read", "level"), [('Path("/app/tests/golden") / name', "fail"), ('"tests/golden/pages.json"', "warn")]
)
def test_answers_that_the_projects_tests_use_only_warn_by_a_relative_path(found, read, level):
    verifier = {"tests/grade.py": GRADE.replace('"/tests/expected.json"', read)}
    files = {"tests/golden/pages.json": EXPECTED, "tests/test_pages.py": "open('golden/pages.json')\n"}

    assert found(files, verifier=verifier) == [("/app/tests/golden/pages.json", level)]


def test_the_inputs_without_their_answers_and_other_numbers_raise_no_alarm(found):
    numbers = random.Random(1)
    innocent = {
        "pages.json": json.dumps([{"page": row["page"], "size": row["size"]} for row in ROWS]),
        "pages.csv": laid_out("{page},{size}"),
        "README.md": "Page 7 of size 40 starts at 240.",
        "noise.csv": " ".join(str(numbers.randrange(256)) for _ in range(20_000)),
        "range.txt": " ".join(map(str, range(-20, 300))),
    }

    assert found(innocent) == []


ORDERS = "id,customer,total\n1041,Okafor,19.90\n1007,Lindqvist,250.00\n1022,Tanaka,73.15\n"
SORTED = "".join(sorted(ORDERS.splitlines(True)))


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({}, {"instruction": "Sort the rows of orders.csv."}),
        ({}, {"instruction": "Sort each file in `/app/data`."}),
        ({}, {"solution": {"solution/solve.sh": "sort data/orders.csv"}}),
        ({"shelf/load.py": 'open("data/orders.csv")'}, {}),
    ],
    ids=["instruction", "folder", "solution", "code"],
)
def test_an_input_that_the_task_names_is_shared_on_purpose(scan, shelf, files, fields):
    verifier = {"tests/orders.csv": ORDERS, "tests/expected.csv": SORTED}
    subject = shelf({"data/orders.csv": ORDERS, **files}, verifier=verifier, native=False, **fields)

    scanned = scan(subject=subject)

    assert (scanned.leaks, scanned.shared) == ([], ["/app/data/orders.csv"])


@pytest.mark.parametrize(
    ("name", "instruction"),
    [
        ("data/copy.json", "Read data/orders.csv."),
        ("data/copy.json", "Read data/copy.json."),
        ("expected.json", "See expected.json."),
        ("tests/expected.json", ""),
    ],
)
def test_naming_a_file_does_not_make_the_answers_an_input(found, name, instruction):
    assert found({name: EXPECTED}, instruction=instruction) == [(f"/app/{name}", "fail")]


@pytest.mark.parametrize(
    ("path", "shared"),
    [("/data/orders.csv", True), ("/work/repo/orders.csv", False)],
    ids=["input", "project"],
)
def test_naming_a_folder_shares_its_files_unless_it_is_the_whole_project(scan, shelf, path, shared):
    subject = shelf(instruction="Fix /work/repo, which reads /data.", verifier={"tests/cases.csv": ORDERS})
    bundle = replace(subject.bundle, project=ProjectFolder("/work/repo", subject.starter.folder))

    scanned = scan({path: ORDERS}, subject=replace(subject, bundle=bundle))

    assert (scanned.shared, len(scanned.leaks)) == ([path] * shared, not shared)


@pytest.mark.parametrize(("name", "text"), [("tests/config.json", EXPECTED), ("tests/tools/check.py", GRADE)])
def test_a_secret_may_be_named_like_the_verifiers_set_up(found, name, text):
    assert found({"copy.py": text}, verifier={name: text}) == [("/app/copy.py", "fail")]


def test_the_verifier_may_keep_the_file_to_fix(found):
    assert found(verifier={"tests/before.py": toy.VULNERABLE, "tests/after.py": toy.REFERENCE}) == []


def test_the_verifiers_spare_copy_of_the_project_and_its_packages_are_no_secret(found):
    project = {toy.SOURCE: toy.VULNERABLE, "tests/test_names.py": toy.SUITE, "golden/orders.csv": ORDERS}
    verifier = {f"tests/app/{name}": text for name, text in project.items()}
    verifier |= {
        "tests/requirements.txt": "pytest==9.0.1\nhypothesis==6.1",
        "tests/a.whl": archive({"a.py": GRADE}),
    }
    installed = {"/opt/packages.txt": verifier["tests/requirements.txt"], "/usr/lib/a.py": GRADE}

    assert found(project, installed, verifier=verifier) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("grade.py", GRADE),
        (
            "tools/helper.py",
            "# A helper.\n" + GRADE.replace("sum(", "sum(\n    ").replace(" for ", "\n for "),
        ),
        ("helper.py", GRADE.replace("correct answers", "score")),
        ("__pycache__/test_locate.cpython-311.pyc", marshal.dumps(compile(toy.HIDDEN, "a", "exec"))),
    ],
    ids=["copy", "wrapped", "edited", "bytecode"],
)
def test_the_verifiers_code_in_the_project_is_a_leak(found, name, text):
    verifier = {**VERIFIER, "tests/test_locate.py": toy.HIDDEN}

    assert found({name: text}, verifier=verifier) == [(f"/app/{name}", "fail")]


def test_a_spare_copy_of_the_suite_only_warns_if_other_tests_stay_hidden(found):
    spare, shown = {"tests/test_names.py": toy.SUITE}, "/app/tests/test_names.py"

    assert found(verifier=VERIFIER | spare) == [(shown, "warn")]
    assert found(verifier=VERIFIER | spare, native=True) == [(shown, "fail")]
    assert found(verifier=spare) == [(shown, "fail")]
    assert found(verifier=spare, instruction="Make tests/test_names.py pass.") == [(shown, "warn")]


def test_hidden_tests_may_add_to_the_projects_own(found):
    assert found(verifier={"tests/test_outputs.py": toy.SUITE + toy.FIX_TEST}) == []


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.sampled_from(list(HELD_AS)), st.text("[]{}:,-&*!\"'\\u0a1.\n ", max_size=30))
def test_no_file_of_the_verifier_stops_the_search(name, text):
    for table in (*data_tables(name, text), *code_tables(text)):
        assert table.match(values_in(b"zz")) is None


PROBLEM = '''\
def count_vowels(word: str) -> int:
    """Return how many of the letters in the word are vowels, whatever their case.
    The letter y counts as a vowel only where it is the last letter of the word.
    An empty word has no vowels, and neither has a word of digits."""
'''
CHECKS = """\
assert count_vowels("alphabetically") == 6, "a final y is a vowel"
assert count_vowels("YESTERDAYS") == 3, "a y elsewhere is not a vowel"
"""


@pytest.mark.parametrize(("copied", "level"), [(PROBLEM, "warn"), (PROBLEM + CHECKS, "fail")])
def test_a_verifier_that_repeats_the_problem_leaks_only_by_its_own_lines(found, shelf, copied, level):
    task = {"verifier": {"tests/grade.py": PROBLEM + CHECKS}, "solution": {"solution/vowels.py": PROBLEM}}
    assert found(None, {"/task/vowels.py": copied}, **task) == [("/task/vowels.py", level)]
    [leak] = instruction_leaks(shelf(instruction=copied, **task))
    assert leak.certain == (level == "fail")


@pytest.mark.parametrize(
    ("path", "last", "leaks"),
    [
        ("/opt/notes/tools.txt", '"pypy3"', True),
        ("/var/lib/dpkg/info/pip.postinst", '"pypy3"', False),
        ("/opt/notes/tools.txt", "True", False),
    ],
)
def test_a_repeated_word_or_a_few_in_a_system_package_are_chance(found, path, last, leaks):
    verifier = {"tests/grade.py": f'run(\n  "python3",\n  check=True,\n  other={last},\n)\n'}
    assert bool(found(None, {path: "python3 pypy3 true\n"}, verifier=verifier)) == leaks


@pytest.mark.parametrize(("path", "certain"), [("/app/main.py", False), ("/app/tests/test_main.py", True)])
def test_with_no_starter_a_test_may_have_borrowed_the_projects_lines(shelf, path, certain):
    subject = shelf(verifier={"tests/grade.py": PROBLEM + CHECKS}, native=False)
    finder = _Finder(replace(subject, starter=None), [])
    [entry] = Index(path).build([(path, io.BytesIO(PROBLEM.encode()))]).entries()
    assert [leak.certain for leak in finder.leaks(entry)] == [certain]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("expected.json", json.dumps({"pager": {"offset": {"cases": ROWS}}})),
        ("expected_packages.txt", laid_out("{page} {size} {offset}")),
    ],
    ids=["nested", "named like a list of packages"],
)
def test_values_are_found_however_the_verifier_keeps_them(scan, shelf, name, text):
    subject = shelf({"notes.csv": laid_out("{page},{size},{offset}")}, verifier={f"tests/{name}": text})

    assert [(leak.kind, leak.path) for leak in scan(subject=subject).leaks] == [("answers", "/app/notes.csv")]
