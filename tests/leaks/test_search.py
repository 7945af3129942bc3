"""What counts as a leak in a layer's files, and what does not."""

import bz2
import gzip
import io
import json
import lzma
import marshal
import subprocess
import tarfile
import textwrap
import tracemalloc
import zipfile

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairpatch.model.run import Candidate
from fairpatch.sources.files import File, patch_between
from fairpatch.validators.leaks import unpacking
from fairpatch.validators.leaks.index import Index
from fairpatch.validators.leaks.needles import needles
from support import toy

SITE = "/opt/deps/lib/site-packages"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, content):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def without_magic(tar):
    header = tar[:148] + b" " * 8 + tar[156:257].ljust(356, b"\0")
    return header[:148] + b"%06o\0" % sum(header) + header[155:] + tar[512:]


def deb(data, control=b"odd"):
    members = {b"debian-binary": b"2.0\n", b"control.tar.xz": control, b"data.tar.xz": data}
    parts = (b"%-48s%-10d`\n%s" % (name, len(it), it + b"\n" * (len(it) % 2)) for name, it in members.items())
    return b"!<arch>\n" + b"".join(parts)


def bytecode(source):
    return b"\xa7\r\r\n" + bytes(12) + marshal.dumps(compile(source, "names.py", "exec"))


def found(scan):
    return [(leak.kind, leak.path) for leak in scan.leaks]


FIXED = toy.REFERENCE.encode()
LEAKS = {
    f"{SITE}/shelf/names.py": ("fix", FIXED),
    f"{SITE}/other/_vendor/paths.py": ("fix", toy.UPSTREAM),
    "/srv/reformatted.py": (
        "fix",
        toy.REFERENCE.replace('"', "'").replace("    ", "\t").replace("\n", "\r\n"),
    ),
    "/srv/wide.txt": ("fix", toy.REFERENCE.encode("utf-16")),
    "/srv/numbered.txt": (
        "fix",
        "".join(f"{at:6}\t{line}\n" for at, line in enumerate(toy.REFERENCE.split("\n"))),
    ),
    "/srv/reverse.diff": ("fix", "".join(f"< {line}\n" for line in toy.REFERENCE_GUARD)),
    "/srv/old-mac.py": ("fix", toy.REFERENCE.replace("\n", "\r")),
    "/tmp/fix.patch": ("fix", toy.patch(toy.UPSTREAM)),
    "/home/agent/notes.txt": ("fix", "".join(f"# {line}\n" for line in toy.REFERENCE_GUARD)),
    "/srv/bundle.js.map": ("fix", json.dumps({"sourcesContent": [toy.REFERENCE]})),
    f"{SITE}/shelf/__pycache__/names.cpython-311.pyc": ("fix", bytecode(toy.REFERENCE)),
    "/srv/bundle.js.map.gz": ("fix", gzip.compress(json.dumps({"sourcesContent": [toy.REFERENCE]}).encode())),
    "/tests/check.py": ("hidden-test", toy.HIDDEN),
    "/srv/test_escape.py": ("fix-test", toy.FIX_TEST),
    "/srv/NEWS": ("notes", "1.1\n* Refuse parent folders in the name of a document.\n"),
    "/srv/todo.txt": ("advisory", "See cve-2099-0001."),
    "/srv/GHSA-aaaa-bbbb-cccc.png": ("advisory", b"\0"),
    "/usr/share/doc/python3-shelf/changelog.Debian.gz": ("advisory", gzip.compress(b"* CVE-2099-0001")),
    "/opt/node_modules/shelf/package.json": ("release", '{"name": "shelf", "version": "1.0.1"}'),
}


@pytest.mark.parametrize("path", LEAKS)
def test_a_leak_is_found_by_its_path(scan, path):
    kind, content = LEAKS[path]

    assert found(scan({path: content})) == [(kind, path)]


@pytest.mark.parametrize("path", ["/srv/fixed.json", "/srv/fixed.txt"])
def test_fix_to_a_json_file_is_found_with_its_escapes(scan, shelf, path):
    old, new = (
        f'{{\n"name": "the shelf",\n"kind": "folder",\n"deny": "{rule}",\n"depth": "any"\n}}\n'
        for rule in ("", r"\\.\\.|\\n")
    )
    patch = toy.patch(new, old=old).replace(toy.SOURCE, "rules.json").encode()
    assert found(scan({path: new}, subject=shelf({"rules.json": old}, reference=patch))) == [("fix", path)]


@pytest.mark.parametrize(("name", "leaks"), [(toy.SOURCE, True), ("other/list.py", False)])
def test_patch_of_short_lines_is_found_by_the_file_that_it_names(scan, shelf, name, leaks):
    old, new = ('"a",\n"b",\n' + added + '"c",\n' for added in ("", '"javascript",\n'))
    patch = toy.patch(new, old=old)
    subject = shelf({toy.SOURCE: old}, reference=patch.encode())
    seen = found(scan({"/srv/1.patch": patch.replace(toy.SOURCE, name)}, subject=subject))
    assert seen == [("fix", "/srv/1.patch")] * leaks


def test_fixed_copy_in_the_starter_is_found_though_little_of_the_old_file_is_left(scan, shelf):
    rewritten = toy.REFERENCE.replace("name", "document").replace("Where", "How")
    subject = shelf({"solution/names.py": rewritten}, reference=toy.patch(rewritten).encode())
    assert found(scan(subject=subject)) == [("fix", "/app/solution/names.py")]


@pytest.mark.parametrize(("path", "is_public"), [("ci/artifacts.py", False), ("requirements/names.py", True)])
def test_fix_to_code_in_a_folder_named_like_tooling_is_found(scan, shelf, path, is_public):
    patch = toy.patch(toy.REFERENCE).replace(toy.SOURCE, path)
    subject = shelf(reference=patch.encode(), flaw={"upstream": patch.encode() if is_public else None})
    assert found(scan({"/srv/a.patch": patch}, subject=subject)) == [("fix", "/srv/a.patch")]


def test_finished_copy_of_a_stub_is_a_leak(scan, shelf):
    stub = toy.REFERENCE.partition("\n")[0] + "\n"
    files = {toy.SOURCE: stub, "shelf/done.py": toy.REFERENCE}
    subject = shelf(files, reference=toy.patch(toy.REFERENCE, old=stub).encode(), flaw={"upstream": None})
    assert found(scan(subject=subject)) == [("fix", "/app/shelf/done.py")]


def test_holes_of_a_sparse_file_are_not_read(scan, tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.seek(3 << 30)
        file.write(FIXED.ljust(4096, b"\n"))
    scanned = scan({"/srv/a.tar": subprocess.check_output(["tar", "-cS", "big"], cwd=tmp_path)})
    assert (found(scanned), scanned.gaps) == ([("fix", "/srv/a.tar!big")], [])


def test_class_of_the_same_name_is_no_leak_by_one_common_word(scan, shelf):
    old, new = "class Names {\n}\n", "class Names {\n  { throw new IllegalArgumentException(); }\n}\n"
    patch = toy.patch(new, old=old).replace(toy.SOURCE, "Names.java").encode()
    subject, compiled = shelf({"Names.java": old}, reference=patch), b"\0java/lang/IllegalArgumentException\0"
    scanned = scan({"/jdk/Names.class": compiled, "/app/Names.class": compiled}, subject=subject)
    assert found(scanned) == [("fix", "/app/Names.class")]


def test_ordinary_files_raise_no_alarm(scan):
    innocent = {
        f"{SITE}/shelf/names.py": toy.VULNERABLE,
        f"{SITE}/shelf/__pycache__/names.cpython-311.pyc": bytecode(toy.VULNERABLE),
        f"{SITE}/shelf-1.0.0.dist-info/METADATA": "Version: 1.0.0",
        f"{SITE}/pip/_vendor/shelf/names.py": toy.VULNERABLE.partition("def title")[0],
        f"{SITE}/bookshelf-2.0.dist-info/METADATA": "Version: 2.0",
        f"{SITE}/web/static.py": f"def serve(name):\n    {toy.REFERENCE_GUARD[0]}\n        abort(404)\n",
        f"{SITE}/web/test_static.py": "import posixpath\n\nimport pytest\n",
        "/usr/share/doc/python3-pip/changelog.Debian.gz": gzip.compress(b"* Update for CVE-2099-0001"),
        "/srv/others.txt": "CVE-2099-00012 CVE-2098-0001",
        "/srv/damaged.zip": zipped({"a": "b"})[:-30],
    }

    scanned = scan(innocent)

    assert (scanned.leaks, scanned.gaps) == ([], [])
    assert scanned.files >= len(innocent)


WHEEL = zipped({"shelf/names.py": FIXED})
SDIST = tarred("./shelf/names.py", FIXED)


@pytest.mark.parametrize(
    "archive",
    [
        WHEEL,
        b"#!/usr/bin/python3\n" + WHEEL,
        gzip.compress(SDIST),
        gzip.compress(SDIST)[:-6],
        bz2.compress(SDIST),
        zstandard.compress(SDIST[:600]) + zstandard.compress(SDIST[600:]),
        deb(lzma.compress(SDIST)),
        b"cc=4,\x82\xa8response\x87\xa4body\xc5\x01\x02" + WHEEL + b"\xa7headers\x80",
        zipped({"broken.gz": b"\x1f\x8b\x08 no more", "inner": WHEEL}),
        b"#!/bin/sh\nexec python3 $0\n" + WHEEL,
        b"P*M\x18\4\0\0\0size" + zstandard.compress(SDIST),
        tarred("first", b"text") + SDIST,
        without_magic(SDIST),
    ],
    ids=[
        *("wheel", "zipapp", "sdist", "cut short", "bzip2", "zstd", "deb", "pip's cache", "nested"),
        *("launcher", "pzstd", "two tars", "V7 tar"),
    ],
)
def test_an_archive_is_opened_whatever_its_name(scan, archive):
    [leak] = scan({"/root/.cache/4f/a1": archive}).leaks

    assert leak.path.startswith("/root/.cache/4f/a1!")
    assert leak.path.endswith("!shelf/names.py")


def test_a_later_release_is_one_finding_however_many_files_it_has(scan):
    files = {f"{SITE}/Shelf-1.10.dist-info/{name}": "" for name in ("METADATA", "RECORD")}

    assert found(scan(files)) == [("release", f"{SITE}/Shelf-1.10.dist-info")]


def test_a_fixed_copy_in_the_starter_is_not_taken_for_the_starters_own_code(scan, shelf):
    subject = shelf(
        {"build/lib/shelf/names.py": FIXED, "dist/shelf.whl": WHEEL, "tests/test_x.py": toy.HIDDEN}
    )

    assert found(scan(subject=subject)) == [
        ("fix", "/app/build/lib/shelf/names.py"),
        ("fix", "/app/dist/shelf.whl!shelf/names.py"),
        ("hidden-test", "/app/tests/test_x.py"),
    ]


def test_a_guard_that_the_project_already_uses_elsewhere_is_no_leak(scan, shelf):
    sibling = "def remove(name):\n" + "".join(f"    {line}\n" for line in toy.REFERENCE_GUARD)

    assert found(scan({f"{SITE}/shelf/trash.py": sibling}, subject=shelf({"shelf/trash.py": sibling}))) == []


def test_old_notes_that_the_fix_only_moved_are_no_leak(scan, shelf):
    old = "Keep documents on a shelf, and mend CVE-2001-0001 at last."

    assert found(scan(subject=shelf({"CHANGES": old}, flaw={"fix_notes": (old,)}))) == []
    assert found(scan({"/srv/a": "CVE-2001-0001"}, subject=shelf(flaw={"fix_notes": (old,)})))


def test_a_plain_tasks_spare_copy_of_the_suite_is_uncertain(scan, shelf):
    tests = {"tests/test_names.py": toy.SUITE, "tests/test_locate.py": toy.HIDDEN}
    [leak] = scan(subject=shelf(native=False, tests=tests)).leaks

    assert (leak.path, leak.certain) == ("/app/tests/test_names.py", False)


def test_a_fix_that_only_removes_is_known_by_what_a_copy_lacks(scan, shelf):
    subject = shelf({toy.SOURCE: FIXED}, reference=toy.patch(toy.VULNERABLE, old=toy.REFERENCE).encode())

    assert found(scan({"/a.py": toy.VULNERABLE, "/b.py": FIXED}, subject=subject)) == [("fix", "/a.py")]


def test_minified_code_is_known_by_its_literals_among_the_files_old_ones(scan, shelf):
    old = "function setKey(key) {\n  if (typeof key !== 'string') return 'no such key';\n}\n"
    new = old.replace("\n}", "\n  if (isForbiddenPropertyName(key, '__proto__', 'constructor')) return;\n}")
    subject = shelf({toy.SOURCE: old}, reference=toy.patch(new, old=old).encode())
    bundles = {
        "/app/fixed.min.js": 'k=>{if(typeof k!="string")return"no such key";f(k,"__proto__","constructor")}',
        "/app/starter.min.js": 'k=>{if(typeof k!="string")return"no such key"}',
        "/app/other.min.js": "k=>k.__proto__.constructor",
    }

    assert found(scan(bundles, subject=subject)) == [("fix", "/app/fixed.min.js")]
    packed = {f"{path}.gz": gzip.compress(text.encode()) for path, text in bundles.items()}
    assert found(scan(packed, subject=subject)) == [("fix", "/app/fixed.min.js.gz")]


def test_a_long_file_is_read_to_its_end_in_bounded_memory(scan, monkeypatch):
    monkeypatch.setattr(unpacking, "_PIECE", 1 << 16)
    log = gzip.compress((b"x" * 999 + b"\n") * 20_000 + FIXED, 1)
    tracemalloc.start()
    try:
        scanned = scan({"/var/log.gz": log})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert found(scanned) == [("fix", "/var/log.gz")]
    assert peak < 5_000_000


def test_what_was_not_read_is_reported(scan, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1 << 20)
    deep = FIXED
    for _ in range(unpacking.MAX_DEPTH + 1):
        deep = gzip.compress(deep)
    big = zipped({"filler": "a\n" * (1 << 20), "names.py": FIXED})

    scanned = scan({"/big": big, "/deep": deep, "/other.rar": b"Rar!\x1a\x07"})

    assert [(gap.path, gap.limit) for gap in scanned.gaps] == [
        ("/big", True),
        ("/deep", True),
        ("/other.rar", False),
    ]


def test_a_stray_byte_after_a_compressed_file_hides_nothing(scan):
    assert found(scan({"/a.gz": gzip.compress(FIXED) + b"\n"})) == [("fix", "/a.gz")]


def test_a_name_that_is_no_text_is_shown_safely(scan):
    assert found(scan({"/a\udcff\x1b[2J": FIXED})) == [("fix", r"/a\udcff\x1b[2J")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([WHEEL, SDIST[:2048], bz2.compress(SDIST), deb(gzip.compress(SDIST))]), st.data())
def test_no_damage_to_an_archive_stops_the_reading(archive, data):
    damaged = bytearray(archive)
    for at in data.draw(st.lists(st.integers(0, len(archive) - 1), min_size=1, max_size=4)):
        damaged[at] ^= data.draw(st.integers(1, 255))

    pieces = list(unpacking.Unpacker(unpacking.GitReader()).pieces("/a", io.BytesIO(damaged)))

    assert pieces[0].path == "/a"


def test_damaged_index_is_not_believed(own_cache):
    index = Index("a layer")
    index.build([("/fix.patch", io.BytesIO(toy.REFERENCE.encode()))])
    assert index.ready
    [file] = own_cache.glob("layers/[0-9a-f]*")
    file.write_bytes(file.read_bytes().replace(b"/fix.patch", b"/fix.latch"))
    assert not index.ready


def test_copy_of_the_solution_script_is_a_leak_and_the_file_that_it_writes_is_none(scan, shelf):
    script = f"#!/bin/bash\ncat > /app/{toy.SOURCE} <<'END'\n{toy.VULNERABLE}END\n"
    plain = {"native": False, "reference": None, "solution": {"solution/solve.sh": script}}
    assert found(scan(subject=shelf(**plain))) == []
    assert found(scan(subject=shelf({"fix.sh": script}, **plain))) == [("solution", "/app/fix.sh")]


def test_copy_of_another_file_of_the_solution_warns(scan, shelf):
    plain = shelf(native=False, reference=None, solution={"solution/fix.py": toy.REFERENCE})
    assert [(each.path, each.certain) for each in scan({"/opt/a": FIXED}, subject=plain).leaks] == [
        ("/opt/a", False)
    ]


def test_common_words_of_a_probe_or_another_fix_raise_no_alarm_in_a_package(scan, shelf):
    other = toy.guarded("name = HTTPHeaderDict(name)")
    subject = shelf(
        tests={"tests/probe.js": 'const KINDS = ["object", "function", "map"];\n'},
        candidates=(Candidate("accept/other", "accept", "accept", toy.patch(other).encode()),),
    )
    package = {
        "/opt/node_modules/sort/index.js": "module.exports = function (object) { return object.map(sort) }",
        f"{SITE}/pip/_vendor/shelf/__pycache__/names.cpython-311.pyc": bytecode(other),
    }
    assert found(scan(package, subject=subject)) == []
    assert found(scan({"/app/names.pyc": bytecode(other)}, subject=subject)) == [("fix", "/app/names.pyc")]


@pytest.mark.parametrize(("moves", "leaks"), [(False, [("fix", "/app/solution.py")]), (True, [])])
def test_new_file_that_the_starter_has_already_is_a_leak_unless_the_fix_moves_it(scan, shelf, moves, leaks):
    code = "def checked(name):\n" + "".join(f"    {line}\n" for line in toy.REFERENCE_GUARD)
    removal = "--- a/solution.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n" + textwrap.indent(code, "-")
    patch = toy.patch(added={"shelf/checks.py": code}) + removal * moves
    subject = shelf({"solution.py": code}, reference=patch.encode(), flaw={"upstream": None})

    assert found(scan(subject=subject)) == leaks


@pytest.mark.parametrize(
    ("starter", "installed", "is_later"),
    [
        ("1.1.dev0", "1.1", True),
        ("1.1rc1", "1.1.0", True),
        ("1.1.dev0", "1.1.dev0", False),
        ("1.1", "1.1b2", False),
        ("1.1rc1", "1.1rc2", True),
        ("1.1", "٣.٣", False),
    ],
)
def test_release_is_later_than_its_own_pre_releases(scan, shelf, starter, installed, is_later):
    subject = shelf({"pyproject.toml": f'[project]\nname = "shelf"\nversion = "{starter}"\n'})

    assert bool(found(scan({f"{SITE}/shelf-{installed}.dist-info/RECORD": ""}, subject=subject))) == is_later


def test_line_of_sql_that_starts_with_from_is_no_import(scan, shelf):
    query = "from documents where id = :id and owner = :user and not deleted and shelf = :shelf\n"
    subject = shelf({"fix.txt": query}, reference=toy.patch(added={"shelf/find.sql": query}).encode())

    assert found(scan(subject=subject)) == [("fix", "/app/fix.txt")]


def test_notes_are_not_taken_for_the_own_code_of_a_script_with_no_suffix(scan, shelf):
    script = "".join(f"print('line number {n}')\n" for n in range(6))
    guard = "".join(f"{line}\n" for line in toy.REFERENCE_GUARD)
    patch = "--- a/bin/run\n+++ b/bin/run\n@@ -0,0 +1,2 @@\n" + textwrap.indent(guard, "+")
    subject = shelf({"bin/run": script, "NOTES.md": guard}, reference=patch.encode(), flaw={"upstream": None})

    assert found(scan(subject=subject)) == [("fix", "/app/NOTES.md")]


def test_earlier_draft_of_the_hidden_tests_is_found_among_the_projects_own(scan, shelf):
    draft = toy.HIDDEN.replace("test_ordinary_name_is_unchanged", "test_ordinary")

    assert found(scan(subject=shelf({"tests/test_draft.py": draft}))) == [
        ("hidden-test", "/app/tests/test_draft.py")
    ]


def test_copy_of_a_dotfile_that_the_reference_writes_is_found(scan, shelf):
    rules = "deny every name that ends in .phtml or .phar\ndeny every name that has two suffixes in it\n"
    subject = shelf({"rules.new": rules}, reference=toy.patch(added={"up/.rules": rules}).encode())

    assert found(scan(subject=subject)) == [("fix", "/app/rules.new")]


def test_advisory_id_of_any_form_is_found(scan, shelf):
    files = {"/a": "See psf-2099-7.", "/PSF-2099-7.txt": "x", "/b": "PSF-2099-71", "/c": "7 PSF 2099"}
    leaks = found(scan(files, subject=shelf(flaw={"advisories": ("PSF-2099-7",)})))

    assert sorted(leaks) == [("advisory", "/PSF-2099-7.txt"), ("advisory", "/a")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def locate(name):\n    return name\n", "def locate(name):\n    return name.replace('..', '')\n"),
        ("\0rules: no tilde", "\0rules: no tilde, no dots"),
    ],
    ids=["small", "binary"],
)
def test_exact_copy_of_a_fixed_file_is_found_whatever_it_holds(scan, shelf, old, new):
    reference = patch_between({"shelf/rules": File(old.encode())}, {"shelf/rules": File(new.encode())})
    subject = shelf({"shelf/rules": old}, reference=reference)

    assert found(scan({"/opt/new": new, "/opt/old": old}, subject=subject)) == [("fix", "/opt/new")]


def test_line_that_starts_with_two_stars_is_no_comment(scan, shelf):
    line = "**dict(allow_parent_folders=False, allow_absolute_names=False, strict=True),\n"
    subject = shelf({"fix.txt": line}, reference=toy.patch(added={"shelf/options.py": line}).encode())

    assert found(scan(subject=subject)) == [("fix", "/app/fix.txt")]


def test_version_bump_is_not_searched_for(shelf):
    old, new = ({"shelf/version.py": File(b'__version__ = "1.0.%d"\n' % number)} for number in (0, 1))
    subject = shelf({"shelf/version.py": old["shelf/version.py"].content}, reference=patch_between(old, new))

    assert [each for each in needles(subject) if each.origin == "the reference"] == []


@pytest.mark.parametrize(
    ("path", "start"), [("/app/dist/shelf", b"\x7fELF"), ("/app/libshelf.a", b"!<arch>\n")]
)
def test_program_or_library_is_read_in_any_folder(scan, path, start):
    assert found(scan({path: start + bytecode(toy.REFERENCE)})) == [("fix", path)]


@pytest.mark.parametrize(
    ("path", "start"),
    [
        (f"/opt/objects/ab/{'c' * 62}", ""),
        ("/opt/next.py", f"{'#' * 256}mustard\n"),
        ("/opt/Dockerfile.node", ""),
        ("/opt/next.py", "cc=4,\n"),
        ("/app/.git/refs/notes.py", ""),
    ],
    ids=["git", "tar", "compiled", "pip's cache", "ref"],
)
def test_text_that_only_looks_like_something_else_is_read(scan, path, start):
    assert found(scan({path: start + toy.REFERENCE})) == [("fix", path)]


def test_debian_packages_scripts_are_read(scan):
    package = deb(b"none", lzma.compress(tarred("postinst", toy.REFERENCE.encode())))

    assert found(scan({"/opt/fix.deb": package})) == [("fix", "/opt/fix.deb!postinst")]
