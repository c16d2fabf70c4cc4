"""A child that shares the daemon's memory. A fresh Python with numpy and the model would cost 40 MB more."""

import ctypes
import gc
import os
import signal
import traceback
from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NoReturn

from csi_sense.ipc.addresses import forget_open_folders
from csi_sense.ipc.children import die_with_parent


def fork(work: Callable[[], object], keeping: Collection[int]) -> int:
    """Its process id. Of the daemon's descriptors it has only the standard ones, and `keeping`."""
    parent = os.getpid()
    # Freed memory that is still mapped would be copied when either process uses it again.
    ctypes.CDLL(None).malloc_trim(0)
    if not (child := os.fork()):
        _live(work, keeping, parent)
    return child


def _live(work: Callable[[], object], keeping: Collection[int], parent: int) -> NoReturn:
    try:
        # Collecting the daemon's objects would copy their pages, and close descriptors that are gone.
        gc.freeze()
        # Its own session, so that Ctrl-C reaches only the daemon, which then ends things in order.
        os.setsid()
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)
        for low, high in pairwise([2, *sorted(keeping), os.sysconf("SC_OPEN_MAX")]):
            os.closerange(low + 1, high)
        forget_open_folders()
        die_with_parent()
        if os.getppid() == parent:
            work()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def end(child: int) -> None:
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
