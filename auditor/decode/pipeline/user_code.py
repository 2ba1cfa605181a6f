"""Imports a user's factory afresh, and restores the process's state afterwards."""

import importlib
import inspect
import os
import sys
import sysconfig
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from auditor.core.spec import FactorySpec
from auditor.core.text import quoted

_OURS = str(Path(__file__).parents[2])
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})


@contextmanager
def loaded(factory: FactorySpec) -> Iterator[Callable[..., Any]]:
    modules, path, environment, folder = set(sys.modules), list(sys.path), dict(os.environ), os.getcwd()
    sys.dont_write_bytecode = True  # the code may live inside the dataset
    importlib.invalidate_caches()
    try:
        if factory.module.endswith(".py"):
            sys.path.insert(0, os.path.dirname(factory.module))
            module = sys.modules["auditor_factory"] = types.ModuleType("auditor_factory")
            module.__file__ = factory.module
            exec(compile(Path(factory.module).read_bytes(), factory.module, "exec"), module.__dict__)
        else:
            sys.path.insert(0, factory.search_path)
            module = importlib.import_module(factory.module)
        yield getattr(module, factory.function)
    finally:
        for name in set(sys.modules) - modules:
            file = vars(sys.modules[name]).get("__file__") if sys.modules[name] else None
            if name.partition(".")[0] == factory.module.partition(".")[0] or _is_users(file):
                del sys.modules[name]
        sys.path[:] = path
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)


def _is_users(file: str | None) -> bool:
    return bool(file) and not str(file).startswith((*_LIBRARIES, _OURS, "<"))


def call(function: Callable[..., Any], offered: Mapping[str, Any], arguments: Mapping[str, Any]) -> Any:
    named = inspect.signature(function).parameters
    return function(**{name: value for name, value in offered.items() if name in named} | dict(arguments))


def users_traceback(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    last = [f"{type(error).__name__}: {quoted(error, 1500)}"]
    lines = traceback.format_list(frames[-10:])
    lines += (
        traceback.format_exception_only(error) if isinstance(error, SyntaxError) and _is_users(error.filename) else last
    )
    return "".join(lines).rstrip()[-4000:]
