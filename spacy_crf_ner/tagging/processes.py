"""Worker processes on this machine.

Each has a pipe of its own and one job at a time. With the shared queues of the standard library's
pools, a worker killed in mid-message hangs the parent, and a killed parent leaves its workers.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from multiprocessing.connection import wait
from typing import Any

import torch
from spacy.language import Language

from spacy_crf_ner.tagging.jobs import (
    PipelineRequest,
    Step,
    Tagged,
    Ticket,
    attempt,
    pausing_before_errors,
    run_here,
    run_in_pool,
)

# Windows cannot fork, and macOS's system libraries crash after it.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# Characters that must be waiting, for each worker. A spawned one takes seconds to load.
BACKLOG = {"fork": 65_536, "spawn": 2_000_000}


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_on_cores(
    steps: Iterable[Step], nlp: Language, request: PipelineRequest, workers: int
) -> Generator[Tagged, None, None]:
    """Works in this process, until the input runs far enough ahead to keep workers busy."""
    # Sweeping the libraries' objects again and again would take a third of the time.
    gc.freeze()
    try:
        yield from run_here(steps, nlp) if workers == 1 else _share(steps, nlp, request, workers)
    finally:
        gc.unfreeze()


def _share(
    steps: Iterable[Step], nlp: Language, request: PipelineRequest, workers: int
) -> Iterator[Tagged]:
    steps = pausing_before_errors(steps)
    backlog: list[Step] = []
    size = 0
    for step in steps:
        backlog.append(step)
        if step is None or isinstance(step, Tagged):
            yield from run_here(backlog, nlp)
            backlog, size = [], 0
        elif (size := size + step.size) > workers * BACKLOG[START_METHOD]:
            with _started(nlp, request, workers) as pool:
                yield from run_in_pool(chain(backlog, steps), pool)
            return
    yield from run_here(backlog, nlp)


class _Processes:
    def __init__(self, pipes: list[Any]) -> None:
        self.size = len(pipes)
        self._idle = list(pipes)
        self._busy: dict[Any, Ticket] = {}

    def advance(self, waiting: deque[Ticket]) -> None:
        try:
            self._hand_out(waiting)
            pipe: Any
            for pipe in wait(self._busy):
                self._busy.pop(pipe).result = pipe.recv()
                self._idle.append(pipe)
            self._hand_out(waiting)
        except (EOFError, OSError):
            raise ChildProcessError(
                "A worker process died, so the output is incomplete. If memory ran out, give "
                "fewer --workers."
            ) from None

    def _hand_out(self, waiting: deque[Ticket]) -> None:
        while waiting and self._idle:
            pipe, ticket = self._idle.pop(), waiting.popleft()
            pipe.send(ticket.job)
            self._busy[pipe] = ticket


@contextmanager
def _started(nlp: Language, request: PipelineRequest, workers: int) -> Iterator[_Processes]:
    context: Any = multiprocessing.get_context(START_METHOD)
    pipes: list[Any] = []
    with ExitStack() as cleanup:
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        nlp("Load the kernels and sessions once, for all to share.")
        # A child's collector would write to every object, and so copy the pages that hold them.
        gc.freeze()
        for _ in range(workers):
            ours, theirs = context.Pipe()
            pipes.append(cleanup.enter_context(ours))
            given = (nlp, pipes) if START_METHOD == "fork" else (request, [])
            process = context.Process(target=_serve, args=(theirs, *given), daemon=True)
            with theirs:
                process.start()
            cleanup.callback(process.join)
            cleanup.callback(process.kill)
        yield _Processes(pipes)


def _serve(pipe: Any, pipeline: Language | PipelineRequest, inherited: list[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends us.
    for parent_end in inherited:  # Left open, they would hide the parent's death.
        parent_end.close()
    torch.set_num_threads(1)
    nlp = pipeline if isinstance(pipeline, Language) else pipeline.load()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(pipe.recv(), nlp))
