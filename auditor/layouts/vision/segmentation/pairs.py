"""Which mask belongs to which image."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from posixpath import join
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Entry

MASK_WORD = re.compile(
    r"masks?|annot(ation)?s?|anns?|labels?|gt(fine|coarse|s)?|(ground)?truths?|seg(s|maps?|mentations?(class)?)?|trimaps?"
)
IMAGE_WORD = re.compile(r"(jpeg|png)?(images?|imgs?)|leftimg8bit|rgb|photos?|frames?|inputs?|originals?")
_IDLE_WORDS = ("dir", "ground", "")
_SEPARATORS = re.compile(r"[-_. /]+|(?<=train)(?=annot)|(?<=val)(?=annot)|(?<=test)(?=annot)")
_GLUED_MASK_WORD = re.compile(r"(?<=[a-z])(?=Masks(/|$))")
_MOST_SUFFIX_WORDS = 3
USUAL_SHARE = 0.75  # of a split's records. A kind of mask or a channel that fewer have is optional
Words = tuple[str, ...]


class Folder(NamedTuple):
    of_masks: bool
    named_for_images: bool
    rest: Words  # equal for images/train and annotations/train


class Pair(NamedTuple):
    mask: Entry
    image: Entry | None
    kind: Words  # Cityscapes has several masks for each image


@lru_cache(maxsize=4096)
def folder_of(path: str) -> Folder:
    """Classifies a folder by its words. A class such as `no_mask` looks like masks, but matches no image folder."""
    words = _SEPARATORS.split(_GLUED_MASK_WORD.sub("_", path).lower())
    rest = (each for each in words if not (MASK_WORD.fullmatch(each) or IMAGE_WORD.fullmatch(each)))
    return Folder(
        any(map(MASK_WORD.fullmatch, words)),
        any(map(IMAGE_WORD.fullmatch, words)),
        tuple(str(names.meaning_of(each)) for each in rest if each not in _IDLE_WORDS),
    )


def _is_a_leftover_tree(folder: str) -> bool:
    """Whether the path has a folder of old or predicted masks, such as masks_old or pred_masks."""
    return any(names.is_leftover(each) and folder_of(each).of_masks for each in folder.split("/"))


def _words(name: str) -> Words:
    """The words of a file's stem, without a leading role such as `mask` or `img`."""
    words = tuple(re.split(r"(?<=.)(?=[-_. ])", names.stem(names.base(name))))
    is_role = len(words) > 1 and (MASK_WORD.fullmatch(words[0].lower()) or IMAGE_WORD.fullmatch(words[0].lower()))
    return (words[1][1:], *words[2:]) if is_role else words


def _shortened(words: Words) -> Iterator[Words]:
    """Yields the words, then with more and more suffix words dropped. A number is never dropped."""
    yield words
    for _ in range(_MOST_SUFFIX_WORDS):
        if len(words) < 2 or not words[-1][1:2].isalpha():
            return
        yield (words := words[:-1])


def _stems(images: Sequence[Entry]) -> list[Words]:
    """The stems of one folder's images, without the suffix that nearly all share."""
    stems = [_words(each.name) for each in images]
    suffixes = Counter(stem[len(short) :] for stem in stems for short in _shortened(stem))
    shared = max((each for each, count in suffixes.items() if count > 0.9 * len(stems)), key=len)
    return [stem[: -len(shared)] if shared and stem[-len(shared) :] == shared else stem for stem in stems]


class Pairing:
    def __init__(self, files: Sequence[Entry], root: str, endings: tuple[str, ...]) -> None:
        """`endings` are those of the masks that lie beside their images."""
        self._root, self.endings = root, endings
        masks = [each for each in files if self._is_mask(each)]
        leftovers = {
            each for each in {names.folder(mask.name) for mask in masks} if _is_a_leftover_tree(each[len(root) :])
        }
        masks = [each for each in masks if names.folder(each.name) not in leftovers] or masks
        self.images = [each for each in files if not self._is_mask(each)]
        self._has_splits = len({names.folder(each.name) for each in files}) > 2 or all(
            names.split_of(names.folder(each.name), ()) for each in (*masks[:1], *self.images[:1])
        )  # not so with Training_Images and Ground_Truth
        self._folders = Counter(self._split(each) for each in {names.folder(n.name): n for n in files}.values())
        self._by_place: dict[tuple[Words, Words], Entry] = {}
        self._by_stem: dict[tuple[str | None, Words], list[Entry]] = defaultdict(list)
        folders = defaultdict(list)
        for image in self.images if masks else ():
            folders[names.folder(image.name)].append(image)
        for images in folders.values():
            folder = self.folder(images[0])
            for image, stem in zip(images, _stems(images), strict=True):
                for each in {_words(image.name), stem}:
                    if folder.named_for_images or (folder.rest, each) not in self._by_place:
                        self._by_place[folder.rest, each] = image
                    if folder.named_for_images:
                        self._by_stem[self._split(image), each].append(image)
        self.pairs = [self._pair(each) for each in masks]

    def folder(self, entry: Entry) -> Folder:
        return folder_of(names.folder(entry.name[len(self._root) :]))

    def _is_mask(self, entry: Entry) -> bool:
        return self.folder(entry).of_masks or entry.name.endswith(self.endings)

    def _split(self, entry: Entry) -> str | None:
        words = (each for each in self.folder(entry).rest if each in ("train", "validation", "test"))
        return next(words, None) if self._has_splits else None

    def _pair(self, mask: Entry) -> Pair:
        """Finds a mask's image by folder and stem or, if the trees differ, by a stem that is unique in the split."""
        words, rest = _words(mask.name), self.folder(mask).rest
        tree = tuple(each for each in names.folder(mask.name).split("/") if folder_of(each).of_masks)
        for stem in _shortened(words):
            if image := self._by_place.get((rest, stem)):
                return Pair(mask, image, (*tree, *words[len(stem) :]))
        for stem in _shortened(words):
            alike = self._by_stem.get((self._split(mask), stem), [])
            is_the_only_choice = self._folders[self._split(mask)] == 2  # one of images, and one of masks
            if len(alike) == 1 and (is_the_only_choice or set(self.folder(alike[0]).rest) <= set(rest)):
                own = tuple(each for each in rest if each not in self.folder(alike[0]).rest)
                return Pair(mask, alike[0], (*tree, *own, *words[len(stem) :]))
        return Pair(mask, None, tree)


def by_analogy(name: str, example: str, partner: str) -> str:
    """The name that is to `name` as `partner` is to `example`."""
    own, other = (names.stem(names.base(each)) for each in (name, example))
    while own and other and own[-1] == other[-1] and other not in names.base(partner):  # their suffix
        own, other = own[:-1], other[:-1]
    while own and other and own[0] == other[0] and other not in names.base(partner):  # and their prefix
        own, other = own[1:], other[1:]
    base = names.base(partner).replace(other, own, 1) if other and other in names.base(partner) else names.base(name)
    base = names.base(partner) if names.base(name) == names.base(example) else base
    folders = dict(zip(example.split("/")[:-1], name.split("/")[:-1], strict=False))
    return join(*(folders.get(each, each) for each in partner.split("/")[:-1]), base)
