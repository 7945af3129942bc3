"""What `app` and `starter` give back to a test.

`assert result` and `result != "bad"` would hold whatever the submission did, so none of these allows them.
"""

import operator
import re
from typing import Any, NoReturn

from .faults import Misuse, clip

# Mistakes in a fix, which no author means as a way to refuse.
_SLIPS = {
    *("NameError", "UnboundLocalError", "AttributeError", "RecursionError", "ReferenceError"),
    *("NoMethodError", "SystemStackError"),
    *("NullPointerException", "ClassCastException", "StackOverflowError"),
    *("ArrayIndexOutOfBoundsException", "StringIndexOutOfBoundsException"),
}
# The engines of JavaScript and PHP report the same mistakes by types that an author may mean.
_ENGINE_SLIPS = re.compile(
    r"(?s)TypeError: (.*is not a (function|constructor)$|Assignment to constant"
    r"|Cannot (read|set) propert(ies|y '.*') of (undefined|null)\b)|RangeError: Maximum call stack"
    r"|Error: (Call to (undefined|private|protected|a member function) |Undefined (class )?constant "
    r"|(Class|Interface|Trait) \S+ not found$)"
)
_WRONG_ARGUMENTS = re.compile(
    r"\(\) (takes|missing \d+ required|got an unexpected keyword|got multiple values)"
    r"|^wrong number of arguments|^Too few arguments to function"
)


class Strict:
    """Has no truth value and no members, and compares only with its own kind."""

    _advice: str

    def _behaviour(self) -> object:
        return vars(self)

    def _refuse(self, *_: object) -> NoReturn:
        raise Misuse(self._advice)

    __bool__ = __contains__ = __len__ = __getitem__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse

    def __iter__(self) -> NoReturn:
        # pytest tries this on both sides of a failed comparison, and expects no worse.
        raise TypeError(self._advice)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            self._refuse()
        return _same(self._behaviour(), other._behaviour())


def _same(left: Any, right: Any) -> bool:
    """Equality for which True is not 1, and NaN is NaN."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    if isinstance(left, bool) != isinstance(right, bool):
        return False
    return bool(left == right or (left != left and right != right))


def _field(base: type) -> Any:
    """A subclass that refuses comparison with what it can never equal, as in `stdout != "text"`."""

    def equal(self: object, other: object) -> Any:
        if isinstance(other, str | bytes | int | type) and not isinstance(other, base):
            raise Misuse(f"this field is {base.__name__}, so it never equals {clip(repr(other), 60)}")
        return base.__eq__(self, other)  # type: ignore[call-arg]

    methods = {"__eq__": equal, "__ne__": lambda *both: not operator.eq(*both), "__hash__": base.__hash__}
    return type(base.__name__, (base,), methods)


_Text, _Bytes, _Number = _field(str), _field(bytes), _field(int)


class Raised(Strict):
    """An exception. It is true, since a result's `raised` is otherwise None."""

    _advice = "an exception cannot be tested as a whole: use its .type or .message"

    def __init__(self, type: str, message: str, *, in_python: bool = False, in_probe: bool = False) -> None:
        """`type` has the class's name, and then those of its base classes, a line each."""
        self._types: list[str] = [*map(_Text, type.split("\n"))]
        self.type = type = self._types[0]
        self.message: str = _Text(message)
        self.in_probe = in_probe
        self.is_slip = type in _SLIPS or bool(not in_python and _ENGINE_SLIPS.match(f"{type}: {message}"))
        # A probe that finds the harm and asserts has not been refused.
        self.is_slip |= in_probe and type == "AssertionError"

    def is_a(self, type: str) -> bool:
        """Whether a caller that catches this type would catch it."""
        return type in self._types

    @property
    def is_about_arguments(self) -> bool:
        """Unlike a slip, this may be a refusal: a fix can make an argument required."""
        return bool(_WRONG_ARGUMENTS.search(self.message))

    def __bool__(self) -> bool:  # type: ignore[override]
        return True

    def __eq__(self, other: object) -> bool:
        return other is not None and super().__eq__(other)

    def __repr__(self) -> str:
        return clip(f"raised {self.type}: {self.message}")


class Result(Strict):
    """The outcome of `call`: a value, or an exception. `==` ignores the exception's message."""

    _advice = "a result of `call` compares only with another: use its .value, .refused or .raised"

    def __init__(self, value: Any = None, raised: Raised | None = None) -> None:
        self._value = value
        self.raised = raised

    @property
    def value(self) -> Any:
        if self.raised:
            raise AssertionError(f"the call {self!r}")
        return self._value

    @property
    def refused(self) -> bool:
        """The call raised, and not by a slip such as a NameError."""
        return self.raised is not None and not self.raised.is_slip

    def _behaviour(self) -> object:
        return [self.raised and self.raised.type, self._value]

    def __repr__(self) -> str:
        return repr(self.raised) if self.raised else clip(f"returned {self._value!r}")


class Completed(Strict):
    """The outcome of `run`. `==` ignores stderr."""

    _advice = "a result of `run` compares only with another: use its .returncode, .stdout, .stderr or .text"

    def __init__(self, returncode: int, stdout: bytes, stderr: bytes) -> None:
        self.returncode: int = _Number(returncode)
        self.stdout: bytes = _Bytes(stdout)
        self.stderr: bytes = _Bytes(stderr)

    @property
    def text(self) -> Any:
        return _Text(self.stdout.decode(errors="replace"))

    def _behaviour(self) -> object:
        return self.returncode, self.stdout

    def __repr__(self) -> str:
        errors = f", stderr {self.stderr[-120:]!r}" if self.stderr else ""
        return clip(f"exited with {self.returncode}, stdout {self.stdout[:160]!r}{errors}", 400)


class Service(Strict):
    """Where a served program listens."""

    _advice = "a result of `serve` says nothing of what the service does: use its .url or .address to ask it"

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = self.address = host, port
        self.url = f"http://{host}:{port}"

    def __hash__(self) -> int:
        return self.port

    def __repr__(self) -> str:
        return "was serving"
