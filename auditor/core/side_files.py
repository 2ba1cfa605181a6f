"""File names that are not part of a dataset, unless its entry says so."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

_SIDE_NAME = re.compile(
    r"""
    \..* | _SUCCESS | _(common_)?metadata | _(started|committed)_\d+ | Thumbs\.db | desktop\.ini
    | (README|LICEN[CS]E|COPYING|NOTICE|CITATION|CHANGELOG|AUTHORS|DATASHEET)(\.(md|txt|rst|cff|pdf|html))?
    | (?-i:README|LICEN[CS]E)[-_.][\w.-]+\.(md|txt) | (?-i:LICEN[CS]E-[A-Z-]+)
    | (MD5|SHA\d+|B[23]|BLAKE3|CHECK)SUMS?(\.\w+)? | (tag)?manifest-\w+\.txt | bagit\.txt | bag-info\.txt
    | registry\.ya?ml | events\.out\.tfevents\..*
    """,
    re.I | re.X,
)
_SIDE_ENDING = re.compile(r".*(\.(crc|md5|sha1|sha256|sha512|b3|dvc)|_\$folder\$)", re.I)
SYSTEM_FOLDERS = ("__pycache__", "lost+found")
_WORKING_FOLDER = re.compile(
    r"(^|/)(\.[^/]+|_temporary|_delta_log|_spark_metadata|__MACOSX|@eaDir|#recycle|__pycache__|lost\+found)/"
)
_UNFINISHED = r"te?mp|part|partial|crdownload|incomplete|inprogress|filepart|download|aria2|gstmp|_COPYING_|swp"
_LOG, _SCRIPT = r"log(\.\d+)?(\.gz)?", r"py|sh|bash|sbatch|bat|ps1|ipynb"
_MAY_BE_DATA = re.compile(rf"\.(?:(?P<logs>{_LOG})|(?P<scripts>{_SCRIPT}))", re.I)
_SCRATCH_ENDING = re.compile(
    rf"""
    ( \.( {_LOG} | {_SCRIPT} | lock | lck | pid | cache | pyc
        | {_UNFINISHED} | te?mp[-_.]?[0-9a-f][0-9a-f.-]* | tempstate\d+ | (db|sqlite3?)-(wal|shm|journal) )
    | ~ )$
    """,
    re.I | re.X,
)
_SCRATCH_NAME = re.compile(
    r"nohup\.out|slurm-[\d_]+\.(out|err)|cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow|~\$.+|.+_indexmap_.+\.npy"
)
_SCRATCH_FOLDER = re.compile(
    r"(^|/)([^/]+\.(te?mp|partial|inprogress|incomplete\w*)|incomplete\.[^/]+|beam-temp-[^/]+|GPTDataset_indices|index-cache)/",
    re.I,
)
_COUNTER = re.compile(
    r"((.*[_.-])?(stats|statistics|mean|std)|(class|label)[_-](counts?|weights|freq[a-z]*|distribution)"
    r"|count|total|version|latest|timestamp|watermark|(last[_-]?)?updated?([_-]?at)?)"
    r"(\.\w+)?",
    re.I,
)
_LARGEST_COUNTER = 1 << 20
# The usual names of media, which come by the million.
_SURELY_PLAIN = re.compile(
    r"""
    (?: (?!beam-temp-|GPTDataset_indices/|index-cache/) [a-z0-9][\w -]* / )*
    (?! (?:md5|sha|b[23]|blake3|check)\d*sum ) [\w -]+ \.(?:jpe?g|png|wav|flac|mp[34])
    """,
    re.I | re.A | re.X,
)


@lru_cache(maxsize=1024)
def _is_plain_folder(folder: str) -> bool:
    return not (_WORKING_FOLDER.search(f"{folder}/") or _SCRATCH_FOLDER.search(f"{folder}/"))


@lru_cache(maxsize=1024)
def _is_plain_ending(ending: str) -> bool:
    return not (_SIDE_ENDING.fullmatch(f".{ending}") or _SCRATCH_ENDING.search(f".{ending}"))


def is_plain(name: str) -> bool:
    """True if the name is no side, working or scratch file. Fast, since most files share a folder and an ending."""
    folder, _, base = name.rpartition("/")
    if _SIDE_NAME.fullmatch(base) or _SCRATCH_NAME.fullmatch(base):
        return False
    return _is_plain_folder(folder) and _is_plain_ending(base.partition(".")[2] or base)


def unlike_media(names: Iterable[str]) -> list[str]:
    """Drops the typical media names, which are surely plain, and returns the rest."""
    return list(filterfalse(_SURELY_PLAIN.fullmatch, names))


def is_side_file(name: str) -> bool:
    base = name.rpartition("/")[2]
    return bool(_SIDE_NAME.fullmatch(base) or _SIDE_ENDING.fullmatch(base))


def working_folder(name: str) -> str | None:
    """The working folder in the name, if any. Notebooks, Spark, Delta and NAS systems keep these beside the data."""
    match = _WORKING_FOLDER.search(name)
    return match[2] if match else None


def scratch_mark(name: str) -> str | None:
    """The part of the name that makes it a log, a lock, a cache, a script or a writer's temporary file."""
    folder, _, base = name.rpartition("/")
    match = _SCRATCH_ENDING.search(base) or _SCRATCH_NAME.fullmatch(base) or _SCRATCH_FOLDER.search(f"{folder}/")
    return match[0].strip("/") if match else None


def kind_of_scratch(mark: str | None) -> str | None:
    """`logs` or `scripts` if the mark is of a kind that can also be a corpus's data. Otherwise None."""
    return match.lastgroup if mark and (match := _MAY_BE_DATA.fullmatch(mark)) else None


def is_counter(name: str, size: int) -> bool:
    """True for small files such as stats.json or last_updated.txt, which describe the dataset and no record."""
    return size <= _LARGEST_COUNTER and bool(_COUNTER.fullmatch(name.rpartition("/")[2]))
