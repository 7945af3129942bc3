"""Propose a project's language, suite and packages from its files. Nothing of it is run."""

import re
import shlex
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from fairpatch import presets
from fairpatch.authoring.detect import composer, gems, npm, python
from fairpatch.authoring.detect.files import Metadata, ProjectFiles
from fairpatch.authoring.detect.toolchain import Versions
from fairpatch.model.base import Model
from fairpatch.model.errors import InputError
from fairpatch.model.spec import ReportFormat
from fairpatch.sources.roles import role_of

_TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "specs", "testing", "testsuite")
_NOT_THE_SUITE = re.compile(r"(^|/)(node_modules|vendor|third_party|examples?|docs?|\.[^/]+)/")
_FEW_FILES = 8
_READERS = {"python": python.read, "npm": npm.read, "composer": composer.read, "gems": gems.read}


class Layout(Model):
    """One way in which a language's projects are built and tested. Its values go into task.yaml."""

    name: str = ""
    when: dict[str, str] = {}
    """It fits if any of these globs names a file whose text matches the expression; with none, always."""
    run: str | None = None
    """The suite. `{tests}` becomes the tests' folders, and `{test_globs}` globs of their files."""
    runner: str | None = None
    """If package.json's scripts run this program, their arguments take the place of those two."""
    finds_tests: bool = False
    """Whether `when` shows that there are tests, whatever their files are called."""
    report: ReportFormat | None = None
    files: list[str] = []
    """Globs of what to restore besides the tests. A folder ends in a slash."""
    packages: list[str] = []
    apt: list[str] = []
    setup: list[str] = []
    build: str | None = None
    variables: dict[str, str] = {}
    notes: list[str] = []
    """What the author should know or do, as comments."""
    build_system: str | None = None
    toolchain: list[str] = []

    def fits(self, project: ProjectFiles) -> bool:
        return not self.when or any(project.says(glob, pattern) for glob, pattern in self.when.items())


class BuildSystem(Model):
    """build-systems/NAME.yaml."""

    languages: list[str]
    markers: list[str]
    """The files, of which a project's root has one."""
    rank: int
    """Of a project's build systems, the lowest that has a suite is taken."""
    layouts: list[Layout]
    """Its ways of running a suite. The first that fits is taken."""
    environment: dict[str, Any]
    """What it adds to the language's environment.yaml."""


class Language(Model):
    """detect.yaml."""

    markers: list[str] = []
    """Globs of the files that mark a project's root, besides those of its build systems."""
    suffixes: list[str]
    also_suffixes: list[str] = []
    """Other code that such a project may hold, as a Python package holds C."""
    tests: list[str]
    """Globs of test files, at any depth."""
    metadata: Literal["python", "npm", "composer", "gems"] | None = None
    """Where the packages are declared, for a language whose build tool does not fetch them itself."""
    probe: str | None = None
    """The probe's template, below templates/presets/ and without `.j2`."""
    layouts: list[Layout] = []
    """For a project with none of the build systems. The first that fits is taken."""
    layouts_from: str | None = None
    """A language whose layouts are tried after these."""
    extras: list[Layout] = []
    """Each that fits adds to the layout."""


@dataclass(frozen=True)
class Detected:
    language: str
    layout: Layout
    license: str | None
    probe: str | None
    module: str | None
    """What a probe imports."""
    lists_packages: bool = True
    """False where the project's build tool fetches them."""
    as_of: date | None = None


def detect(folder: Path, fixed: list[str], language: str | None = None, day: date | None = None) -> Detected:
    """`fixed` holds the paths that the fix changes, and `day` is the starter's."""
    project = ProjectFiles(folder)
    name = language or _language_of(project, fixed)
    preset = _preset(name)
    tests = _tests_in(project, preset, fixed)
    layout = _layout_of(project, name, tests)
    versions = Versions.of(name)
    toolchain = versions.proposed(project, day) if versions and day else []
    read = _READERS.get(preset.metadata or "")
    metadata = read(project, fixed, tests, layout.packages) if read else Metadata(layout.packages)
    # What the project needs outranks the layout's version of the same package.
    named = {each.partition("=")[0]: each for each in (*layout.toolchain, *toolchain)}
    layout = layout.model_copy(update={"packages": metadata.packages, "toolchain": [*named.values()]})
    module = metadata.module or _go_package(project, fixed)
    license = metadata.license or project.license()
    as_of = day if preset.metadata in ("python", "npm") else None
    return Detected(name, layout, license, preset.probe, module, bool(preset.metadata), as_of)


def metadata_of(project: ProjectFiles, language: str) -> Metadata:
    read = _READERS.get(_preset(language).metadata or "")
    return read(project, [], [], []) if read else Metadata([])


def _go_package(project: ProjectFiles, fixed: list[str]) -> str | None:
    module = re.search(r'(?m)^module\s+"?([\w./~-]+)', project.text("go.mod"))
    folders = [PurePosixPath(path).parent for path in fixed if path.endswith(".go")]
    return str(module[1] / folders[0]) if module and folders else None


def _preset(language: str) -> Language:
    return presets.load(language, "detect", Language)


def _build_systems(project: ProjectFiles, language: str) -> dict[str, BuildSystem]:
    known = {name: BuildSystem(**stated) for name, stated in presets.build_systems(language).items()}
    return {name: system for name, system in known.items() if any(map(project.matching, system.markers))}


def _language_of(project: ProjectFiles, fixed: list[str]) -> str:
    def evidence(name: str) -> tuple[bool, bool, int, int]:
        preset = _preset(name)
        marked = any(map(project.matching, preset.markers)) or bool(_build_systems(project, name))
        own = tuple(preset.suffixes)
        also = tuple(preset.also_suffixes) if marked else ()
        in_fix, in_all = (sum(path.endswith(own) for path in paths) for paths in (fixed, project.paths))
        return any(path.endswith(own + also) for path in fixed), marked, in_fix, in_all

    known = presets.languages("detect")
    best = max(known, key=evidence)
    has_the_fix, marked, _, files = evidence(best)
    if not has_the_fix and not (marked and files):
        raise InputError(
            f"The project's language cannot be told from the fix, which changes {', '.join(fixed[:3])}.",
            f"Name it with --language: one of {', '.join(known)}.",
        )
    return best


def _tests_in(project: ProjectFiles, preset: Language, fixed: list[str]) -> list[str]:
    # What is restored cannot be fixed, so nothing that holds the fix counts as a test.
    return [
        path
        for path in project.paths
        if (_test_folder(path) or role_of(path) == "test" or project.is_test_module(path))
        # Only the way to the tests' folder counts: src/test/java/com/example/ holds no examples.
        and not _NOT_THE_SUITE.search(_test_folder(path) or path)
        and any(_names(glob, path) for glob in preset.tests)
        and not any(each.startswith(_test_folder(path) or path) for each in fixed)
    ]


def _names(glob: str, path: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(path.rpartition("/")[2], glob)


def _test_folder(path: str) -> str | None:
    parts = path.split("/")[:-1]
    depth = next((depth for depth, part in enumerate(parts, start=1) if part in _TEST_FOLDERS), 0)
    return "/".join(parts[:depth]) + "/" if depth else None


def _layout_of(project: ProjectFiles, language: str, tests: list[str]) -> Layout:
    preset, systems = _preset(language), _build_systems(project, language)
    layouts = [
        *(
            each.model_copy(update={"build_system": name})
            for name in systems
            for each in systems[name].layouts
        ),
        *(Layout(build_system=name) for name in systems),
        *preset.layouts,
        *(_preset(preset.layouts_from).layouts if preset.layouts_from else []),
    ]
    layout = next((each for each in layouts if each.fits(project)), Layout())
    if preset.tests and not tests and not layout.finds_tests:
        packages = [] if preset.metadata else layout.packages
        layout = layout.model_copy(update={"run": None, "packages": packages})
    for extra in preset.extras:
        layout = _joined(layout, extra) if extra.fits(project) else layout
    return _filled(layout, project, preset, tests)


def _filled(layout: Layout, project: ProjectFiles, preset: Language, tests: list[str]) -> Layout:
    folders = sorted({folder for path in tests if (folder := _test_folder(path))})
    loose = [path for path in tests if not _test_folder(path)]
    places, restored = loose, loose
    globs = sorted({_glob_of(path) for path in tests if path.rpartition("/")[0] + "/" in folders})
    # Where tests lie beside the code, as in Go, a list of them all would bury the rest of task.yaml.
    if len(loose) > _FEW_FILES:
        places = sorted({path.partition("/")[0] for path in loose})
        restored = [glob for glob in preset.tests if any(_names(glob, path) for path in loose)]
    paths = " ".join(_word(path.rstrip("/")) for path in folders + places)
    own = layout.runner and npm.arguments(project, layout.runner)
    run = (layout.run or "").replace("{tests}", own or paths)
    run = run.replace("{test_globs}", own or " ".join([*globs, *map(_word, loose)] or map(_word, tests)))
    others = [path for glob in layout.files for path in project.matching(glob)]
    files = list(dict.fromkeys(folders + restored + others))
    return layout.model_copy(update={"run": run or None, "files": files})


def _joined(layout: Layout, extra: Layout) -> Layout:
    """Lists are joined. Of two other values the earlier wins."""
    keys = ("files", "packages", "apt", "setup", "notes")
    lists = {key: getattr(layout, key) + getattr(extra, key) for key in keys}
    variables = {**extra.variables, **layout.variables}
    return layout.model_copy(update={**lists, "variables": variables, "build": layout.build or extra.build})


def _glob_of(path: str) -> str:
    """test/*.test.js for test/parse.test.js, as a shell word."""
    kind = "".join(s for s in PurePosixPath(path).suffixes[-2:-1] if s in (".test", ".spec"))
    return f"{_word(path.rpartition('/')[0])}/*{shlex.quote(kind + PurePosixPath(path).suffix)}"


def _word(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
