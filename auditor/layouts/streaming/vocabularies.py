"""The vocabulary that lies beside token files: Hugging Face's tokenizer.json, or nanoGPT's meta.pkl."""

import json
from functools import cache, partial
from typing import Any

from auditor.core.token_limit import Vocabulary
from auditor.plan import stores
from auditor.plan.survey import Survey
from auditor.readers.archives import pickles

_PLACES = ("meta.pkl", "tokenizer.json", "tokenizer/tokenizer.json")


def _of_tokenizer(data: bytes) -> int:
    described: Any = json.loads(data)
    known = described["model"]["vocab"]
    ids = known.values() if isinstance(known, dict) else [len(known) - 1]
    return 1 + max(map(int, (*ids, *(each["id"] for each in described.get("added_tokens") or ()))))


def _vocabulary_in(survey: Survey, name: str) -> Vocabulary | None:
    size = None
    with survey.parsing(name):
        if (data := survey.read(name)) is not None:
            is_json = name.endswith(".json")
            size = _of_tokenizer(data) if is_json else pickles.with_text_keys(pickles.parse(data)).get("vocab_size")
    return Vocabulary(size, name) if isinstance(size, int) else None


class Vocabularies:
    """Finds the vocabulary nearest to each token file, unless the entry gives the tokens a `max`."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._read = survey, cache(partial(_vocabulary_in, survey))

    def of(self, file: str) -> Vocabulary | None:
        survey = self._survey
        if any(each.max is not None for each in survey.spec.features):
            return None
        near = (folder + place for folder in reversed(list(stores.parents_of(file))) for place in _PLACES)
        name = next((each for each in near if each in survey.files and not survey.selection.excludes(each)), None)
        return self._read(name) if name else None
