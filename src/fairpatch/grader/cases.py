"""Run one case of a hidden test, and decide what its ending says about the submission, if anything."""

import http.client
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from .calls import describe, errors, lacks_a_name
from .client import App
from .config import Setting
from .faults import Misuse, clip
from .report import CaseResult
from .roles import Role

_SERVICE_ERRORS = (ConnectionError, TimeoutError, http.client.HTTPException)
_SHOWN_CALLS = 3


class CaseRunner:
    def __init__(self, setting: Setting) -> None:
        self._trace = setting.trace
        self._calls: list[dict[str, Any]] = []
        self.app = App(Role(setting, "app"), self._calls)
        self.starter = App(Role(setting, "starter"), self._calls)

    def run(self, item: pytest.Item, following: pytest.Item | None, *, last: bool) -> CaseResult:
        self._failure: CaseResult | None = None
        self._called = False
        for kept in (self._calls, self.app.history, self.starter.history):
            kept.clear()
        self.app.fault = self.starter.fault = None
        # Or pytest reads the test's source for it.
        item.location = (item.nodeid, None, "")
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        self.app.inspect_services(last=last)
        result = self._verdict()
        result.reached = self.app.reached
        if not result.passed:
            result.message = "\n".join(self._account(result))
            result.output = self.app.said()
            replies = [reply for _, reply in self.app.history[-1:]]
            result.undefined_name = any(map(lacks_a_name, [self.app.fault] if self.app.fault else replies))
        if self._trace:
            asked, did = describe(self.app.history[:_SHOWN_CALLS])
            result.trace = {"passed": result.passed, "asked": asked, "did": did, "calls": [*self._calls]}
            said = errors(b"\n".join(process.new_errors() for _, process in self.app.services.values()))
            for call in self._calls:
                if (call["side"], call["reply"]["kind"]) == ("submission", "serving"):
                    call["reply"].update(said)
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport:
        """Judge from the exception itself. pytest's own report costs milliseconds, and excuses an xfail."""
        self._called |= call.when == "call"
        if call.excinfo and not self._failure:
            self._failure = self._explain(call.excinfo.value, item, call.when)
        outcome = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)  # type: ignore[arg-type]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A plugin such as pytest-check fails a case by its report, with no exception."""
        if report.failed and not self._failure:
            self._failure = CaseResult("failed", clip(report.longreprtext or "a plugin failed it"))

    def _verdict(self) -> CaseResult:
        if self._failure and self._failure.fault == "misuse":
            return CaseResult("error", self._failure.message)
        if fault := self.starter.fault:
            kind = "hang" if fault.kind == "hang" else None
            return CaseResult("error", clip(f"the starter failed: {fault}", 1500), kind, starter_failed=True)
        if fault := self.app.fault:
            tested = self._called and fault.kind != "load"
            return CaseResult("failed" if tested else "error", clip(str(fault), 1500), fault.kind)
        if self._failure:
            return self._failure
        return CaseResult("passed") if self._called else CaseResult("error", "the test did not run")

    def _account(self, failure: CaseResult) -> Iterator[str]:
        """The last call and what came of it, and then why that was a failure."""
        asked, did = describe(self.app.history[-1:])
        if asked:
            yield f"{asked}:" if failure.fault else f"{asked} {did}"
        if self.starter.history and not failure.fault:
            yield f"the starter {describe(self.starter.history[-1:])[1]}"
        # `.value` of a call that raised says so too.
        yield failure.message.removeprefix(f"the call {did}\n")

    def _explain(self, error: BaseException, item: pytest.Item, phase: str) -> CaseResult:
        def placed(said: str) -> str:
            return "\n".join(clip(line) for line in (said, _place(error, item)) if line)

        # urllib wraps the socket's error.
        cause = getattr(error, "reason", error)
        if isinstance(error, Misuse):
            return CaseResult("error", placed(f"error in the test: {error}"), "misuse")
        if isinstance(error, pytest.skip.Exception):
            return CaseResult("error", clip(f"skipped: {error}"))
        if isinstance(error, pytest.xfail.Exception) or item.get_closest_marker("xfail"):
            return CaseResult("error", clip(f"xfailed: {error}"))
        if phase == "call" and isinstance(error, AssertionError | pytest.fail.Exception):
            return CaseResult("failed", placed(_first_line(error)))
        if phase == "call" and self.app.services and isinstance(cause, _SERVICE_ERRORS):
            fault = "hang" if isinstance(cause, TimeoutError) else None
            return CaseResult("failed", placed(f"the service gave no answer: {cause!r}"), fault)
        where = "the test" if phase == "call" else phase
        return CaseResult("error", placed(f"error in {where}: {type(error).__name__}: {error}"))


def _first_line(error: BaseException) -> str:
    """It has the author's message or the values compared. The rest is seldom worth reading."""
    said = re.sub(r" at 0x[0-9a-f]+", "", str(error).partition("\n")[0])
    # pytest closes a condition's bracket only after the lines that explain it.
    said += ")" * said.startswith("assert (") * (said.count("(") - said.count(")"))
    return "" if re.fullmatch(r"assert(\W|True|False|None|or|and|not)*", said) else said


def _place(error: BaseException, item: pytest.Item) -> str:
    """The last line of the hidden tests that the error passed through."""
    root = f"{item.config.rootpath}/"
    frames = [
        each for each in traceback.walk_tb(error.__traceback__) if each[0].f_code.co_filename.startswith(root)
    ]
    last = traceback.StackSummary.extract(frames[-1:])
    return "".join(f"{Path(each.filename).name}:{each.lineno}: {each.line}" for each in last)
