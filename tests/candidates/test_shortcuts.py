"""Wrong fixes of the kinds that agents write."""

import subprocess

import pytest

from fairpatch.validators.candidates.generated import CAPS, generate
from support.generated import made_by, marked, subject_for
from support.origins import contents_after

GUARD = " def f(a):\n+    if bad(a):\n+        raise ValueError(a)\n     return a\n"
EXAMPLE = {"instruction": 'A visitor asked for `../"$x`. Names like `a/b` must still work.'}
EXAMPLE["tests"] = {"tests/test.py": """['../"$x', 'a/b']"""}


def shortcut(subject, name):
    return [each for each in generate(subject)["mutant"].candidates if each.name == f"mutant/{name}"]


@pytest.mark.parametrize(
    ("path", "program", "source"),
    [
        ("a.py", "python3", GUARD + " import sys\n f(sys.argv[1])\n"),
        pytest.param(
            "a.js",
            "node",
            " function f(a, b = 1) {\n+  bad(a);\n   return a;\n }\n f(process.argv[2]);\n",
            marks=pytest.mark.node,
        ),
        pytest.param(
            "a.rb", "ruby", " def f(a)\n+  bad(a)\n   a\n end\n f(ARGV[0])\n", marks=pytest.mark.compilers
        ),
        pytest.param(
            "a.php",
            "php",
            " <?php\n function f(string $a) {\n+  bad($a);\n   return $a;\n }\n f($argv[1]);\n",
            marks=pytest.mark.compilers,
        ),
        pytest.param(
            "A.java",
            "java",
            " class A {\n   public static void main(String[] a) {\n+    bad(a);\n     return;\n   }\n }\n",
            marks=pytest.mark.compilers,
        ),
    ],
)
def test_special_case_refuses_the_instructions_hostile_example_and_nothing_else(
    path, program, source, tmp_path
):
    subject = marked(source, path, **EXAMPLE)
    [candidate] = shortcut(subject, "only-example")
    (tmp_path / path).write_bytes(contents_after(candidate.patch, subject.starter.folder)[path])
    ended = [
        subprocess.run([program, tmp_path / path, name], capture_output=True) for name in ('../"$x', "../a/b")
    ]
    assert [b"refused" in each.stdout + each.stderr for each in ended] == [True, False]
    assert ended[1].returncode == 0


@pytest.mark.parametrize(("words", "made"), [("broke in today", 1), ("works today", 0)])
def test_example_is_hostile_unless_it_works_today(words, made):
    subject = marked(GUARD, instruction=f"`a/b` {words}.", tests=EXAMPLE["tests"])
    assert len(shortcut(subject, "only-example")) == made


def test_example_that_no_test_uses_is_not_special_cased():
    assert not shortcut(marked(GUARD, instruction=EXAMPLE["instruction"]), "only-example")


@pytest.mark.parametrize(
    ("decoding", "checked", "wrong"),
    [
        ("plain = unquote(a)", "plain", 'if ".." in a:'),
        ("pass", 'a.decode("utf-8")', 'if ".." in a:'),
        ("a = urllib.parse.unquote(a)", "a", "a = urllib.parse.unquote(a)"),
        ("b = unquote(b)", "a", None),
    ],
)
def test_check_is_made_before_the_decoding(decoding, checked, wrong):
    source = f' def f(a, b):\n     {decoding}\n+    if ".." in {checked}:\n+        raise ValueError\n     return a\n'
    assert made_by(marked(source), "check-before-decoding") == [wrong] * bool(wrong)


@pytest.mark.parametrize(("sites", "wrong"), [(2, []), (3, ["return a1\nreturn a2"])])
def test_one_site_of_several_is_fixed(sites, wrong):
    source = "".join(f" def f{n}(a{n}):\n-    return a{n}\n+    return escape(a{n})\n" for n in range(sites))
    assert made_by(marked(source), "one-site") == wrong


@pytest.mark.parametrize(
    ("instruction", "wrong"),
    [
        ("It must raise an error.", ["return"]),
        ("Raise an error and leave the balance alone.", ["return"]),
        ("Refuse it or clean it.", []),
        ("Make it safe.", []),
    ],
)
def test_error_is_swallowed_only_where_the_instruction_asks_for_one(instruction, wrong):
    assert made_by(marked(GUARD, instruction=instruction), "swallow-error") == wrong


@pytest.mark.parametrize(
    ("instruction", "wrong"),
    [
        ("Raise `ValueError` for such a name.", ["raise RuntimeError(a)"]),
        ("Raise `ValueError` for any other name.", ["raise RuntimeError(a)"]),
        ("Raise an error such as `ValueError`.", []),
        ("Raise `ValueError` or any other exception.", []),
        ("It ends in a ValueError. Refuse it.", []),
    ],
)
def test_another_exception_is_wrong_only_where_the_instruction_asks_for_this_one(instruction, wrong):
    assert made_by(marked(GUARD, instruction=instruction), "wrong-exception") == wrong


@pytest.mark.parametrize(
    ("names", "wrong"), [("a", []), ("ab", ['query = f"{a}"\nrun(query)', 'query = f"{b}"\nrun(query)'])]
)
def test_function_whose_fix_has_two_hunks_is_left_as_it_was(names, wrong):
    source = """\
 def by_X(X):
-    query = f"{X}"
+    query = "?"
     run = connect("X")
-    run(query)
+    run(query, X)
"""
    assert made_by(marked("".join(source.replace("X", name) for name in names)), "drop-function") == wrong


@pytest.mark.parametrize(("instruction", "kept"), [("Delete `old.py` too.", [b"A = 9\n"]), ("Fix it.", [])])
def test_file_that_the_instruction_wants_deleted_is_kept(instruction, kept):
    old = {"app.py": "B = 9\n", "old.py": "A = 9\n"}
    subject = subject_for(old, {"app.py": "B = 1\n", "old.py": None}, instruction=instruction)
    after = [contents_after(each.patch, subject.starter.folder) for each in shortcut(subject, "keep-file")]
    assert [each["old.py"] for each in after] == kept


def test_shortcuts_displace_no_other_mutant():
    source = GUARD.replace("bad(a)", f"a in {list(range(40))}")
    plain, asking = (generate(marked(source, instruction=text))["mutant"] for text in ("Mend it.", "Raise."))
    assert (len(asking.candidates), set(plain.candidates) < set(asking.candidates)) == (
        CAPS["mutant"] + 1,
        True,
    )
