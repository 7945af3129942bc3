"""Whose approvals count. `status`, `publish` and `verify` all ask here."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fairpatch.model.signoff import SignOff, Statement
from fairpatch.release.memo import Memo
from fairpatch.release.statements import APPROVABLE
from fairpatch.signing import Signers, signing_key

FORGED = "its signature does not match its statement, which was changed after signing"


@dataclass
class Count:
    counted: list[SignOff] = field(default_factory=list)
    discounted: list[str] = field(default_factory=list)
    """Each of the others, and why."""

    @property
    def names(self) -> list[str]:
        return [signoff.statement.signer for signoff in self.counted]


class Registrar:
    """Checks sign-offs against one signers file. With a memo, it asks ssh-keygen only what is new."""

    def __init__(self, signers: Signers | None, memo: Memo | None = None) -> None:
        self.signers = signers
        self._memo = memo
        self._keys: dict[bytes, str | None] = {}
        self._refusals: dict[tuple[str, str], str | None] = {}

    def key_of(self, signoff: SignOff) -> str | None:
        """None unless the signature is of this very statement."""
        message = signoff.statement.message
        content = message + signoff.signature.encode()
        if content not in self._keys:

            def ask() -> str | None:
                return signing_key(message, signoff.signature)

            self._keys[content] = self._memo.get(content, ask) if self._memo else ask()
        return self._keys[content]

    def count(self, task: str, signoffs: Mapping[str, SignOff]) -> Count:
        """`signoffs` are known by where they stand. A person counts once, whatever their names and keys."""
        result = Count()
        people: dict[str, frozenset[str]] = {}
        for place, signoff in signoffs.items():
            name, key = signoff.statement.signer, self.key_of(signoff)
            why = self._objection(task, signoff, key)
            if not why and self.signers:
                person = self.signers.person(name, key)
                if same := _first_of(people.items(), person):
                    why = f"it shares a name or a key with {same}, who is counted already"
                else:
                    people[name] = person
                    result.counted.append(signoff)
            if why:
                result.discounted.append(f"{place}, by {name}, does not count: {why}")
        return result

    def author_behind(self, name: str, key: str, authors: list[str]) -> str | None:
        if not self.signers:
            return next((author for author in authors if author.casefold() == name.casefold()), None)
        people = ((author, self.signers.person(author)) for author in authors)
        return _first_of(people, self.signers.person(name, key))

    def _objection(self, task: str, signoff: SignOff, key: str | None) -> str | None:
        statement = signoff.statement
        if key is None:
            return FORGED
        if why := _unfit(task, statement):
            return why
        if not self.signers:
            return "fairpatch.yaml names no `signers` file"
        if why := self._refusal(self.signers, signoff, statement.signer, key):
            return why
        authors = statement.about.authors
        # A certificate names its holders itself, where the signers file has only their authority.
        certified = authors if self.signers.has_authority else []
        author = self.author_behind(statement.signer, key, authors) or next(
            (each for each in certified if not self._refusal(self.signers, signoff, each, key)), None
        )
        return f"that name or key belongs to {author}, an author of the task" if author else None

    def _refusal(self, signers: Signers, signoff: SignOff, name: str, key: str) -> str | None:
        # Two certificates for one key can differ, so only `status` may take the one for the other.
        if not self._memo or (name, key) not in self._refusals:
            self._refusals[name, key] = signers.refusal(signoff.statement.message, signoff.signature, name)
        return self._refusals[name, key]


def _unfit(task: str, statement: Statement) -> str | None:
    if statement.task != task:
        return f"it was signed for another task, {statement.task}"
    if statement.decision != "approve":
        return "it is a rejection"
    if not statement.gates or any(status not in APPROVABLE for status in statement.gates.values()):
        return "its gates do not make the verdict pass"
    if statement.doubts and not statement.note.strip():
        return "it has no note on the questions that the panel did not pass"
    return None


def _first_of(people: Iterable[tuple[str, frozenset[str]]], person: frozenset[str]) -> str | None:
    return next((name for name, marks in people if marks & person), None)
