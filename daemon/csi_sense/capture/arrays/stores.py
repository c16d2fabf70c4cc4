"""The arrays in .npy, .npz and .mat files, read a piece at a time where the format allows."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats.espectre import DAMAGE, ZIP_MAGIC
from csi_sense.errors import CsiSenseError
from csi_sense.terminal import needing_extra

NPY_MAGIC, MAT_MAGIC, HDF5_MAT_MAGIC = b"\x93NUMPY", b"MATLAB", b"MATLAB 7.3"
MAGICS = (NPY_MAGIC, ZIP_MAGIC, MAT_MAGIC)


class Stored(NamedTuple):
    shape: tuple[int, ...]
    kind: str
    """As NumPy names a dtype's."""
    read: Callable[[tuple[slice, ...]], NDArray[Any]]


Store = dict[str, Callable[[], Stored]]


@contextmanager
def opened_store(path: Path, beginning: bytes, scratch: Path) -> Iterator[Store]:
    """Arrays are unpacked under `scratch`, since a Pi's /tmp may be its memory."""
    try:
        if beginning.startswith(NPY_MAGIC):
            yield {path.stem: partial(_mapped, path)}
        elif beginning.startswith(ZIP_MAGIC):
            with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=scratch) as folder:
                yield {
                    name.removesuffix(".npy"): cache(
                        partial(_unpacked, archive, name, Path(folder, str(number)))
                    )
                    for number, name in enumerate(archive.namelist())
                    if name.endswith(".npy")
                }
        elif beginning.startswith(HDF5_MAT_MAGIC):
            with needing_extra("formats"):
                import h5py
            with h5py.File(path) as file:
                yield {
                    name: partial(_transposed, each) for name, each in file.items() if hasattr(each, "dtype")
                }
        else:
            yield _matlab(path)
    except DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise CsiSenseError(f"it is damaged, cut off, or not of numbers ({error})") from error


def _mapped(path: Path) -> Stored:
    """Mapped anew for each piece, or the pages that were read would add up."""
    array = np.load(path, mmap_mode="r")
    return Stored(array.shape, array.dtype.kind, lambda piece: np.array(np.load(path, mmap_mode="r")[piece]))


def _unpacked(archive: zipfile.ZipFile, name: str, path: Path) -> Stored:
    if archive.getinfo(name).file_size > shutil.disk_usage(path.parent).free / 2:
        raise CsiSenseError(f"there is too little room on the disk to unpack {name}")
    with archive.open(name) as member, path.open("wb") as file:
        shutil.copyfileobj(member, file)
    return _mapped(path)


def _transposed(dataset: Any) -> Stored:
    """HDF5 has MATLAB's axes in reverse, and its complex numbers as two fields."""
    is_complex = dataset.dtype.names == ("real", "imag")

    def read(piece: tuple[slice, ...]) -> NDArray[Any]:
        array = dataset[piece[::-1]].T
        return np.asarray(array["real"] + 1j * array["imag"] if is_complex else array)

    return Stored(dataset.shape[::-1], "c" if is_complex else dataset.dtype.kind, read)


def _matlab(path: Path) -> Store:
    with needing_extra("formats"):
        from scipy.io import loadmat, matlab, whosmat

    def loaded(name: str) -> Stored:
        array = np.asarray(loadmat(path, variable_names=[name], appendmat=False)[name])
        return Stored(array.shape, array.dtype.kind, array.__getitem__)

    try:
        return {name: cache(partial(loaded, name)) for name, _, _ in whosmat(path, appendmat=False)}
    except matlab.MatReadError as error:
        raise ValueError(error) from error
