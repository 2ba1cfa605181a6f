"""Parses a pickle of plain values. Nothing is imported or called: a call is returned as a `Call`."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

from auditor.core.damage import Damage, unsupported
from auditor.core.text import quoted
from auditor.core.vocabulary import Code

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_OF_PYTHON_2 = ("STRING", "BINSTRING", "SHORT_BINSTRING")
_LITERALS = frozenset({
    "INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT", "BINBYTES", "SHORT_BINBYTES",
    "BINBYTES8", "BYTEARRAY8", "UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8",
})  # fmt: skip
# How many values an instruction takes (None for all since the mark) and leaves, where its result is of no interest.
_EFFECTS: dict[str, tuple[int | None, int]] = {
    "APPEND": (1, 0), "APPENDS": (None, 0), "SETITEM": (2, 0), "SETITEMS": (None, 0), "ADDITEMS": (None, 0),
    "DICT": (None, 1), "EMPTY_SET": (0, 1), "FROZENSET": (None, 1), "REDUCE": (2, 1), "BUILD": (1, 0), "NEWOBJ": (2, 1),
    "NEWOBJ_EX": (3, 1), "INST": (None, 1), "OBJ": (None, 1), "POP": (1, 0), "POP_MARK": (None, 0),
}  # fmt: skip
_LONGEST_NAME = 200
_MOST_STEPS = 10_000_000
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, DeprecationWarning)


@dataclass(eq=False)
class Call:
    """A call in a pickle, which is never made. `function` is a dotted name."""

    function: Any
    arguments: tuple[Any, ...]
    state: Any = None


def _key(value: Any) -> Any:
    if isinstance(value, tuple):  # hashing a deep one would overflow the stack
        raise NotImplementedError("a tuple for a key")
    return value


class _Machine:
    def __init__(self) -> None:
        self.stack, self._marks, self._memo = list[Any](), list[int](), dict[int, Any]()

    def _taken(self, count: int | None = None) -> list[Any]:
        """Pops `count` values, or by default all since the last mark."""
        if (start := self._marks.pop() if count is None else len(self.stack) - count) < 0:
            raise ValueError("a value is lacking")
        taken, self.stack[start:] = self.stack[start:], []
        return taken

    def step(self, name: str, argument: Any) -> None:
        stack = self.stack
        if name in _LITERALS or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name in _OF_PYTHON_2:
            stack.append(argument.encode("latin-1"))
        elif name in ("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = stack[-1]
        elif name in ("GET", "BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif name == "MARK":
            self._marks.append(len(stack))
        elif name in ("TUPLE", *_TUPLES):
            stack.append(tuple(self._taken(_TUPLES.get(name))))
        elif name in ("LIST", "EMPTY_LIST"):
            stack.append(self._taken(None if name == "LIST" else 0))
        elif name in ("APPEND", "APPENDS"):
            items = self._taken(1 if name == "APPEND" else None)
            stack[-1].extend(items)
        elif name in ("DICT", "EMPTY_DICT", "SETITEM", "SETITEMS"):
            items = self._taken({"EMPTY_DICT": 0, "SETITEM": 2}.get(name))
            stack += [{}] if name.endswith("DICT") else []
            stack[-1].update(zip(map(_key, items[::2]), items[1::2], strict=True))
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            stack.append(".".join(argument.split() if argument else self._taken(2)))
        elif name == "REDUCE":
            stack.append(Call(*self._taken(2)))
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise NotImplementedError(f"the instruction {name}")


class _Outliner(_Machine):
    """Takes any pickle, and keeps only what says which data lies outside it: names, numbers, tuples and lists."""

    def __init__(self) -> None:
        super().__init__()
        self.references = list[Any]()

    def step(self, name: str, argument: Any) -> None:
        if name in _OF_PYTHON_2:
            self.stack.append(argument[:_LONGEST_NAME])
        elif name == "BINPERSID":
            self.references.append(self.stack[-1])
        elif (effect := _EFFECTS.get(name)) and not (name.startswith("APPEND") and self._appends_to_a_list(name)):
            self._taken(effect[0])
            self.stack += [None] * effect[1]
        else:
            super().step(name, None if isinstance(argument, bytes | bytearray) else argument)

    def _appends_to_a_list(self, name: str) -> bool:
        return isinstance(self.stack[-2 if name == "APPEND" else self._marks[-1] - 1], list)


def _run(machine: _Machine, file: io.BytesIO) -> Any:
    import pickletools

    start = file.tell()
    try:
        with warnings.catch_warnings(action="error", category=DeprecationWarning):  # for a bad escape in text
            for count, (instruction, argument, at) in enumerate(pickletools.genops(file)):
                if count > _MOST_STEPS:
                    raise NotImplementedError(f"more than {_MOST_STEPS} instructions")
                start = at or 0
                machine.step(instruction.name, argument)
        (value,) = machine.stack
    except NotImplementedError as error:
        raise unsupported(f"is a pickle with {error}, which is more than plain values") from None
    except _MALFORMED as error:
        if any(sign in str(error) for sign in ("remain", "exhausted", "not enough data", "no newline")):
            what = f"ends at byte {file.tell()}, inside its pickle."
            raise Damage(Code.FILE_TRUNCATED, what, offset=file.tell()) from None
        raise Damage(Code.FILE_CORRUPT, f"has damage in its pickle: {quoted(error, 100)}.", offset=start) from None
    return value


def parse(data: bytes) -> Any:
    """Returns the pickle's value, with Python 2 strings as bytes. Raises Damage."""
    value = _run(_Machine(), file := io.BytesIO(data))
    if (end := file.tell()) < len(data):
        raise Damage(Code.FILE_CORRUPT, f"has stray bytes from byte {end}.", offset=end)
    return value


def outline(file: io.BytesIO) -> tuple[Any, list[Any]]:
    """What is plain of the next pickle's value, and its persistent ids. Raises Damage."""
    machine = _Outliner()
    return _run(machine, file), machine.references


def with_text_keys(value: Any) -> dict[Any, Any]:
    """The dictionary with its bytes keys decoded. Empty if the value is not a dictionary."""
    items = value.items() if isinstance(value, dict) else ()
    return {key.decode("latin-1") if isinstance(key, bytes) else key: item for key, item in items}
