"""LLaMA-Factory's dataset_info.json names the roles of each file. It skips every conversation that has others."""

import json
import re
from contextlib import suppress
from typing import Any

from auditor.core.speakers import A_TURN
from auditor.core.text import quoted
from auditor.core.vocabulary import Code, Severity
from auditor.plan import detection
from auditor.plan.survey import MALFORMED, Survey

_INFO = "dataset_info.json"
_MOST_BYTES = 1 << 20
_DEFAULTS = {"role_tag": "from", "user_tag": "human"}


def check(survey: Survey) -> None:
    """Others have a file of that name, so one that is not understood is passed over."""
    if _INFO in survey.files and any(kind.traits.text for kind in survey.shares):
        with suppress(*MALFORMED):
            for entry in json.loads(survey.head(_INFO, _MOST_BYTES)).values():
                if entry.get("formatting") == "sharegpt" and entry.get("file_name") in survey.files:
                    _check_roles(survey, entry["file_name"], _DEFAULTS | entry.get("tags", {}))


def _check_roles(survey: Survey, name: str, tags: dict[str, Any]) -> None:
    text = detection.first_text(survey, survey.files[name])
    roles = dict.fromkeys(re.findall(rf'"{re.escape(tags["role_tag"])}"\s*:\s*"(\w+)"', text))
    if tags["user_tag"] not in roles and (roles.keys() - {"system"} or (A_TURN.search(text) and not roles)):
        wanted = f"{quoted(tags['role_tag'], 40)}: {quoted(tags['user_tag'], 40)}"
        fact = f"{_INFO} expects turns with {wanted} in {name}, whose first conversations have none."
        advice = "LLaMA-Factory would skip them all. Correct `tags`."
        survey.report(Code.METADATA_INVALID, fact, advice, file=_INFO, severity=Severity.WARNING)
