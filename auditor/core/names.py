"""What a file's name says of it."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from auditor.core.splits import SPLIT_WORD

SWEEP = r"/velodyne\w*/(?:data/)?[^/]+\.bin|\.pcd\.bin"  # the end of a lidar sweep's name, in KITTI and in nuScenes
SWEEP_LABELS = r"/labels/\d+\.label"
_LEFTOVER = re.compile(
    r"(?<![^\W_])(old|bak|backups?|copy|deleted|removed|corrupt(ed)?|pred(s|ict(ed|ions?)?)?)(?![^\W\d_])", re.I
)
# Hugging Face's keywords.
SYNONYMS = {
    "training": "train", "valid": "validation", "val": "validation", "dev": "validation", "testing": "test",
    "eval": "test", "evaluation": "test",
}  # fmt: skip
_DERIVED = re.compile(
    r"(?<![a-z])((model|weights|checkpoint|ckpt|stats|statistics|mean|std)(?![a-z])[^/]*$|(checkpoints?|ckpts?|weights)/)",
    re.I,
)
_ABOUT_DATA = re.compile(
    r"(?<![a-z])(meta(data)?|info|config|schema|vocab(ulary)?|class(es)?|labels?|annotations?|index|results?|scores"
    r"|metrics|submission)(?![a-z])",
    re.I,
)
_PIECE = re.compile(r"([-_.](part[-_.]?)?(\d+|a[a-z]{1,2})|^xa[a-z]+|\.z\d+)$", re.I)
# trainA and trainB are the two domains of image translation. trainX and ytest are inputs and targets.
_DOMAIN = re.compile(r"(train|test|val)[A-D]")
_TRAIN_AND_VAL = re.compile(r"train[-_+](val|valid|validation|dev)\.", re.I)  # train_val.csv is neither split
_GLUED = re.compile(r"(?<![a-z])(?:([xy])(train|test|val(?:id)?)|(train|test|val(?:id)?)([xy]))(?![a-z])", re.I)
_METADATA = re.compile(r"info|meta|config|stat|schema|manifest|vocab|tokenizer|croissant|label", re.I)
_INDEX = re.compile(r".*[._](idx|index|tfindex|index\.json)", re.I)
COMPRESSED = r"\.(?:gz|gzip|bz2|xz|zst|zstd|zz|zlib)"
_COMPRESSED = re.compile(f"{COMPRESSED}$")
_NOT_DATA = frozenset({
    "txt", "md", "json", "yaml", "yml", "xml", "html", "pdf", "py", "sh", "ipynb", "log", "cfg", "toml", "ini", "pbtxt",
    "db", "sqlite", "lock",
})  # fmt: skip


def base(name: str) -> str:
    return name.rpartition("/")[2]


def folder(name: str) -> str:
    return name.rpartition("/")[0]


def extension(name: str) -> str:
    stem, _, last = _COMPRESSED.sub("", base(name).lower()).rpartition(".")
    return last if stem and last.isalnum() and not last.isdigit() else ""


def is_compressed(name: str) -> bool:
    return bool(_COMPRESSED.search(name.lower()))


def uncompressed(name: str) -> str:
    return _COMPRESSED.sub("", name)


def bare_stem(name: str) -> str:
    """The name without its folder, extension and compression suffix."""
    own = uncompressed(base(name))
    return own.rpartition(".")[0] if extension(name) else own


def is_part_of_a_file(name: str) -> bool:
    """Whether the name is that of a piece of a larger file, as `split` and archivers write them."""
    return bool(_PIECE.search(base(name)))


def is_derived(name: str) -> bool:
    """Whether the name suggests a model or a statistic computed from the data."""
    return bool(_DERIVED.search(name))


def describes_data(name: str) -> bool:
    """Whether the name suggests metadata, labels, a backup or derived output, rather than records."""
    return is_derived(name) or is_leftover(name) or bool(_ABOUT_DATA.search(base(name)))


def is_mac_litter(name: str) -> bool:
    return base(name).startswith("._") or base(name) == ".DS_Store"


def is_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(name))


def is_document(name: str) -> bool:
    return extension(name) in _NOT_DATA or is_index(name)


def family(name: str) -> str:
    """The name with numbers, hashes and partition values masked, so that the shards of one set share it."""
    return re.sub(r"(?<==)[^/]+(?=/)|[0-9a-f-]{16,}|\d+", "#", name)


@cache
def _declared_split(declared: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(declared, key=len, reverse=True)))
    return re.compile(rf"(?<![^\W_])({names})(?![^\W\d_])(?<!\d(?=\d))", re.I)


def split_token(part: str, declared: Collection[str]) -> tuple[str, str] | None:
    """The split that one folder, file or array name stands for, and the text that says so."""
    key, is_partition, value = part.partition("=")
    spelled = {name.lower(): name for name in declared}
    if is_partition and key.lower() not in ("split", "set", "subset", "fold", "partition"):
        return None  # such as env=dev
    if key.lower() == "split" and value and not extension(part):
        return spelled.get(value.lower(), value.lower() if SPLIT_WORD.fullmatch(value) else value), value
    if _DOMAIN.fullmatch(part):
        return part, part
    tokens = _declared_split(tuple(declared)).findall(part) if declared else []
    usual = [word for word in SPLIT_WORD.findall(part) if not any(word.lower() in each.lower() for each in tokens)]
    names = {
        spelled.get(word.lower(), "test" if word.lower() == "t10k" else word.lower()): word for word in tokens + usual
    }
    if len(names) > 1 and "/" not in part and "." in part and not _TRAIN_AND_VAL.search(part):
        return max(names.items(), key=lambda pair: part.rfind(pair[1]))  # as in train_test-train.tfrecord
    return next(iter(names.items())) if len(names) == 1 else None


def is_split(part: str) -> bool:
    """Whether a name is little more than a split word."""
    token = split_token(part, ())
    return bool(token and len(part) <= len(token[1]) + 6)


def names_a_split(folder: str) -> bool:
    """Whether a folder names a split, including longer words that speech corpora use, such as `development`."""
    return bool(split_token(folder, ()) or re.search(r"pre-?train|trainval|development", folder, re.I))


def is_metadata(name: str) -> bool:
    return is_document(name) and bool(_METADATA.search(base(name)))


def is_hub_metadata(name: str) -> bool:
    return base(name) in ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def meaning_of(split: str | None) -> str | None:
    """The split's canonical name: `val` and `valid` give `validation`."""
    return split and SYNONYMS.get(split.lower(), split.lower())


def without_split(name: str) -> str:
    """The name without split words, so that train/a.json and val/a.json give the same."""
    return SPLIT_WORD.sub("", name)


def is_leftover(name: str) -> bool:
    """Whether the name suggests a backup, predictions, or a list of discarded items."""
    return bool(_LEFTOVER.search(name))


def stem(name: str) -> str:
    """The name without its last ending, but with its folder."""
    rest, _, ending = name.rpartition(".")
    return rest if rest and "/" not in ending else name


def unglued(name: str) -> str:
    """Rewrites trainX and ytest as train_X and y_test."""
    return _GLUED.sub(lambda word: "_".join(filter(None, word.groups())), name)


def split_of(name: str, declared: Collection[str]) -> str | None:
    """The split named by the outermost part of the path that names one."""
    above, _, last = name.rpartition("/")
    return (above and _split_of_folder(above, tuple(declared))) or _split_of_part(last, declared)


@lru_cache(maxsize=1024)  # its files come by the million
def _split_of_folder(name: str, declared: tuple[str, ...]) -> str | None:
    return next(filter(None, (_split_of_part(each, declared) for each in name.split("/"))), None)


def _split_of_part(part: str, declared: Collection[str]) -> str | None:
    return token[0] if (token := split_token(unglued(part), declared)) else None


def lies_in(name: str, *folders: str) -> bool:
    """Whether the name is one of the folders, or is inside one."""
    return any(f"{name}/".startswith(f"{each}/") for each in folders)
