"""Imports a user's factory afresh, and restores the process's state afterwards."""

from __future__ import annotations

import importlib
import inspect
import os
import re
import sys
import sysconfig
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_OURS = str(Path(__file__).parents[2])
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_FRAME = re.compile(r'^  File "(.*)", line (\d+)', re.M)
_RAISED = re.compile(r"^[\w.]+(?:: |$)", re.M)


@contextmanager
def loaded(module: str, function: str, search_path: str) -> Iterator[Callable[..., Any]]:
    """`module` is a file's path, or a dotted name."""
    modules, path, environment, folder = set(sys.modules), list(sys.path), dict(os.environ), os.getcwd()
    sys.dont_write_bytecode = True  # the code may live inside the dataset
    importlib.invalidate_caches()
    try:
        sys.path.insert(0, os.path.dirname(module) if module.endswith(".py") else search_path)
        yield getattr(_from_file(module) if module.endswith(".py") else importlib.import_module(module), function)
    finally:
        for name in set(sys.modules) - modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if name.partition(".")[0] == module.partition(".")[0] or _is_users(file):
                del sys.modules[name]
        sys.path[:] = path
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)


def _from_file(file: str) -> types.ModuleType:
    """It gets its own name if that is free, since a loader's workers may import it by that."""
    name = Path(file).stem if Path(file).stem not in sys.modules else "auditor_factory"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = file
    exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), module.__dict__)
    return module


def _is_users(file: object) -> bool:
    is_a_file = isinstance(file, str) and os.path.isabs(file) and not file.startswith((*_LIBRARIES, _OURS))
    return is_a_file and {"site-packages", "dist-packages"}.isdisjoint(Path(str(file)).parts)


def built(function: Callable[..., Any], offered: Mapping[str, Any], arguments: Mapping[str, Any]) -> Any:
    """Calls a factory with whichever of the offered values it names. Those are `rank`, `world_size` and more."""
    named = inspect.signature(function).parameters
    values = {name: value for name, value in offered.items() if name in named}
    if "input_context" in named:
        from .tf_data import input_context

        values["input_context"] = input_context(offered["rank"], offered["world_size"])
    return function(**values | dict(arguments))


def described(error: BaseException) -> dict[str, Any]:
    """An error's type, its text, and the user's own frames. PyTorch puts a worker's traceback into the text."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    text, lines = str(getattr(error, "message", None) or error), traceback.format_list(frames[-10:])
    if isinstance(error, SyntaxError) and _is_users(error.filename):
        lines += traceback.format_exception_only(type(error), error)[:-1]
    _, is_of_a_worker, inner = text.partition("\nOriginal Traceback (most recent call last):\n")
    if is_of_a_worker:
        inner = inner.rpartition("Traceback (most recent call last):\n")[2]
        lines += (f"{found[0]}\n" for found in _FRAME.finditer(inner) if _is_users(found[1]))
        text = _RAISED.split(inner, maxsplit=1)[-1].strip()
    places = _FRAME.findall("".join(lines))
    place = f"{os.path.basename(places[-1][0])}:{places[-1][1]}" if places else ""
    return {"type": type(error).__name__, "text": text[:20_000], "frames": "".join(lines)[-2500:], "place": place}
