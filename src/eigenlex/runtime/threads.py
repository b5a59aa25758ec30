"""Named stages that report their progress, and the maps over threads that they run.

BLAS is held to one thread inside a map. Work is always cut into pieces that do not depend on the
number of threads, and results are joined in order. That is why floating-point results are the same,
bit for bit, on any number of them.
"""

import contextvars
import functools
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from eigenlex.arrays import Array
from eigenlex.runtime.device import module_of, to_host
from eigenlex.runtime.resources import current, using

_STAGE: ContextVar[str | None] = ContextVar("stage", default=None)
_SECONDS: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)
Item = TypeVar("Item")
Result = TypeVar("Result")

_PRODUCT_ROWS = 512
_WAITING_ITEMS = 12


@contextmanager
def stopwatch() -> Iterator[dict[str, float]]:
    """Collect the seconds that each stage inside the block takes."""
    seconds: dict[str, float] = {}
    token = _SECONDS.set(seconds)
    try:
        yield seconds
    finally:
        _SECONDS.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Run the block as a stage. A stage inside another counts as part of the outer one."""
    if _STAGE.get() is not None:
        yield
        return
    token = _STAGE.set(name)
    start = time.perf_counter()
    try:
        report(None)
        yield
        report(1.0)
    finally:
        _STAGE.reset(token)
        if (seconds := _SECONDS.get()) is not None:
            seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start


def silence() -> AbstractContextManager[None]:
    """Keep the steps inside the block from reporting, when the caller reports for the whole."""
    return using(progress=lambda _name, _share: None)


def report(share: float | None) -> None:
    """Tell the listener how much of the running stage is done."""
    name, listener = _STAGE.get(), current().progress
    if name is not None and listener is not None:
        listener(name, share)


@functools.lru_cache(maxsize=4)
def _pool(_process: int, threads: int) -> ThreadPoolExecutor:
    """Keep threads between maps. A forked child has none of its parent's, so it gets its own."""
    return ThreadPoolExecutor(threads, "eigenlex", blas_threads.join)


class _BlasLimit:
    """BLAS has one limit for the whole process, so callers on any thread share it.

    The lowest limit that is asked for holds, and the last to leave puts back what there was.
    """

    def __init__(self) -> None:
        self._controller: Any = None
        self._original: Any = None
        self._asked: list[int] = []
        self._new_lock()
        if hasattr(os, "register_at_fork"):  # A child lacks the thread that may hold the lock.
            os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.RLock()  # The collector may close a generator that holds a limit.

    @contextmanager
    def __call__(self, count: int) -> Iterator[None]:
        with self._lock:
            if not self._asked:
                self._original = self._limit(count)
            elif count < min(self._asked):
                self._limit(count)
            self._asked.append(count)
        try:
            yield
        finally:
            with self._lock:
                self._asked.remove(count)
                if not self._asked:
                    self._original.restore_original_limits()
                    self._hand_over()
                elif count < min(self._asked):
                    self._limit(min(self._asked))

    def join(self) -> None:
        """Put a new thread under the limit, for a BLAS such as MKL that has one for each thread."""
        with self._lock:
            if self._asked:
                self._limit(min(self._asked))

    def _limit(self, count: int) -> Any:
        self._controller = self._controller or ThreadpoolController().select(user_api="blas")
        limiter = self._controller.limit(limits=count)
        self._hand_over()
        return limiter

    def _hand_over(self) -> None:
        """Let another thread set the next limit: threadpoolctl allows that once a block ends."""
        with self._controller.limit(limits=None):
            pass


blas_threads = _BlasLimit()
"""Holds NumPy's BLAS to at most so many threads inside a block."""


def stream(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order, running only a few items ahead of the consumer."""
    threads = current().threads

    def alone(item: Item) -> Result:
        with using(threads=1):
            return work(item)

    with blas_threads(1):
        if threads == 1:
            yield from map(work, items)
            return
        pool = _pool(os.getpid(), threads)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(alone, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


@contextmanager
def in_background(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start `work` beside the block, which gets a function that waits for the result.

    Two chains of steps share the threads, and so fill each other's serial gaps. With one thread,
    `work` runs when it is asked for.
    """
    if current().threads == 1:
        yield work
        return
    quiet = {**vars(current()), "progress": None}

    def beside() -> Result:
        with using(**quiet):
            return work()

    with blas_threads(1), ThreadPoolExecutor(1, "eigenlex-beside", blas_threads.join) as leader:
        yield leader.submit(beside).result


def thread_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `work(item)` for every item, reporting the share done to the running stage."""
    results = []
    for result in stream(work, items):
        results.append(result)
        report(len(results) / len(items))
    return results


def slices(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `start:stop` into consecutive slices of `size`."""
    return [slice(low, min(low + size, stop)) for low in range(start, stop, size)]


def matmul(left: Array, right: Array) -> Array:
    """Return `left @ right`, computed by blocks of rows, or at once if `left` is on a GPU."""
    if (xp := module_of(left)) is not np:
        product: Array = left @ xp.asarray(right)
        return product
    out = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    blocks = slices(len(left), _PRODUCT_ROWS)
    deque(stream(lambda rows: np.matmul(left[rows], right, out=out[rows]), blocks), maxlen=0)
    return out


def inner(left: Array, right: Array) -> Array:
    """Return `left.T @ right` for two tall matrices, adding up blocks of rows in float64."""
    if module_of(left) is not np:
        return to_host(left.T @ right).astype(float)
    total = np.zeros((left.shape[1], right.shape[1]))
    blocks = slices(len(left), 2 * _PRODUCT_ROWS)
    for part in stream(lambda rows: left[rows].T @ right[rows], blocks):
        total += part
    return total


def gram_axes(rows: Array) -> tuple[Array, Array]:
    """Return the sums of squares of some rows along their principal axes, falling, and the axes."""
    with blas_threads(1):
        squares, axes = np.linalg.eigh(inner(rows, rows))
    return squares[::-1], axes[:, ::-1]


class _Run(Generic[Item]):
    """A generator in a thread of its own, which stops while `_WAITING_ITEMS` are not taken."""

    def __init__(self, items: Generator[Item, None, None]) -> None:
        self._ready: queue.SimpleQueue[list[Item] | BaseException] = queue.SimpleQueue()
        self._room = threading.Semaphore(_WAITING_ITEMS)
        self._stopped = False
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(self._fill, items), daemon=True).start()

    def __iter__(self) -> Iterator[Item]:
        while got := self._ready.get():
            if isinstance(got, BaseException):
                raise got
            self._room.release()
            yield got[0]

    def stop(self) -> None:
        self._stopped = True
        self._room.release()

    def _fill(self, items: Generator[Item, None, None]) -> None:
        try:
            with closing(items):
                for item in items:
                    self._ready.put([item])
                    self._room.acquire()
                    if self._stopped:
                        return
            self._ready.put([])
        except BaseException as error:
            self._ready.put(error)


def chain_ahead(
    jobs: Iterable[tuple[Generator[Item, None, None], bool]], threads: int
) -> Iterator[Item]:
    """Yield every job's items in order. Of the next `threads` jobs, the marked ones run early."""
    runs: deque[Iterable[Item]] = deque()
    try:
        for items, early in jobs:
            runs.append(_Run(items) if early and threads > 1 else items)
            if len(runs) >= threads:
                yield from runs[0]
                runs.popleft()
        while runs:
            yield from runs[0]
            runs.popleft()
    finally:
        for run in runs:
            if isinstance(run, _Run):
                run.stop()
