"""Paths and URLs, and the tree that each stands for."""

import os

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


def tree_at(path: str) -> Tree:
    if is_remote(path):
        from auditor.storage.remote import RemoteTree  # fsspec is slow to import

        return RemoteTree(path)
    return LocalTree(path)
