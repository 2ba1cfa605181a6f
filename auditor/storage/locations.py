"""Paths and URLs, and the tree that each stands for."""

import os
from collections.abc import Iterable

from auditor.core.plan import Entry
from auditor.core.text import with_query_apart
from auditor.storage.local import LocalTree
from auditor.storage.tree import Tree


def is_remote(path: str) -> bool:
    return "://" in path


def absolute(path: str, start: str = "") -> str:
    """Makes a path absolute without touching the file system, since its mount may hang."""
    path = path.removeprefix("file://")
    return path.rstrip("/") if is_remote(path) else os.path.abspath(os.path.join(start, path))


def below(path: str, name: str) -> str:
    base, query = with_query_apart(path)
    return f"{base.rstrip('/')}/{name}{query}"


def tree_at(path: str, will_read: Iterable[Entry] | None = None) -> Tree:
    """`will_read` has the files that are about to be read whole, in their order. A remote tree fetches them ahead."""
    if is_remote(path):
        from auditor.storage.remote import RemoteTree  # fsspec is slow to import

        tree = RemoteTree(path)
        if will_read is not None:
            tree.will_read(will_read)
        return tree
    return LocalTree(path)
