"""Keeps NumPy on one thread while we compute. Our matrices are small, and more threads wait on each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_limiting = threading.Lock()


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the whole process's, so only one caller at a time changes it and puts it back."""
    already = all(pool.num_threads == 1 for pool in _pools().lib_controllers)
    if already or not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _pools().limit(limits=1):
            yield
    finally:
        _limiting.release()
