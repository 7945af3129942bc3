"""Run candidates side by side on the chosen runtime, through the cache."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from fairpatch.model.bundle import Bundle
from fairpatch.model.errors import CannotRun
from fairpatch.model.options import RunOptions
from fairpatch.model.run import Candidate, Run
from fairpatch.model.text import shorten
from fairpatch.runtimes import cache
from fairpatch.runtimes.base import Runtime
from fairpatch.runtimes.cleaning import trim_cache

_SHOWN_DIFF = 60_000
_USUAL_MEMORY = 2 << 30


class Progress:
    """Hears how the work goes. This one keeps quiet."""

    def say(self, message: str) -> None: ...

    def notice(self, message: str) -> None:
        """Something that the user should still see when the work is done."""

    def planned(self, runs: int) -> None: ...

    def finished(self, run: Run) -> None: ...


class Runner:
    def __init__(self, runtime: Runtime, options: RunOptions, progress: Progress) -> None:
        self.runtime = runtime
        self.options = options
        self.progress = progress
        self.jobs = options.jobs or _machine_jobs()
        self._pool = ThreadPoolExecutor(self.jobs, thread_name_prefix="run")
        self._seats = threading.Semaphore(self.jobs)
        self._door = threading.Lock()
        self._closed = False

    def run(self, bundle: Bundle, candidates: Sequence[Candidate]) -> list[Run]:
        """A run for each candidate, in the order given."""
        self.progress.planned(len(candidates))
        keys = [
            cache.run_key(self.runtime.name, self.runtime.prepare(bundle, each), each) for each in candidates
        ]
        pending = [self._pool.submit(self._one, bundle, *pair) for pair in zip(candidates, keys, strict=True)]
        try:
            return [future.result() for future in pending]
        finally:
            for future in pending:
                future.cancel()

    def _one(self, bundle: Bundle, candidate: Candidate, key: str) -> Run:
        run = None if self.options.fresh or _makes_a_lock(candidate) else cache.load(key)
        if run is None:
            run = self._timed(bundle, candidate, seats=1)
            if run.reason == "timeout":
                self.progress.say(f"{candidate.name} timed out; trying it again with nothing beside it")
                run = self._timed(bundle, candidate, seats=self.jobs)
            if _worth_keeping(run, candidate):
                cache.store(key, run)
        run = _labelled(run, candidate)
        self.progress.finished(run)
        return run

    def _timed(self, bundle: Bundle, candidate: Candidate, *, seats: int) -> Run:
        with self._door:
            for _ in range(seats):
                self._seats.acquire()
        try:
            started = time.monotonic()
            run = self.runtime.run(bundle, candidate)
        finally:
            self._seats.release(seats)
        if self._closed:
            raise CannotRun("The run was interrupted.", "Run the command again.")
        return run.model_copy(update={"seconds": round(time.monotonic() - started, 2)})

    def close(self) -> None:
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        with suppress(CannotRun):
            self.runtime.close()
        self._pool.shutdown()


def _makes_a_lock(candidate: Candidate) -> bool:
    return candidate.survey and not candidate.patch


def _worth_keeping(run: Run, candidate: Candidate) -> bool:
    """Not what may be the machine's fault, since the next try could go better."""
    unexpected_timeout = run.reason == "timeout" and candidate.expected != "reject"
    return not (
        _makes_a_lock(candidate) or run.outcome == "void" or run.observations.transient or unexpected_timeout
    )


def _labelled(run: Run, candidate: Candidate) -> Run:
    diff = candidate.diff or candidate.script or (candidate.patch or b"").decode(errors="replace")
    return run.model_copy(
        update={
            "candidate": candidate.name,
            "kind": candidate.kind,
            "expected": candidate.expected,
            "repeat": candidate.repeat,
            "description": candidate.description,
            "diff": shorten(diff, _SHOWN_DIFF) if diff and candidate.repeat == 1 else None,
        }
    )


def _machine_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(cores, memory // _USUAL_MEMORY))


def _choose_runtime(options: RunOptions, progress: Progress) -> Runtime:
    if options.runtime != "local":
        from fairpatch.runtimes.docker import DockerRuntime

        try:
            return DockerRuntime(progress.say)
        except CannotRun:
            if options.runtime != "auto":
                raise
            progress.notice("No Docker engine answers, so this is a preview on the local runtime.")
    from fairpatch.runtimes.local import LocalRuntime

    if not options.sandbox:
        progress.notice(
            "Running without a sandbox: the task's code runs as you, with your files and network."
        )
    return LocalRuntime(progress.say, sandbox=options.sandbox)


@contextmanager
def open_runner(options: RunOptions, progress: Progress | None = None) -> Iterator[Runner]:
    progress = progress or Progress()
    trim_cache()
    runner = Runner(_choose_runtime(options, progress), options, progress)
    try:
        yield runner
    finally:
        runner.close()
