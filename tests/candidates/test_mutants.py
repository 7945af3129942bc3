"""Which mutants are made of a Python reference, and which are not, since no test could tell them apart."""

import pytest

from support.generated import made, made_by, marked, subject_for


def adding(*lines, **fields):
    body = "".join(f"+    {line}\n" for line in lines)
    return marked(f" def handle(text, items):\n{body}     return use(text)\n", **fields)


def guard(condition):
    return adding(f"if {condition}:", "    raise ValueError(text)")


@pytest.mark.parametrize(
    ("condition", "operator", "conditions"),
    [
        ("bad(text)", "disable-guard", ["False"]),
        ("a or b or c", "drop-condition", ["a or b", "b or c", "a or c"]),
        ("not (a and b)", "drop-condition", ["not (b)", "not (a)"]),
        ("0 < size <= 9", "move-boundary", ["0 <= size <= 9", "0 < size < 9"]),
        ("len(text) != width", "one-sided", ["len(text) < width", "len(text) > width"]),
        ("not len(text) == 32", "one-sided", ["not len(text) <= 32", "not len(text) >= 32"]),
        ("len(text) == 32", "one-sided", []),
        ("len(text) != 0", "one-sided", []),
        ("text != other", "one-sided", []),
        ('text in ("a", "b")', "drop-member", ['text in ("b",)', 'text in ("a",)']),
        ('text in {"a", "b", "a"}', "drop-member", ['text in {"a", "a"}']),
        (r'text[0] in "\n<"', "drop-member", ['text[0] in "<"', r'text[0] in "\n"']),
        ('re.search("[a-c/]", text)', "drop-member", ['re.search("[/]", text)', 're.search("[a-c]", text)']),
        (r're.search(r"[\s\n]", text)', "drop-member", [r're.search(r"[\n]", text)']),
        (r're.search("[\\]\\\\]", t)', "drop-member", [r're.search("[\\\\]", t)', r're.search("[\\]]", t)']),
        ('re.search("x(?:a|b)", t)', "drop-member", ['re.search("x(?:b)", t)', 're.search("x(?:a)", t)']),
        ('not re.fullmatch("[a-z]+", t)', "move-boundary", ['not re.fullmatch("[a-z]*", t)']),
        ('not re.match("^[a-z]+$", t)', "loosen-match", ['not re.match("^[a-z]+", t)']),
        ('text.lower() == "x"', "loosen-match", ['text == "x"']),
        ("any(bad(x) for x in items)", "first-only", ["any(bad(x) for x in list(items)[:1])"]),
    ],
)
def test_guard_is_weakened(condition, operator, conditions):
    assert made_by(guard(condition), operator) == [f"if {each}:" for each in conditions]


@pytest.mark.parametrize(
    ("lines", "operator", "mutant"),
    [
        (["text = html.escape(text)"], "skip-call", "text = text"),
        (["check_name(text)"], "skip-call", "pass"),
        (['text = text.replace("..", "")'], "first-only", 'text = text.replace("..", "", 1)'),
        (['text = BAD.sub("", text)'], "first-only", 'text = BAD.sub("", text, count=1)'),
        (["while bad(text):", "    text = text[1:]"], "first-only", "break"),
        (["for item in items:", "    use(item)"], "first-only", "for item in list(items)[:1]:"),
        (["items = [x for x in items if good(x)]"], "disable-guard", "items = [x for x in items if True]"),
        (["assert good(text)"], "disable-guard", "assert True"),
        (["if good(text):", "    return text", "raise ValueError"], "disable-guard", "if True:"),
    ],
)
def test_statement_is_weakened(lines, operator, mutant):
    assert made_by(adding(*lines), operator) == [mutant]


def test_new_condition_around_old_work_always_holds():
    subject = marked("""
         def store(table, key):
        -    table[key] = 1
        +    if allowed(key):
        +        table[key] = 1
    """)
    assert made(subject, "mutant") == {"disable-guard": "if True:"}


@pytest.mark.parametrize(
    ("lines", "operator"),
    [
        (["if a and b:", "    raise ValueError"], "drop-condition"),
        (['text = text or "index"'], "drop-condition"),
        (["if size > limit:", "    size = limit"], "move-boundary"),
        (['raise ValueError("%s" % (["a", "b"] if a < b else escape(text)))'], ""),
        (["if a < b:", '    log.warning("%s", escape(text))'], "disable-guard"),
        (['text = "%s%s" % ("a", "b")'], ""),
        (["pair = (text, items)"], ""),
        (["return is_safe(text)"], ""),
    ],
)
def test_mutant_that_is_no_weaker_is_not_made(lines, operator):
    assert made_by(adding(*lines), operator) == []


def test_untouched_lines_are_not_mutated():
    subject = marked("""
         def handle(text):
             if len(text) > 9 or text in ("a", "b"):
                 raise ValueError
        +    text = text[1:]
    """)
    assert made(subject, "mutant") == {}


SPACER = "".join(f" SPACER_{number} = 0\n" for number in range(3))
ACTING = " def load(text):\n-    return parse(text)\n+    return parse(text, strict=True)\n"


@pytest.mark.parametrize(
    "hunk",
    [
        "+# Be careful here.\n",
        "+import os\n",
        "-from os import path\n+from os import path, sep\n",
        ' def f():\n-    """Old."""\n+    """New."""\n     pass\n',
        "-def f(a):\n+def f(a: int) -> int:\n     pass\n",
        ' def f():\n-    raise ValueError("no")\n+    raise ValueError("not at all")\n',
        " def f():\n+    logger.info(SPACER_1)\n     pass\n",
        "-X = f('a', b)\n+X = f(\n+    \"a\",\n+    b,\n+)\n",
        " def f():\n-    old = 1\n-    return old\n+    new = 1\n+    return new\n",
        " def f(a):\n-    if a:\n-        raise ValueError\n     pass\n",
        '-__version__ = "1.0"\n+__version__ = "1.1"\n',
    ],
)
def test_hunk_that_weakens_nothing_is_not_dropped(hunk):
    assert made(marked(hunk + SPACER + ACTING), "mutant") == {}


@pytest.mark.parametrize(
    ("hunk", "restored"),
    [
        ("-from random import choice\n+from secrets import choice\n", "from random import choice"),
        ("-LIMIT = 99\n+LIMIT = 9\n", "LIMIT = 99"),
        (" def f(a):\n     for b in a:\n         go(b)\n-    done(b)\n+        done(b)\n", "done(b)"),
        (" class A(B):\n+    def __reduce__(self):\n+        raise TypeError\n     pass\n", ""),
    ],
)
def test_each_hunk_that_acts_is_dropped(hunk, restored):
    assert made_by(marked(hunk + SPACER + ACTING), "drop-hunk") == [restored, "return parse(text)"]


def test_hunk_is_not_dropped_where_a_name_would_be_undefined():
    helper = "+def strictly(text):\n+    return text[:9]\n"
    user = " def dump(text):\n-    return show(text)\n+    return show(strictly(text), 1)\n"
    dropped = made_by(marked(helper + SPACER + ACTING + SPACER.replace("R_", "R") + user), "drop-hunk")
    assert dropped == ["return parse(text)", "return show(text)"]


def test_file_is_dropped_but_tests_and_notes_are_not():
    old = {
        "a.py": "A = 1\nB = 0\nC = 1\n",
        "page.html": "{{ x|safe }}\n",
        "CHANGES.md": "1\n",
        "tests/t.py": "A = 1\n",
    }
    new = {
        "a.py": "A = 2\nB = 0\nC = 2\n",
        "page.html": "{{ x }}\n",
        "CHANGES.md": "2\n",
        "tests/t.py": "A = 2\n",
    }
    assert made(subject_for(old, new), "mutant") == {
        "drop-file": "A = 1\nC = 1",
        "drop-hunk-1": "A = 1",
        "drop-hunk-2": "C = 1",
        "drop-hunk-3": "{{ x|safe }}",
    }


def test_no_hunk_of_a_whole_program_is_dropped():
    assert made(marked("-LIMIT = 99\n+LIMIT = 9\n" + SPACER + ACTING, kind="build"), "mutant") == {}
