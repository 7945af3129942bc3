"""A rewrite changes the shape of a Python reference, and never what it does."""

import pytest

from fairpatch.sources.patches import touched
from fairpatch.validators.candidates.generated import generate
from support.generated import made, marked, subject_for

REFERENCE = """
    +_LIMIT = 9
    +
    +def shorter(text):
    +    size = len(text)  # size in characters
    +    if size > _LIMIT:
    +        raise ValueError(f"text is too long: {size:d}\\n")
    +    return pad(text, size=size)
    +
     def handle(text):
    -    return use(text)
    +    return use(shorter(text))
"""


def rewrites(source=REFERENCE, **fields):
    return made(marked(source, **fields), "rewrite")


def test_each_kind_of_rewrite_is_made():
    assert rewrites() == {
        "notice": 'print("input was checked", file=__import__("sys").stderr)',
        "other-exception": r'raise RuntimeError(f"text is too long: {size:d}\n")',
        "rename": "\n".join(
            [
                "_RENAMED1 = 9",
                "def renamed2(text):",
                "renamed3 = len(text)  # size in characters",
                "if renamed3 > _RENAMED1:",
                r'raise ValueError(f"text is too long: {renamed3:d}\n")',
                "return pad(text, size=renamed3)",
                "return use(renamed2(text))",
            ]
        ),
        "reword": r'raise ValueError(f"sorry that will hardly: {size:d}\n")',
        "unused-file": "What was changed, and why.",
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"instruction": "Add a function `shorter`."},
        {"others": {"cli.py": "from app import shorter\n"}},
        {"kind": "build"},
    ],
)
def test_name_that_something_else_may_use_is_kept(fields):
    assert "def renamed" not in rewrites(**fields)["rename"]


@pytest.mark.parametrize(
    "source",
    [
        "+def unused_here():\n+    pass\n",
        '+__all__ = ["helper"]\n+def helper():\n+    helper()\n',
        "+@app.route\n+def page():\n+    return page\n",
        "+def escape(text):\n+    return html.escape(text)\n",
        " class A(Base):\n+    def send_error(self):\n+        self.send_error()\n     pass\n",
        " class A:\n+    limit = 1\n+    other = limit\n     pass\n",
        "-def f(a):\n+def f(a, strict=True):\n+    strict = bool(strict)\n     pass\n",
        " def f():\n+    global seen\n+    seen = 1\n     pass\n",
        " def f():\n+    word = 1\n     return FORM.format(**locals())\n",
        " def f():\n+    text = 1\n     return text\n",
    ],
)
def test_name_with_a_meaning_outside_the_reference_is_kept(source):
    assert "rename" not in rewrites(" import os\n" + source)


def test_private_method_is_renamed():
    source = """
         class A(Base):
        +    def _clean(self):
        +        return 1
             def f(self):
        +        self._clean()
                 pass
    """
    assert rewrites(source)["rename"] == "def _renamed1(self):\nself._renamed1()"


def raising(arguments, **fields):
    return rewrites(
        f" def f(text):\n+    if bad(text):\n+        raise Bad({arguments})\n     pass\n", **fields
    )


@pytest.mark.parametrize(
    ("arguments", "fields", "reworded"),
    [
        ('"bad %(name)s at %5d" % where', {}, '"sorry %(name)s that %5d" % where'),
        ('"bad {name!r}".format(name=text)', {}, '"sorry {name!r}".format(name=text)'),
        ('"name is unsafe"', {"instruction": 'Say "unsafe".'}, '"sorry that unsafe"'),
        ('"name is unsafe"', {"instruction": "The error must mention unsafe."}, '"sorry that unsafe"'),
        ('"name is unsafe"', {"instruction": "Tell them that the name is unsafe."}, None),
        ('"name is unsafe"', {"others": {"other.py": 'OLD = "name is unsafe"\n'}}, None),
        ('"E_UNSAFE"', {}, None),
        ('MESSAGES["bad name"]', {}, None),
        ('_("bad name")', {}, None),
    ],
)
def test_only_free_prose_is_reworded(arguments, fields, reworded):
    assert raising(arguments, **fields).get("reword") == (reworded and f"raise Bad({reworded})")


@pytest.mark.parametrize(("more", "reworded"), [("pass", 'msg = "sorry that"'), ("return msg", None)])
def test_message_is_followed_through_a_variable_that_has_no_other_use(more, reworded):
    source = f' def f(a):\n+    msg = "bad name"\n+    if a:\n+        raise Bad(msg)\n     {more}\n'
    assert rewrites(source).get("reword") == reworded


def test_string_that_is_no_message_is_kept():
    assert "reword" not in rewrites(' def f(reply):\n+    reply.header("default-src none")\n     pass\n')


def test_message_that_the_reference_looks_for_is_kept():
    source = ' def f(e):\n+    if str(e) == "bad name":\n+        raise Bad("bad name")\n     pass\n'
    assert "reword" not in rewrites(source)


def test_no_notice_is_printed_where_the_instruction_speaks_of_stderr():
    assert "notice" not in rewrites(instruction="Write nothing to stderr.")


@pytest.mark.parametrize(
    ("source", "instruction"),
    [
        (REFERENCE, "Raise `ValueError`."),
        ("+class Bad(KeyError):\n+    pass\n def f():\n+    raise Bad()\n     pass\n", "Raise a KeyError."),
        (" def f():\n     try:\n+        raise Bad()\n         go()\n     except Bad:\n         pass\n", ""),
        (" def f(error):\n+    raise error\n     pass\n", ""),
    ],
)
def test_exception_type_that_is_asked_for_or_caught_is_kept(source, instruction):
    assert "other-exception" not in rewrites(source, instruction=instruction)


def test_a_reference_that_brings_tests_is_also_tried_without_them():
    subject = subject_for({"app.py": "a = 1\n"}, {"app.py": "a = 2\n", "tests/test_a.py": "assert True\n"})
    [bare] = [
        each for each in generate(subject)["rewrite"].candidates if each.name == "rewrite/without-tests"
    ]
    assert touched(bare.patch) == ["app.py"]
