"""The publisher's own checksums: md5sum and similar tools, BagIt, and Croissant."""

import base64
import json
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from auditor.core import names
from auditor.core.errors import Unreadable
from auditor.core.plan import Checksum, Plan
from auditor.core.text import brief, plural, some
from auditor.core.vocabulary import Code, Severity
from auditor.plan.survey import MALFORMED, Survey
from auditor.readers.text.encodings import by_mark
from auditor.storage.digests import algorithms_of_length
from auditor.storage.locations import tree_at
from auditor.storage.stream import read_metadata

# What a tag or a word in a file's name may start with, longest first. The rest are told by their length.
_FAMILIES = {
    "blake2s": "blake2s", "blake2": "blake2b", "blake3": "blake3", "b2": "blake2b", "b3": "blake3", "sha3": "sha3_",
    "sha512": "sha512", "sha": "sha", "md5": "md5", "rmd160": "ripemd", "ripemd": "ripemd", "sm3": "sm3",
}  # fmt: skip
_NAMED = re.compile(r"(blake2[bs]?|blake3|b[23]|sha3|sha\d*|md5)(sums?)?")
_GNU = re.compile(r"(?P<escaped>\\?)(?P<value>[0-9a-fA-F]{32,128})(?: [ *]|[ \t]+)(?P<name>.+)")
_BSD = re.compile(r"(?P<escaped>\\?)(?P<tag>[\w/-]+) ?\((?P<name>.+)\) ?= ?(?P<value>[0-9a-fA-F]{32,128})\s*")
_SIGNED = re.compile(r"-----BEGIN PGP SIGNED MESSAGE-----.*?\n\r?\n(.*)-----BEGIN PGP SIGNATURE", re.S)
BAG = "bagit.txt"
_BAG_MANIFEST = re.compile(r"(tag)?manifest-\w+\.txt")
Listed = tuple[str, Checksum]


class _UnknownAlgorithm(Exception):
    pass


def _algorithm(value: str, tag: str | None, file: str) -> str:
    """A checksum's algorithm, guessed if it has no tag. A wrong guess costs a second read, but no false alarm."""
    possible = algorithms_of_length(len(value))
    words = [tag.lower()] if tag else filter(_NAMED.fullmatch, reversed(re.split(r"[\W_]+", file.lower())))
    for word in words:
        family = next((name for start, name in _FAMILIES.items() if word.startswith(start) and word != "sha384"), word)
        if named := [each for each in possible if each.startswith(family)]:
            return named[0]
    if tag or re.search(r"xxh|whirlpool", file, re.I):
        raise _UnknownAlgorithm(tag or "that algorithm")
    if not possible:
        raise ValueError(f"no known checksum has {len(value)} digits")
    return possible[0]


def _sum_lines(text: str, file: str) -> Iterator[Listed]:
    if signed := _SIGNED.match(text):
        text = signed[1]
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if not line.strip() or line.startswith(("#", ";")):
            continue
        if not (match := _BSD.fullmatch(line) or _GNU.fullmatch(line)):
            raise ValueError(f"line {number} is not a checksum and a name")
        name = match["name"]
        if match["escaped"]:
            name = re.sub(r"\\(.)", lambda each: {"n": "\n", "r": "\r"}.get(each[1], each[1]), name)
        elif _BAG_MANIFEST.fullmatch(file):
            name = re.sub(r"%(0A|0D|25)", lambda each: unquote(each[0]), name.lstrip(), flags=re.I)
        yield name, Checksum(_algorithm(match["value"], match.groupdict().get("tag"), file), match["value"].lower())


def _croissant(survey: Survey, document: Any) -> Iterator[Listed]:
    for item in document["distribution"]:
        algorithm = next((name for name in ("sha256", "md5") if item.get(name)), None)
        if algorithm is None or not item.get("contentUrl"):
            continue
        value, name = item[algorithm], item["contentUrl"]
        if re.fullmatch(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{43}=", value):
            value = base64.b64decode(value).hex()
        if "://" in name:  # a download, checked only if it is still here
            parts = unquote(name.partition("?")[0]).split("/")
            endings = ("/".join(parts[start:]) for start in range(3, len(parts)))
            kept = (each for each in (*endings, item.get("name")) if each in survey.files)
            name = next(kept, None)
        elif item.get("containedIn") and name not in survey.files:
            name = None
        if name and re.fullmatch(r"[0-9a-fA-F]{32,64}", value):  # the Hub writes a branch's name here
            yield name, Checksum(algorithm, value.lower())


def _contents(survey: Survey, root: str) -> Iterator[tuple[str, str, bytes]]:
    """(name, the folder that its paths start at, bytes) for the manifest, or for each one of a bag."""
    wanted = str(survey.spec.manifest)
    name = posixpath.normpath(wanted.removeprefix(root + "/"))
    if name.lower() in ("bagit", BAG) or (_BAG_MANIFEST.fullmatch(name) and name in survey.files):
        bag = [each for each in survey.files if _BAG_MANIFEST.fullmatch(each)]
        inside = sorted(bag, key=lambda each: each == name) or [name]
    else:
        inside = [name]
    for each in inside:
        if each in survey.files:
            if (data := survey.read(each, guarded=False)) is not None:
                yield each, names.folder(each), data
            continue
        homes = ([root] if survey.listing.single_file else []) + [survey.spec.manifest_home]
        for path in (os.path.join(home, wanted) for home in homes):
            tree = tree_at(os.path.dirname(path))
            if (entry := tree.stat(os.path.basename(path))).kind == "file":
                yield wanted, "", read_metadata(tree, entry)[0]
                break
        else:
            survey.invalid(wanted, "is named as the manifest, but is absent")


def _listed(survey: Survey, root: str) -> Iterator[Listed]:
    for file, folder, data in _contents(survey, root):
        try:
            text = data.decode(by_mark(data) or "utf-8", "surrogateescape")
            is_json = text.lstrip().startswith("{")
            sums = list(_croissant(survey, json.loads(text)) if is_json else _sum_lines(text, names.base(file)))
        except _UnknownAlgorithm as unknown:
            message = f"{file} holds checksums in {unknown}, which cannot be computed here."
            survey.report(Code.UNREADABLE, message, "Name another `manifest`.", file=file)
            continue
        except MALFORMED as error:
            survey.invalid(file, f"cannot be understood as a manifest ({brief(error, 100)})")
            continue
        if not sums and is_json:
            survey.report(Code.ODDITY, f"{file} holds no checksums of files here, so none were compared.", file=file)
        elif not sums:
            survey.invalid(file, "holds no checksums")
        for name, checksum in sums:
            name = name if name in survey.files else name.replace("\\", "/")
            path = posixpath.normpath(posixpath.join(folder, name))
            if path.startswith(("/", "../", "~/")) or path == ".." or re.match(r"[A-Za-z]:/", path):
                survey.report(
                    Code.METADATA_INVALID,
                    f"{file} lists {name}, which lies outside the dataset.",
                    "It was not read.",
                    file=file,
                )
            elif path != file:  # `sha256sum * > SUMS` lists itself, unfinished
                yield (name if path not in survey.files and name in survey.files else path), checksum


def with_checksums(survey: Survey, plan: Plan) -> Plan:
    composed = {unicodedata.normalize("NFC", name): name for name in survey.files if not name.isascii()}
    checksums: dict[str, tuple[Checksum, ...]] = {}
    try:
        for listed, checksum in _listed(survey, plan.root):
            name = listed if listed in survey.files else composed.get(unicodedata.normalize("NFC", listed), listed)
            if survey.selection.excludes(name):
                continue
            others = tuple(each for each in checksums.get(name, ()) if each != checksum)
            if any(each.algorithm == checksum.algorithm for each in others):
                survey.invalid(str(survey.spec.manifest), f"lists {name} twice, with different checksums")
            checksums[name] = (*others, checksum)
    except Unreadable as error:
        survey.report(Code.UNREADABLE, f"The manifest cannot be read: {error}.", file=survey.spec.manifest)
    reported = {each.file for each in survey.findings if each.code is Code.FILE_MISSING}
    audited = {entry.name for split in plan.splits for entry in split.files}
    for name in checksums:
        absent = name not in survey.files or (survey.files[name].kind != "file" and name not in audited)
        if absent and name not in reported and not survey.listing.single_file:
            survey.missing(name, "the manifest", None)
    strict = BAG in survey.files  # a bag must list its whole payload
    payload = {name for name in survey.files if name.startswith("data/")} if strict else audited
    if checksums and (
        unlisted := sorted(name for name in payload - set(checksums) if not survey.selection.excludes(name))
    ):
        message = f"The manifest does not list {plural(len(unlisted), 'data file')}: {some(unlisted)}."
        severity = Severity.ERROR if strict else Severity.WARNING
        survey.report(Code.FILE_UNEXPECTED, message, file=unlisted[0], count=len(unlisted), severity=severity)
    return replace(plan, checksums=checksums)
