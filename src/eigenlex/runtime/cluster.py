"""A map over large tasks: in this process, or on the workers of a Dask cluster.

A task is a module-level function, or a `partial` of one. It may run twice, so what it writes must
be atomic and the same each time, or else have a name of its own.

The large parts of a value go to a worker by shared storage, not by the scheduler.
What is left is pickled, as Dask does with every task. The files hold only raw bytes.
"""

import io
import logging
import pickle
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from eigenlex._version import __version__
from eigenlex.errors import EigenlexError
from eigenlex.runtime.extras import require
from eigenlex.runtime.resources import PROCESS, current, mapped_file, reuse_memory, using
from eigenlex.runtime.threads import Item, Result, slices, stream
from eigenlex.runtime.workspace import Workspace

_LARGE_BYTES = 1 << 16
CONNECT_SECONDS = 10.0
REPLACE_SECONDS = 60.0
"""How long to wait for a new worker once the last has gone."""
_SMALL_ITEMS = 24
_WORKER_SHARE = 0.7  # Dask pauses a worker at 80% of its memory limit.
_SHARE_STORAGE = "Pass a --workdir that every worker mounts at the same path."


@dataclass(frozen=True)
class PickledTask:
    """A packed value. Dask leaves it alone, where it would search a tuple or a list for tasks."""

    outline: bytes

    def open(self) -> Any:
        """Return the value, with its large arrays as private memory maps."""
        return _Unpacker(io.BytesIO(self.outline)).load()


def pack(value: object, path: Path) -> PickledTask:
    """Pack a value, writing its large arrays and strings of bytes to the file `path`."""
    outline = io.BytesIO()
    with path.open("wb") as file:
        _Packer(outline, file).dump(value)
    return PickledTask(outline.getvalue())


class _Packer(pickle.Pickler):
    def __init__(self, outline: io.BytesIO, file: io.BufferedWriter) -> None:
        super().__init__(outline)
        self._file = file

    def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
        if isinstance(value, bytes) and len(value) >= _LARGE_BYTES:
            return (*self._write(value), None, len(value))
        if isinstance(value, np.ndarray) and value.nbytes >= _LARGE_BYTES:
            place = mapped_file(value) or self._write(np.ascontiguousarray(value).data)
            return (*place, value.dtype.str, value.shape)
        return None

    def _write(self, data: bytes | memoryview) -> tuple[str, int]:
        self._file.write(bytes(-self._file.tell() % 64))
        offset = self._file.tell()
        self._file.write(data)
        return self._file.name, offset


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, place: Any) -> Any:
        path, offset, dtype, shape = place
        if dtype is not None:
            return np.asarray(np.memmap(path, dtype, "c", offset, shape))
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(shape)


@dataclass(frozen=True)
class _Cluster:
    """A connection, how many tasks run at once, and the memory budget of each."""

    client: Any
    slots: int
    memory: int


def spread(
    work: Callable[[Item], Result], items: Iterable[Item], *, here: Callable[..., Any] = map
) -> Iterator[Result]:
    """Yield `work(item)` in order. On a worker a task gets one thread.

    Without a cluster the tasks go through `here`: by default one by one, each with every thread.
    """
    if current().scheduler is None:
        yield from here(work, items)
        return
    with Workspace() as folder, _connected(folder) as cluster:
        shared = pack(work, folder / "work")
        pending: deque[tuple[Any, Path]] = deque()
        for item in items:
            path = folder / f"eigenlex-{uuid.uuid4().hex}"
            task = (shared, pack(item, path), cluster.memory, str(folder))
            with _losses_told(), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                pending.append((cluster.client.submit(_on_worker, *task, key=path.name), path))
            if len(pending) > 2 * cluster.slots:
                yield _result(cluster.client, *pending.popleft())
        while pending:
            yield _result(cluster.client, *pending.popleft())


def spread_small(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order for items of a thread's size; a worker gets several at once."""
    if current().scheduler is None:
        return stream(work, items)
    batches = [items[span] for span in slices(len(items), _SMALL_ITEMS)]
    return chain.from_iterable(spread(partial(_map_all, work), batches))


def _map_all(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(work, items))


@contextmanager
def as_one_task() -> Iterator[int]:
    """Give the block the resources of one task of `spread`; yield how many run at once."""
    if current().scheduler is None:
        yield 1
        return
    with Workspace() as folder, _connected(folder) as cluster:
        slots, memory = cluster.slots, cluster.memory
    with using(threads=1, memory=memory):
        yield slots


def require_cluster() -> None:
    """Refuse, before any work, a scheduler that was asked for and cannot be used."""
    with as_one_task():
        pass


@contextmanager
def _connected(folder: Path) -> Iterator[_Cluster]:
    address, distributed = current().scheduler, require("distributed", "cluster", "--scheduler")
    logger = logging.getLogger("distributed.client")
    with ExitStack() as stack:
        # Dask logs a traceback for a lost connection, which we report ourselves.
        logger.addFilter(plain := lambda record: not record.exc_info)
        stack.callback(logger.removeFilter, plain)
        try:
            distributed.comm.get_address_host_port(address)  # A client hangs on a malformed one.
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise EigenlexError(
                f"Cannot reach a Dask scheduler at {address} ({error}). Start one with"
                " `dask scheduler`, and pass the address that it prints."
            ) from error
        stack.callback(client.close)
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise EigenlexError(
                f"The scheduler at {address} has no workers. Start some with"
                f" `dask worker {address} --nthreads 1`."
            ) from error
        yield _survey(client, folder)


def _survey(client: Any, folder: Path) -> _Cluster:
    """Ask the workers what they have; refuse one that lacks our version or cannot see `folder`."""

    def probe(path: str, dask_worker: Any) -> tuple[Any, ...]:  # Nested: it needs no eigenlex.
        import importlib.util
        import os

        found = importlib.util.find_spec("eigenlex")
        version = found and importlib.import_module("eigenlex").__version__
        limit = dask_worker.memory_manager.memory_limit
        return version, os.access(path, os.W_OK), dask_worker.state.nthreads, limit

    with _losses_told():
        answers = client.run(probe, str(folder), on_error="ignore")
    resources, slots, budgets = current(), 0, []
    for worker, (version, sees, threads, limit) in answers.items():
        if version != __version__:
            has = f"eigenlex {version}" if version else "no eigenlex"
            raise EigenlexError(f"The worker {worker} has {has}. Install {__version__} on each.")
        if not sees:
            raise EigenlexError(
                f"The worker {worker} cannot see {folder.parent}, or cannot write there."
                f" {_SHARE_STORAGE}"
            )
        budget = int(_WORKER_SHARE * limit) if limit else resources.budget
        budget = budget if resources.memory is None else min(budget, resources.budget)
        budgets.append(min(budget, PROCESS + (budget - PROCESS) // threads))
        slots += threads
    return _Cluster(client, max(slots, 1), min(budgets, default=resources.budget))


def _on_worker(work: PickledTask, item: PickledTask, memory: int, workdir: str) -> Any:
    if not Path(workdir).is_dir():  # It joined after the survey.
        raise EigenlexError(f"A worker cannot see {Path(workdir).parent}. {_SHARE_STORAGE}")
    reuse_memory()
    with using(threads=1, memory=memory, workdir=workdir):
        return work.open()(item.open())


def _result(client: Any, future: Any, task_file: Path) -> Any:
    """Wait for a task, but not for ever once the last worker has gone."""
    from distributed import KilledWorker

    with _losses_told():
        while True:
            try:
                error = future.exception(timeout=CONNECT_SECONDS)
                break
            except TimeoutError:
                client.wait_for_workers(1, timeout=REPLACE_SECONDS)
        if error is None or isinstance(error, KilledWorker | CancelledError):
            result, error = future.result(), None
    if error is not None:  # The task's own, which may be of any kind.
        raise error.with_traceback(future.traceback())
    future.release()
    task_file.unlink()
    return result


@contextmanager
def _losses_told() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    lost = (KilledWorker, ClosedClientError, CommClosedError, CancelledError, TimeoutError)
    try:
        yield
    except (*lost, ConnectionError) as error:
        raise EigenlexError(
            f"The cluster at {current().scheduler} lost its workers or its scheduler. See their"
            " logs, and run again: finished shards are kept."
        ) from error
