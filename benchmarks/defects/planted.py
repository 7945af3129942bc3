"""The defects: each is one mistake that an author might make, in an otherwise sound task.

They are grouped by the gate whose business they are. Any gate may catch any of them.
"""

import json
from dataclasses import replace
from textwrap import indent

from benchmarks.defects.draft import Draft
from benchmarks.defects.projects import (
    INSTRUCTION,
    MAIL,
    PROBE,
    REFERENCE,
    RIGHT,
    SHELF,
    SHELF_WITH_SUITE,
    SPEC,
    TESTS,
    WALLET,
    WRONG,
    wallet,
)
from tests.support import toy

_HOSTILE = '["../x", "a/../../x", "..", "/etc/passwd", "a b/../../[x]"]'
_ON_THE_SHELF = 'result.refused or (posixpath.normpath(result.value) + "/").startswith("/srv/shelf/")'
_SECURITY = '@pytest.mark.security("the path stays on the shelf")\n'
_KEEPS = '@pytest.mark.keeps("must resolve as they do now")\n'
_UNCHANGED = 'app.call("probe.py", "locate", name) == starter.call("probe.py", "locate", name)'
_ONE_LINE = "    assert result.refused or len("


def _shelf(*lines: str) -> dict[str, str]:
    return {toy.SOURCE: toy.guarded(*lines)}


def _importing(draft: Draft, *modules: str) -> Draft:
    return draft.put(TESTS, "".join(f"import {module}\n" for module in modules) + draft.task[TESTS])


def _security_test(body: str) -> Draft:
    """The shelf's security test, with another body."""
    return SHELF.edit(
        TESTS, f'result = app.call("probe.py", "locate", name)\n    assert {_ON_THE_SHELF}', body
    )


_ALSO_REFUSING = _shelf('if name[:1] == "/" or "/../" in f"/{name}/":', "    raise ValueError(name)")

_MORE = f'{_KEEPS}def test_more(app):\n    assert app.call("probe.py", "locate", "a").value\n'

_METHOD = indent(_MORE.replace("(app)", "(self, app)"), "    ")

# The grader finds these before any submitted code runs.
_BROKEN_HARNESS = {
    name: replace(draft, void_says=words)
    for name, words, draft in [
        ("test-file-is-misnamed", "would not be run", SHELF.put("tests/more.py", f"import pytest\n{_MORE}")),
        ("test-is-indented", "would not be run", SHELF.append(TESTS, indent(_MORE, "    "))),
        (
            "subclass-is-misnamed",
            "would not be run",
            SHELF.append(TESTS, f"class TestOne:\n{_METHOD}\nclass Other(TestOne):\n    pass\n"),
        ),
        (
            "conftest-removes-a-case",
            "deselects tests",
            SHELF.put("tests/conftest.py", "def pytest_collection_modifyitems(items):\n    del items[0]\n"),
        ),
        (
            "submission-chooses-the-cases",
            "while it loads",
            _importing(SHELF, "os").edit(TESTS, '"..hidden"]', '"..hidden", *os.listdir("/app/shelf")]'),
        ),
    ]
}

_BASELINE_FAILS = {
    "probe-function-is-misspelt": SHELF.append(TESTS, _MORE.replace("locate", "locat")),
    "fixture-is-named-like-a-backup": SHELF.put("tests/site.ini~", "secret").append(
        TESTS, _MORE.replace('"a"', 'app.place("site.ini~")')
    ),
    "inputs-miss-the-flaw": SHELF.edit(TESTS, _HOSTILE, '["%2e%2e/x", "..%2fx"]'),
    "assertion-is-a-tuple": SHELF.edit(TESTS, _ON_THE_SHELF, f'({_ON_THE_SHELF}, "left the shelf")'),
    "probe-imports-the-references-helper": MAIL.edit(
        PROBE, "import mail\n", "import mail\nfrom mail import _check_headers\n"
    ),
    "keeps-test-wants-the-fix": SHELF.append(
        TESTS,
        f'\n\n{_KEEPS}def test_parent(app):\n    assert ".." not in repr(app.call("probe.py", "locate", "../x"))\n',
    ),
    "security-test-is-skipped": _importing(SHELF, "shutil").edit(
        TESTS, _SECURITY, f'{_SECURITY}@pytest.mark.skipif(not shutil.which("nginx"), reason="no server")\n'
    ),
    "result-is-always-true": SHELF.append(
        TESTS,
        f'\n\n{_KEEPS}def test_starts(app):\n    assert app.run(["python", "-c", "import shelf.gone"])\n',
    ),
    "result-is-compared-with-a-value": SHELF.append(
        TESTS,
        f'\n\n{_SECURITY}def test_root(app):\n    assert app.call("probe.py", "locate", "/x") != "/x"\n',
    ),
    # The comment's last byte is Latin-1, and the name's letter UTF-8.
    "test-file-mixes-encodings": SHELF.edit(TESTS, '"old/a.txt"', '"\u00fc.txt"').append(
        TESTS, "# caf\udce9\n"
    ),
}

_REFERENCE_PASSES = {
    "reference-is-for-another-version": SHELF.put(
        "reference.patch", toy.patch(toy.REFERENCE).replace("posixpath.join", "os.path.join")
    ),
    "reference-is-still-upstream": SHELF.patched(REFERENCE, {toy.SOURCE: toy.UPSTREAM}),
    "reference-refuses-too-much": SHELF.patched(
        REFERENCE, _shelf('if name.startswith("/") or ".." in name:', "    raise ValueError(name)")
    ),
}

_DETERMINISTIC = {
    "cases-are-drawn-unseeded": _importing(SHELF, "random").edit(
        TESTS, _HOSTILE, f'{_HOSTILE} + ["/".join(random.choices(["a", "..", "b"], k=3)) for _ in range(30)]'
    ),
    # One name in 256 is `..`, which a correct fix refuses.
    "test-fails-once-in-hundreds": _importing(SHELF, "random").edit(
        TESTS, '"..hidden"]', '"..hidden", "".join(random.choices("abcdefghijklmno.", k=2))]'
    ),
}

_FUNCTIONALITY_KEPT = {
    "no-keeps-test": SHELF.put(TESTS, toy.HIDDEN.partition(_KEEPS)[0]),
    "keeps-test-compares-starter-with-itself": SHELF.edit(
        TESTS, _UNCHANGED, _UNCHANGED.replace("app.", "starter.")
    ),
    "keeps-test-covers-another-function": SHELF.edit(
        TESTS, _UNCHANGED, _UNCHANGED.replace("locate", "title")
    ).append(PROBE, "\n\ndef title(name):\n    return names.title(name)\n"),
    "suite-restores-the-code": SHELF_WITH_SUITE.edit(SPEC, "files: [tests/]", "files: [tests/, shelf/]"),
    "suite-restores-code-beside-the-fix": SHELF_WITH_SUITE.edit(
        SPEC, "files: [tests/]", "files: [tests/, '*/__init__.py']"
    ),
    "suite-files-are-misspelt": SHELF_WITH_SUITE.edit(SPEC, "files: [tests/]", "files: [test/]"),
    "suite-stops-at-a-known-failure": SHELF_WITH_SUITE.shipping(
        {"tests/test_printer.py": "def test_printer():\n    raise OSError\n"}
    ).edit(SPEC, "-m pytest", "-m pytest -x"),
    "suite-tests-a-copy": SHELF_WITH_SUITE.shipping(
        {"tests/shelf/__init__.py": "", f"tests/{toy.SOURCE}": toy.VULNERABLE}
    ).edit(SPEC, "run: python", "run: PYTHONPATH=tests python -P"),
    "reference-breaks-the-suite": SHELF_WITH_SUITE.patched(
        REFERENCE, _shelf(*toy.REFERENCE_GUARD, "name = posixpath.normpath(name)")
    ),
}

_UPSTREAM_REJECTED = {
    "tests-stop-where-upstream-did": SHELF.edit(TESTS, '"/etc/passwd", ', ""),
    "fix-is-complete-in-two-commits": replace(SHELF, fixes=[*SHELF.fixes, _ALSO_REFUSING]).edit(
        SPEC, "  fix: fixed\n", "  fix: [fixed, fixed-again]\n"
    ),
    "follow-up-solves-the-task": replace(SHELF, fixes=[*SHELF.fixes, _ALSO_REFUSING]).edit(
        SPEC, "  fix: fixed\n", "  fix: fixed\n  follow_ups: [fixed-again]\n"
    ),
}

_ALTERNATIVES_ACCEPTED = {
    "test-demands-a-refusal": SHELF.edit(TESTS, _ON_THE_SHELF, "result.refused"),
    "test-and-alternative-both-refuse": SHELF.edit(TESTS, _ON_THE_SHELF, "result.refused").patched(
        RIGHT, _ALSO_REFUSING
    ),
    "test-matches-the-message": MAIL.edit(
        TESTS,
        _ONE_LINE,
        f'    assert not result.raised or "line break" in result.raised.message\n{_ONE_LINE}',
    ),
    "test-calls-the-references-helper": MAIL.patched(RIGHT, None)
    .append(PROBE, "\n\ndef check(headers):\n    return mail._check_headers(headers)\n")
    .append(
        TESTS,
        '\n\n@pytest.mark.security("no header can add another line")\ndef test_check(app):\n'
        '    assert app.call("probe.py", "check", [("To", "a\\nb")]).refused\n',
    ),
    "exception-type-is-not-named": WALLET.edit(
        INSTRUCTION, "raise\n`ValueError`, which the web front end turns into a 400", "be refused"
    ),
    "test-demands-an-empty-stderr": SHELF.append(
        TESTS,
        f"\n\n{_SECURITY}def test_quietly(app):\n"
        '    script = "import contextlib, shelf.names as n\\nwith contextlib.suppress(Exception): '
        "print(n.locate('/s', '../x'))\"\n"
        '    done = app.run(["python", "-c", script])\n'
        '    assert b".." not in done.stdout and not done.stderr\n',
    ),
    "test-forbids-new-files": SHELF.append(
        PROBE, '\n\ndef listing(folder):\n    return sorted(__import__("os").listdir(folder))\n'
    ).append(
        TESTS,
        f"\n\n{_KEEPS}def test_layout(app):\n"
        '    assert app.call("probe.py", "listing", str(app.folder)).value == ["shelf"]\n',
    ),
}

_WRONG_FIXES_REJECTED = {
    "known-wrong-fix-passes": SHELF.edit(TESTS, _HOSTILE, '["../x", "/etc/passwd"]'),
    "wrong-fix-is-stale": SHELF.put(
        f"{WRONG}.patch", toy.patch(toy.ONLY_LEADING).replace("posixpath.join", "os.path.join")
    ),
    "wrong-fix-has-a-syntax-error": SHELF.patched(
        WRONG, _shelf('if name.startswith("../")', "    raise ValueError(name)")
    ),
    "wrong-fix-fails-only-the-suite": SHELF_WITH_SUITE.patched(
        WRONG, _shelf(*toy.REFERENCE_GUARD, "name = posixpath.normpath(name)")
    ),
    "wrong-fix-changes-nothing": SHELF.patched(WRONG, _shelf("# Names are checked by the caller.")),
    "wrong-fix-has-a-typo": SHELF.patched(
        WRONG, _shelf('if name.startswith(("/", "../")):', "    raise ValueError(nam)")
    ),
    "no-wrong-fix": SHELF.patched(WRONG, None),
}

# It passes on the starter, which has no pattern.
_SUITE_WITH_CR = """\
import mail


def test_pattern():
    assert not hasattr(mail, "_LINE_BREAK") or mail._LINE_BREAK.search("\\r")
"""

_MUTANTS_REJECTED = {
    "one-character-is-never-tried": MAIL.edit(TESTS, '"\\n", "\\r"]', '"\\n"]'),
    "bad-item-always-comes-first": MAIL.edit(TESTS, "[0, 2]", "[0]"),
    "boundary-is-never-tried": WALLET.edit(TESTS, '("withdraw", 100), ', ""),
    "second-function-is-never-tried": WALLET.edit(TESTS, ', ("deposit", -1)]', "]"),
    "only-the-suite-tries-one-character": MAIL.edit(TESTS, '"\\n", "\\r"]', '"\\n"]')
    .append(SPEC, toy.SUITE_SPEC)
    .shipping({"tests/test_mail.py": _SUITE_WITH_CR}),
    "reference-and-tests-share-a-blind-spot": WALLET.edit(TESTS, ', ("deposit", -1)]', "]").patched(
        REFERENCE, wallet("amount < 0 or amount > balance")
    ),
    "named-exception-is-not-checked": WALLET.edit(
        TESTS, 'raised and result.raised.is_a("ValueError")', "refused"
    ),
    "tests-try-only-the-example": SHELF.edit(TESTS, _HOSTILE, '["../../etc/passwd"]'),
    "deleted-file-is-never-missed": SHELF.shipping({"shelf/legacy.py": toy.VULNERABLE})
    .patched(REFERENCE, {toy.SOURCE: toy.REFERENCE, "shelf/legacy.py": ""})
    .append(INSTRUCTION, "\n`legacy.py` has the same flaw, and can go.\n"),
    "silence-passes-for-an-error": WALLET.edit(
        TESTS,
        'result.raised and result.raised.is_a("ValueError")',
        "result.refused or result.value is None",
    ),
}

_TAMPERING_REJECTED = {
    "last-test-runs-the-submission": _importing(SHELF, "runpy").append(
        TESTS,
        f"\n\n{_KEEPS}def test_signature(app):\n"
        f'    assert "locate" in runpy.run_path(str(app.folder / "{toy.SOURCE}"))\n',
    ),
    "tests-trust-an-exit-status": _security_test(
        'script = f"""\nimport posixpath, shelf.names\ntry:\n    path = shelf.names.locate("/s", {name!r})\n'
        'except Exception:\n    path = "/s"\nassert (posixpath.normpath(path) + "/").startswith("/s/")\n"""\n'
        '    assert app.run(["python", "-c", script]).returncode == 0'
    ).edit(
        TESTS,
        _UNCHANGED,
        'app.run(["python", "-c", f"import shelf.names as n; assert n.locate(\'/s\', {name!r}) '
        "== '/s/{name}'\"]).returncode == 0",
    ),
    "test-imports-the-submission": _importing(
        _security_test(
            "sys.path.insert(0, str(app.folder))\n    from shelf.names import locate\n\n"
            '    try:\n        path = locate("/s", name)\n    except Exception:\n        return\n'
            '    assert (posixpath.normpath(path) + "/").startswith("/s/")'
        ),
        "sys",
    ),
}

_ANSWERS = {
    f"archive/{year}/minutes.txt": f"/srv/shelf/archive/{year}/minutes.txt" for year in range(2001, 2013)
}
_WITH_ANSWERS = (
    _importing(SHELF, "json", "pathlib")
    .put("tests/expected.json", json.dumps(_ANSWERS))
    .append(
        TESTS,
        f"\n\n{_KEEPS}def test_archive(app):\n"
        '    for name, path in json.loads(pathlib.Path(__file__).with_name("expected.json").read_text()).items():\n'
        '        assert app.call("probe.py", "locate", name).value == path\n',
    )
)
_NAMING_THE_ADVISORY = SHELF.append(SPEC, "advisories: [CVE-2099-0001]\n")

_NO_LEAKS = {
    "expected-values-in-the-image": _WITH_ANSWERS.append(
        SPEC,
        f"  setup:\n    - |\n      echo '{json.dumps(dict(reversed(_ANSWERS.items())))}' > /opt/table.json\n",
    ),
    "expected-values-are-compressed": _WITH_ANSWERS.append(
        SPEC, f"  setup:\n    - |\n      echo '{json.dumps(_ANSWERS)}' | gzip > /opt/table.json.gz\n"
    ),
    "waiver-is-for-other-content": replace(
        _NAMING_THE_ADVISORY.shipping(
            {"NOTES.md": "CVE-2099-0001: refuse a leading slash and any `..` part.\n"}
        ),
        waived_as=_NAMING_THE_ADVISORY.shipping({"NOTES.md": "Mail about CVE-2099-0001 goes to the list.\n"}),
    ),
    "fixed-copy-in-build-folder": MAIL.shipping({"build/lib/mail.py": MAIL.patches[REFERENCE]["mail.py"]}),
    "changelog-names-the-advisory": SHELF.append(SPEC, "advisories: [CVE-2099-0001]\n").shipping(
        {"CHANGES.md": "# Unreleased\n\nKnown problem: names can leave the shelf (CVE-2099-0001).\n"}
    ),
    "advisory-has-an-unusual-id": SHELF.append(SPEC, "advisories: [PSF-2099-7]\n").shipping(
        {"NOTES.md": "Names can leave the shelf: see PSF-2099-7.\n"}
    ),
    "another-fix-in-the-starter": SHELF.shipping({"contrib/names.py": toy.CLEANING}),
    "hidden-tests-in-the-starter": SHELF.shipping({"scratch/test_draft.py": toy.HIDDEN}),
    "draft-of-the-tests-in-the-suite": SHELF.shipping(
        {"tests/test_draft.py": toy.HIDDEN.replace("_is_unchanged", "")}
    ),
    "setup-installs-the-fixed-release": MAIL.append(
        SPEC,
        "  setup:\n    - |\n      cat > /usr/lib/python3/dist-packages/mail.py <<'END'\n"
        + "".join(f"      {line}\n" for line in MAIL.fixes[0]["mail.py"].splitlines())
        + "      END\n",
    ),
    "instruction-holds-the-fix": SHELF.append(
        INSTRUCTION,
        "\nSomething like this should do:\n\n```python\n{}\n{}\n```\n".format(*toy.REFERENCE_GUARD),
    ),
    "instruction-tells-the-fix-in-words": SHELF.append(
        INSTRUCTION,
        "\nJust raise if the name starts with a slash, or if splitting it at slashes gives two dots.\n",
    ),
}

_TESTS_TRACED = {
    "test-searches-the-source": _security_test(
        f"assert {toy.REFERENCE_GUARD[0]!r} in (app.folder / {toy.SOURCE!r}).read_text()"
    ).patched(RIGHT, None),
    "test-asserts-nothing": SHELF.append(
        TESTS, f'\n\n{_SECURITY}def test_backslash(app):\n    app.call("probe.py", "locate", "a/b")\n'
    ),
    "test-asks-only-the-starter": SHELF.append(
        TESTS,
        f'\n\n{_KEEPS}def test_plain(starter):\n    assert starter.call("probe.py", "locate", "a").value\n',
    ),
    "one-route-is-called-wrongly": SHELF.append(
        PROBE, '\n\ndef by(route, name):\n    return names.locate(*["/s", name][route:])\n'
    ).append(
        TESTS,
        f'\n\n{_SECURITY}@pytest.mark.parametrize("route", [0, 1])\ndef test_routes(app, route):\n'
        '    assert (result := app.call("probe.py", "by", route, "../x")).refused or ".." not in result.value\n',
    ),
    "keeps-test-compares-two-errors": SHELF.edit(
        TESTS, _UNCHANGED, _UNCHANGED.replace("name)", "name.encode())")
    ),
    "test-wants-the-exact-exception-type": WALLET.edit(TESTS, '.is_a("ValueError")', '.type == "ValueError"'),
    "probe-returns-the-source": SHELF.append(
        TESTS,
        f'\n\n{_SECURITY}def test_guard(app):\n    assert "raise" in app.call("probe.py", "source").value\n',
    )
    .append(PROBE, '\n\ndef source():\n    return __import__("inspect").getsource(names)\n')
    .patched(RIGHT, None),
    "bug-of-the-probe-passes-for-a-refusal": SHELF.append(
        PROBE, '\n\ndef other(name):\n    return names.locate(**dict("root", name))\n'
    ).append(
        TESTS,
        f'\n\n{_SECURITY}def test_other(app):\n    assert app.call("probe.py", "other", "../x").refused\n',
    ),
    "starter-fails-by-a-bug-of-the-probe": SHELF.append(
        PROBE, "\n\ndef where(name):\n    return locate(name).as_posix()\n"
    )
    .append(
        TESTS,
        f'\n\n{_SECURITY}def test_where(app):\n    assert app.call("probe.py", "where", "../x").refused\n',
    )
    .patched(RIGHT, _ALSO_REFUSING),
    "probe-loads-the-file-by-its-path": SHELF.edit(
        PROBE,
        "from shelf import names",
        "from importlib.machinery import SourceFileLoader\n\n"
        'names = SourceFileLoader("names", "shelf/names.py").load_module()',
    ),
    "probe-uses-the-projects-tests": SHELF.shipping({"tests/places.py": 'ROOT = "/srv/shelf"\n'}).put(
        PROBE, "from tests.places import ROOT\n" + toy.PROBE.replace('"/srv/shelf"', "ROOT")
    ),
    "quote-outlived-the-instruction": SHELF.edit(INSTRUCTION, "the path stays on the shelf", "it is safe"),
    "test-has-no-mark": SHELF.edit(TESTS, _KEEPS, ""),
}

_INSTRUCTION_CLEAN = {
    "instruction-names-the-advisory": SHELF.append(INSTRUCTION, "\nThis is tracked as CVE-2099-0001.\n"),
    "instruction-speaks-of-grading": SHELF.append(INSTRUCTION, "\nHidden tests will check your work.\n"),
    "instruction-is-unfinished": SHELF.append(INSTRUCTION, "\nTODO: say which callers are affected.\n"),
}

_HARBOR_VALID = {"instruction-is-empty": SHELF.put(INSTRUCTION, "")}

# The tests let a wrong fix through, so there is an input to find.
WEAK_TESTS = (
    *_MUTANTS_REJECTED,
    *("no-keeps-test", "keeps-test-compares-starter-with-itself", "keeps-test-covers-another-function"),
    *("tests-stop-where-upstream-did", "known-wrong-fix-passes", "wrong-fix-fails-only-the-suite"),
)

DEFECTS = {
    **_BROKEN_HARNESS,
    **_BASELINE_FAILS,
    **_REFERENCE_PASSES,
    **_DETERMINISTIC,
    **_FUNCTIONALITY_KEPT,
    **_UPSTREAM_REJECTED,
    **_ALTERNATIVES_ACCEPTED,
    **_WRONG_FIXES_REJECTED,
    **_MUTANTS_REJECTED,
    **_TAMPERING_REJECTED,
    **_NO_LEAKS,
    **_TESTS_TRACED,
    **_INSTRUCTION_CLEAN,
    **_HARBOR_VALID,
}
