"""How kernels are compiled, and where the machine code is kept.

Kernels allocate nothing: their callers pass in every array. That spares reference counting and much compile time.

There is no fast-math. It lets the compiler choose the rounding, and it chooses differently for fresh and cached code
and for each processor, so a resumed run, or one on a cluster, would differ from an undisturbed one.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

Function = TypeVar("Function", bound=Callable[..., Any])

NUMBA_CONFIG: Any = numba.config  # its attributes are made at run time

_SHARED_WITH_KERNELS = ("design.py", "models.py", "orders.py")
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    """Outside the install, which may be read-only, and keyed by every kernel's source.

    numba checks only the file that defines a function, so it would miss a change to one that the function calls.
    The key also has all else that numba compiles anew for, so a folder that was filled once stays enough.
    """
    here = Path(__file__).parent
    processor = NUMBA_CONFIG.CPU_NAME, NUMBA_CONFIG.CPU_FEATURES, get_host_cpu_name(), get_host_cpu_features().flatten()
    digest = hashlib.sha256(f"{here} {sys.version} {numba.__version__} {NUMBA_CONFIG.BOUNDSCHECK} {processor}".encode())
    for source in (*sorted(here.glob("*.py")), *(here.parent / "data" / name for name in _SHARED_WITH_KERNELS)):
        digest.update(source.read_bytes())
    base = Path(NUMBA_CONFIG.CACHE_DIR or platformdirs.user_cache_dir("arimaflow"))
    nearest = next(folder for folder in (base, *base.parents) if os.access(folder, os.F_OK))
    if not os.access(nearest, os.W_OK):
        base = _private_temporary_folder()
    return base / digest.hexdigest()[:16]


def _private_temporary_folder() -> Path:
    """For containers with no writable home. Cached code is executed, so no other user may own the folder."""
    folder = Path(tempfile.gettempdir(), f"arimaflow-kernels-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder if folder.lstat().st_uid == os.getuid() else Path(tempfile.mkdtemp())


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """A function that Python calls. It releases the GIL."""
    shared = NUMBA_CONFIG.CACHE_DIR
    NUMBA_CONFIG.CACHE_DIR = str(CACHE_FOLDER)  # read as the function is decorated
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        NUMBA_CONFIG.CACHE_DIR = shared


def inner(function: Function) -> Function:
    """A function that only kernels call. It is cached as part of them, and compiled once whatever constants it gets."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))
