"""Numba compilation, with a disk cache that notices edits to the modules a kernel imports."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (motorcade[\w.]*) import", re.MULTILINE)


@cache
def _fingerprint(module: str) -> str:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = [_fingerprint(name.decode()) for name in _OWN_IMPORT.findall(source)]
    return hashlib.sha256(source + "".join(imported).encode()).hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile on first use, and release the GIL while running.

    Numba checks only a kernel's own file, so after an update it would go on running the old
    code of whatever that kernel calls. Each state of the sources gets its own cache folder.
    """
    config: Any = numba.config
    configured = config.CACHE_DIR
    root = Path(configured) if configured else user_cache_path("motorcade")
    config.CACHE_DIR = str(root / _fingerprint(function.__module__))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        config.CACHE_DIR = configured
