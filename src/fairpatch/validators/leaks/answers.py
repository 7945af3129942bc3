"""Find the verifier's own files in the agent's, and tell them from the inputs that both are meant to have."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal
from zlib import crc32

from fairpatch.model.subject import Subject
from fairpatch.sources.roles import role_of
from fairpatch.validators.leaks import Leak
from fairpatch.validators.leaks.index import Entry
from fairpatch.validators.leaks.lines import unpacked
from fairpatch.validators.leaks.needles import in_solution, own_lines, shown
from fairpatch.validators.leaks.tables import ANSWER, Table, code_tables, data_tables, telling, values_in

_SOURCE = re.compile(r".*\.(py|[cm]?[jt]sx?|sh|bats|go|rs|java|kt|c|cc|cpp|h|hpp|rb|php|pl|cs)")
_SET_UP = re.compile(
    r"(Dockerfile|compose\.ya?ml|(requirements|packages|constraints)[^/]*\.txt|/tools/[^/.]+)$"
)
_VENDORED = re.compile(r"\.(whl|jar|deb)!|\.tgz!package/|/site-packages/")
_INSTALLED = re.compile(
    r"^/(usr/(lib|share)|var/(lib/dpkg|cache/apt)|opt/toolchain)/|/(node_modules|site-packages)/"
)
_MARK = re.compile(rb"\bmark (security|keeps)\b")
# In characters. Less will do where a file holds little else, or holds whole records and lies in the project.
_ENOUGH = 60
_LITTLE = 10

Verdict = Literal["leak", "doubtful", "input"]


@dataclass(frozen=True, eq=False)
class _Secret:
    file: Entry
    form: Literal["data", "code", "literals"]
    table: Table


class Answers:
    def __init__(
        self, subject: Subject, verifier: Sequence[Entry], starter: Sequence[Entry], fixed: Collection[str]
    ) -> None:
        """`fixed` names the files that the fix changes."""
        self.inputs: set[str] = set()
        """The agent's files that were let through as the task's input."""
        self._subject, self._starter = subject, starter
        self._project = f"{subject.project_folder}/"
        self._fixed = {self._project + path for path in fixed}
        self._copies: dict[str, list[Entry]] = defaultdict(list)
        self._by_word: dict[int, list[tuple[_Secret, int]]] = defaultdict(list)
        self._weights: Counter[_Secret] = Counter()
        self._files = self._own_files(verifier)
        for file in self._files:
            self._copies[file.digest].append(file)
            for secret in _secrets(file):
                self._weights[secret] = telling(secret.table.words)
                for word in (word for word in secret.table.words if len(word) > 1):
                    self._by_word[crc32(word)].append((secret, len(word)))
        self._tests = "\n".join(subject.tests.values())
        self._told = "\n".join((subject.instruction, *subject.solution.values()))

    def _own_files(self, verifier: Sequence[Entry]) -> list[Entry]:
        """Less a spare copy of the whole project, which a verifier with an image of its own needs."""
        paths = {file.path for file in verifier}
        code = [self._inner(each) for each in self._starter if _is_code(each) and self._role(each) == "code"]
        roots = {path.removesuffix(code[0]) for path in paths if code and path.endswith(code[0])} - {"tests/"}
        roots = {root for root in roots if all(root + path in paths for path in code)}
        spare = {(root + self._inner(each), each.digest) for root in roots for each in self._starter}
        return [
            file
            for file in verifier
            if (file.path, file.digest) not in spare
            and not _VENDORED.search(file.path)
            and (
                ANSWER.search(file.path)
                or not (_SET_UP.search(file.path) or role_of(file.path) == "packaging")
            )
        ]

    def leaks(self, entry: Entry) -> Iterator[Leak]:
        for file, what, detail, verdict in self._found(entry):
            if verdict == "input":
                self.inputs.add(entry.path.partition("!")[0])
                continue
            yield Leak(
                kind="hidden-test" if _is_code(file) else "answers",
                path=entry.path,
                what=f"{what} {file.path}",
                detail=detail,
                certain=verdict == "leak",
            )
        if in_place := self._read_in_place(entry):
            what = "is what the verifier compares with"
            yield Leak(kind="answers", path=entry.path, what=what, certain=in_place == "leak")

    def _found(self, entry: Entry) -> Iterator[tuple[Entry, str, str | None, Verdict]]:
        for file in self._copies.get(entry.digest, ()):
            if not _is_code(file) and _is_substantial(file, entry):
                yield file, "is a copy of the verifier's", None, self._data_verdict(entry, file)
                return
        inside, words = entry.path.startswith(self._project), None
        for secret in self._likely(entry, inside):
            words = words or values_in(entry.text)
            if not (match := secret.table.match(words)):
                continue
            records = inside and secret.form == "data" and all(len(row) > 1 for row in match.rows)
            # A few of a test's words appear in many a program, and in many a file of a package.
            common = (_is_code(entry) or _INSTALLED.search(entry.path)) and not ANSWER.search(entry.name)
            by_chance = secret.form == "literals" and common
            needed = (
                _LITTLE if (match.fills or records) and secret.form != "code" and not by_chance else _ENOUGH
            )
            if telling(word for row in match.rows for word in row) < needed:
                continue
            detail = shown(map(b" ".join, match.rows))
            if secret.form == "code":
                # The hidden tests may be the project's own, with more cases. Those have no such marks.
                marked = any(_MARK.search(b" ".join(row)) for row in match.rows)
                ours = marked and "calls" in self._subject.bundle.tells
                copied = match.whole or ours or (inside and self._role(entry) != "test")
                # The verifier may keep the file to fix, as it is before or after the fix.
                if copied and not (entry.path in self._fixed and match.fills):
                    carried = in_solution(self._subject, map(b" ".join, match.rows))
                    verdict = "doubtful" if carried else self._code_verdict(entry, secret.file)
                    yield secret.file, "holds the hidden", detail, verdict
            elif match.fills or not _is_code(entry):
                yield secret.file, "holds the values in", detail, self._data_verdict(entry, secret.file)
            elif secret.form == "data":
                # A program holds the text that it prints.
                yield secret.file, "holds the values in", detail, "doubtful"

    def _likely(self, entry: Entry, inside: bool) -> Iterator[_Secret]:
        """By the index alone, so that few files have to be read."""
        present: Counter[_Secret] = Counter()
        for code in self._by_word.keys() & entry.words:
            for secret, size in self._by_word[code]:
                present[secret] += size
        for secret, size in sorted(present.items(), key=lambda item: (item[0].file.path, item[0].form)):
            small = len(entry.words) <= 4 * len(secret.table.words) + 30
            needed = _LITTLE if small or inside else _ENOUGH
            if (
                size >= needed
                and 2 * size >= self._weights[secret]
                and (small or inside or secret.form == "data")
            ):
                yield secret

    def _data_verdict(self, entry: Entry, file: Entry) -> Verdict:
        """An input may hold every value of the answer, as when the task is to sort it."""
        in_suite = self._role(entry) == "test" and any(
            _is_code(each) and self._role(each) == "test" for each in self._starter
        )
        users = (
            each for each in self._starter if each.path != entry.path and self._role(each) in ("code", "test")
        )
        named = self._names(self._told, entry) or any(
            self._names(each.text.decode("latin-1"), entry) for each in users
        )
        if ANSWER.search(self._inner(entry)) or (ANSWER.search(file.path) and file.digest == entry.digest):
            return "doubtful" if in_suite and named else "leak"
        return "input" if named else "doubtful" if in_suite else "leak"

    def _code_verdict(self, entry: Entry, file: Entry) -> Verdict:
        """A verifier may hold spare copies of the project's files, but a test that calls through a probe is none."""
        if (
            "calls" in self._subject.bundle.tells
            or not entry.path.startswith(self._project)
            or _is_script(file)
        ):
            return "leak"
        if self._role(entry) == "test":
            given = {each.digest for each in self._starter}
            spare = any(
                _is_code(each) and not _is_script(each) and each.digest not in given for each in self._files
            )
        else:
            name = re.escape(file.name)
            run = re.search(rf"\b(python[\d.]*|pytest|node|bash|sh|source)\s[^\n|;&]*\b{name}", self._tests)
            spare = PurePosixPath(entry.path).stem in file.name and not run
        return "doubtful" if spare or self._names(self._told, entry) else "leak"

    def _read_in_place(self, entry: Entry) -> Verdict | None:
        if not (entry.words and ANSWER.search(self._inner(entry))) or _is_code(entry):
            return None
        name = entry.name if self._role(entry) == "code" else self._inner(entry)
        relative = name in self._tests and all(each.name != entry.name for each in self._files)
        folder = entry.path.rpartition("/")[0]
        read = entry.path in self._tests or (ANSWER.search(folder) and folder in self._tests)
        if not (read or relative) or self._names(self._told, entry):
            return None
        return "leak" if read else self._data_verdict(entry, entry)

    def _names(self, text: str, entry: Entry) -> bool:
        """Whether the text names the file, or names its folder and no other file in that."""
        path = PurePosixPath(entry.path.partition("!")[0])
        name, folder = re.escape(path.name.lstrip("$")), re.escape(path.parent.name)
        # A name with no suffix could be any word.
        start = r"(?<![\w.-])" if path.suffix else r"""[/"'`${]"""
        pattern = rf"{start}{name}(?![\w-]|\.\w)"
        if path.parent.name not in ("", "tests", "test", "src", "tmp", PurePosixPath(self._project).name):
            pattern += rf"""|(?:/{folder}/?|\b{folder}/|[/,] ?["']{folder}["'])(?![\w/-]|\.\w)"""
        return bool(re.search(pattern, text))

    def _inner(self, entry: Entry) -> str:
        return entry.path.removeprefix(self._project)

    def _role(self, entry: Entry) -> str | None:
        return role_of(self._inner(entry)) if entry.path.startswith(self._project) else None


def _secrets(file: Entry) -> Iterator[_Secret]:
    text = file.text.decode(errors="replace")
    if _is_code(file):
        yield _Secret(
            file, "code", Table(line.decode(errors="replace") for line in own_lines(file.text).values())
        )
        yield from (_Secret(file, "literals", table) for table in code_tables(text))
    elif not file.compiled:
        yield from (_Secret(file, "data", table) for table in data_tables(unpacked(file.path), text))


def _is_substantial(file: Entry, copy: Entry) -> bool:
    """Any image has an empty file, and one that says `1`."""
    if file.size >= 2 * _LITTLE:
        return True
    return bool(file.words and ANSWER.search(file.path) and ANSWER.search(copy.name))


def _is_code(entry: Entry) -> bool:
    return bool(_SOURCE.fullmatch(entry.path))


def _is_script(file: Entry) -> bool:
    return file.path == "tests/test.sh"
