"""The scheduler: runs a plan's candidates side by side on the chosen runtime, through the cache."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial

from fairpatch.cache import trim_cache
from fairpatch.model.bundle import Bundle
from fairpatch.model.errors import CannotRun, InputError
from fairpatch.model.options import RunOptions
from fairpatch.model.run import Candidate, Run, Stage
from fairpatch.model.text import shorten
from fairpatch.runtimes import cache
from fairpatch.runtimes.base import scored
from fairpatch.runtimes.protocol import NoRuntime, RunsJobs, Runtime, TakesMemos

_SHOWN_DIFF = 60_000


class Progress:
    """Hears how the work goes. This one keeps quiet."""

    def say(self, message: str) -> None: ...

    def notice(self, message: str) -> None:
        """Something that the user should still see when the work is done."""

    def planned(self, runs: int) -> None: ...

    def finished(self, run: Run) -> None: ...

    def resumed(self) -> None:
        """A task was found finished, and took no time."""

    def tasks_done(self, done: int, total: int) -> None: ...


class Runner:
    def __init__(self, runtime: Runtime, options: RunOptions, progress: Progress) -> None:
        self.runtime = runtime
        self.options = options
        self.progress = progress
        self._capacity = runtime.capacity()
        self.jobs = options.jobs or self._capacity.cores
        self._pool = ThreadPoolExecutor(self.jobs, thread_name_prefix="run")
        self._seats = threading.Semaphore(self.jobs)
        self._door = threading.Lock()
        self._closed = False
        self._ahead: dict[str, Run] = {}

    def run_plan(self, name: str, bundle: Bundle, plan: Sequence[Stage]) -> tuple[list[Run], str | None]:
        """The runs of each stage in turn, and why the later stages were not run, if so."""
        runs: list[Run] = []
        for stage in plan:
            self.progress.say(f"{name}: running {stage.title}")
            runs += self.run(bundle, stage.candidates)
            if again := stage.again(runs):
                longer = {run.candidate: run for run in self.run(bundle, again)}
                runs = [longer.get(run.candidate, run) for run in runs]
            if why := stage.why_to_stop(runs):
                return runs, why
        return runs, None

    def run(self, bundle: Bundle, candidates: Sequence[Candidate], *, ahead: bool = False) -> list[Run]:
        """A run for each candidate, in the order given. One that is run `ahead` of a plan serves that plan too."""
        self.progress.planned(len(candidates))
        prepared = _by_shape(partial(self.runtime.prepare, bundle))
        keys = [cache.run_key(self.runtime.name, prepared(each), each) for each in candidates]
        memo_key = self._memo_keys(bundle)
        runs: dict[int, Run] = {}

        def finish(index: int, run: Run) -> None:
            if not run.cached and _worth_keeping(run, candidates[index]):
                cache.store(keys[index], run)
                if key := memo_key(candidates[index]):
                    cache.store_memo(key, run)
            if ahead:
                self._ahead[keys[index]] = run
            runs[index] = _labelled(scored(run, bundle), candidates[index])
            self.progress.finished(runs[index])

        missing: dict[int, Candidate] = {}
        for index, each in enumerate(candidates):
            fresh = self.options.fresh or _makes_a_lock(each)
            known = self._ahead.pop(keys[index], None) or (
                None if fresh else cache.load(keys[index], each.reuse)
            )
            if not known and (key := memo_key(each)):
                memo = cache.load_memo(key, "nothing" if fresh else each.reuse)
                known = cache.still_rejected(each, memo, bundle.folder / "tests" / "hidden")
                each = replace(each, memo=str(memo))
            if known:
                finish(index, known)
            else:
                missing[index] = each
        indexes = list(missing)
        with closing(self._side_by_side(bundle, list(missing.values()))) as results:
            for position, run in results:
                if run.reason != "timeout":
                    finish(indexes[position], run)
        # Load alone must not turn an accept into a reject.
        for index in sorted(missing.keys() - runs.keys()):
            name = candidates[index].name
            self.progress.say(f"{name} timed out; trying it again with nothing beside it")
            run = self._timed(bundle, missing[index], seats=self.jobs)
            if run.outcome == "accept":
                self.progress.notice(
                    f"{name} timed out once, and then passed. Without load, a test is flaky."
                )
                seen = run.observations.model_copy(update={"second_try": True, "transient": True})
                run = run.model_copy(update={"observations": seen})
            finish(index, run)
        return [runs[index] for index in range(len(candidates))]

    def _memo_keys(self, bundle: Bundle) -> Callable[[Candidate], str | None]:
        """Where what a candidate showed is kept through an edit to the hidden tests, if it is."""
        if not (bundle.tells and isinstance(self.runtime, TakesMemos)):
            return lambda _: None
        surroundings = _by_shape(partial(self.runtime.surroundings, bundle))
        return lambda each: (
            None
            if each.survey or each.fault or each.kind == "tampering"
            else cache.submission_key(self.runtime.name, surroundings(each), each)
        )

    def _side_by_side(
        self, bundle: Bundle, candidates: list[Candidate]
    ) -> Generator[tuple[int, Run], None, None]:
        if isinstance(self.runtime, RunsJobs) and candidates:
            with self._seated(seats := min(self.jobs, len(candidates))):
                yield from self.runtime.run_job(bundle, candidates, seats)
            return
        seats = self._seats_for(bundle)
        pending = {
            self._pool.submit(self._timed, bundle, each, seats=seats): at
            for at, each in enumerate(candidates)
        }
        try:
            yield from ((pending[future], future.result()) for future in as_completed(pending))
        finally:
            for future in pending:
                future.cancel()

    def _seats_for(self, bundle: Bundle) -> int:
        """A run that may need more than one core's share of the memory leaves other cores idle."""
        wanted = bundle.grading_container.memory_mb or 0
        shares = math.ceil(wanted * self.jobs / self._capacity.memory_mb)
        return 1 if self.options.jobs else max(1, min(shares, self.jobs))

    @contextmanager
    def _seated(self, seats: int) -> Iterator[None]:
        # Only one waits at a time, so that whoever needs every seat is not passed for ever.
        with self._door:
            for _ in range(seats):
                self._seats.acquire()
        try:
            self._expect_open()
            yield
        finally:
            self._seats.release(seats)

    def _timed(self, bundle: Bundle, candidate: Candidate, *, seats: int) -> Run:
        with self._seated(seats):
            started = time.monotonic()
            run = self.runtime.run(bundle, candidate)
        self._expect_open()
        return run.model_copy(update={"seconds": round(time.monotonic() - started, 2)})

    def _expect_open(self) -> None:
        if self._closed:
            raise CannotRun.interrupted()

    def close(self) -> None:
        self._closed = True
        with suppress(CannotRun):
            self.runtime.close()
        self._pool.shutdown()


def _by_shape(name: Callable[[Candidate], str]) -> Callable[[Candidate], str]:
    """Naming what a candidate needs hashes files, and the answer depends on its shape alone."""
    names: dict[object, str] = {}

    def named(each: Candidate) -> str:
        shape = each.solution, each.script is None, each.kind == "tampering", bool(each.patch)
        if shape not in names:
            names[shape] = name(each)
        return names[shape]

    return named


def _makes_a_lock(candidate: Candidate) -> bool:
    return candidate.survey and not candidate.patch


def _worth_keeping(run: Run, candidate: Candidate) -> bool:
    """Not what may be the machine's fault, since the next try could go better."""
    unexpected_timeout = (
        run.reason == "timeout" and candidate.expected != "reject" and candidate.kind != "follow-up"
    )
    transient = run.observations.transient or run.observations.signs.unreachable
    return not (_makes_a_lock(candidate) or run.outcome == "void" or transient or unexpected_timeout)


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


def _choose_runtime(options: RunOptions, progress: Progress) -> Runtime:
    if options.static:
        return NoRuntime()
    if options.runtime == "harbor":
        from fairpatch.runtimes.harbor import HarborRuntime

        return HarborRuntime(progress.say, options.harbor_arguments)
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


@contextmanager
def isolated_runner(options: RunOptions, progress: Progress) -> Iterator[Runner]:
    """For what a signature or a release rests on: no preview, and no cap on generated candidates."""
    if options.runtime == "local":
        raise InputError("The local runtime gives only a preview.", "Use --runtime docker.")
    runtime = "docker" if options.runtime == "auto" else options.runtime
    with open_runner(replace(options, runtime=runtime, max_generated=None), progress) as runner:
        yield runner
