"""Chooses what to look for of each held-out record."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from blake3 import blake3

from auditor.core.field_names import is_answer, is_prose, is_question, names_a_record
from auditor.core.holdout import HeldRecord, HeldText, Holdout, Sought
from auditor.core.spec import HoldoutSpec
from auditor.decode.holdout.sharing import LEAST_LETTERS, TELLING_LETTERS, many_of, weighed
from auditor.decode.holdout.windows import WINDOW

_SEVERAL = 3


class _Choice(NamedTuple):
    texts: list[HeldText]
    lead: HeldText | None  # the question, if it is long enough to be found alone


class _Chooser:
    def __init__(self, records: Sequence[HeldRecord], *, are_chosen: bool) -> None:
        self._are_chosen = are_chosen
        self._counts = Counter(letters for each in records for letters in {text.letters for text in each.texts})
        least = max(many_of(len(records)), len(records) // 100)  # a question may have a record for each answer
        self.common = {letters for letters, count in self._counts.items() if count >= least}

    def _is_enough(self, text: HeldText) -> bool:
        """A short text that several records have is a phrase, such as "Which of these statements is not true?"."""
        return len(text.letters) >= (LEAST_LETTERS if self._counts[text.letters] < _SEVERAL else TELLING_LETTERS)

    def choice(self, record: HeldRecord) -> _Choice:
        own = [each for each in record.texts if each.letters not in self.common]
        texts = [each for each in own if not each.is_a_word]
        others = [each for each in texts if not is_answer(each.field)] or texts
        named = texts if self._are_chosen else [each for each in others if is_question(each.field)]
        prose = [each for each in others if is_prose(each.field)] or named or others
        leads = list(dict.fromkeys([*filter(self._is_enough, named), *islice(filter(self._is_enough, prose), 1)]))
        chosen = leads + [each for each in texts if len(each.letters) >= TELLING_LETTERS and each not in leads]
        if texts and not leads and len((whole := _joined(own)).letters) >= LEAST_LETTERS and len(own) > 1:
            chosen.append(whole)
        return _Choice(chosen, leads[0] if leads else None)


def _joined(texts: Sequence[HeldText]) -> HeldText:
    """A short question is known only by what stands with it, such as its options."""
    parts = [each for each in texts if not (each.is_a_word and (names_a_record(each.field) or each.field == "0"))]
    fields, letters = dict.fromkeys(each.field for each in parts), b"".join(each.letters for each in parts)
    return HeldText("+".join(fields), letters, is_a_word=False)


def prepared(spec: HoldoutSpec, records: Sequence[HeldRecord]) -> Holdout:
    chooser = _Chooser(records, are_chosen=bool(spec.by))
    choices = list(map(chooser.choice, records))
    texts, pictures = defaultdict[bytes, list[tuple[int, str]]](list), defaultdict[bytes, list[tuple[int, str]]](list)
    for at, (record, choice) in enumerate(zip(records, choices, strict=True)):
        for each in choice.texts:
            texts[each.letters].append((at, each.field))
        for field, likeness in record.pictures:
            pictures[likeness].append((at, field))
    texts.update((each, []) for each in sorted(chooser.common) if len(each) >= WINDOW and each not in texts)
    letters, table, is_seed = weighed(list(texts), [not each for each in texts.values()], len(records))
    findable = set(compress(texts, table["seeds"].tolist()))
    are_judged = (
        each.pictures or (lead and lead.letters in findable) for each, (_, lead) in zip(records, choices, strict=True)
    )
    parts = letters, table.tobytes() * bool(findable), np.packbits(is_seed).tobytes(), b"".join(pictures)
    digest = blake3(b"".join(blake3(each).digest() for each in parts)).hexdigest(16)
    return Holdout(
        spec,
        Sought(digest, *parts) if findable or pictures else None,
        [*(texts.values() if findable else ()), *pictures.values()],
        [each[:2] for each in records],
        frozenset(at for at, is_judged in enumerate(are_judged) if not is_judged),
    )
