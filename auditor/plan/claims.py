"""Asks each layout whether it recognises a folder, and picks one."""

from collections.abc import Iterable

from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import NoPlan, Survey

Claims = dict[Layout, Claim]


def claims_on(survey: Survey, formats: Iterable[Layout]) -> Claims:
    """Each layout's claim on the folder. If the entry states a format, only that one is asked."""
    asked = [each for each in formats if survey.spec.format in (None, each.name)]
    if survey.listing.single_file:
        asked = [each for each in asked if each.claims_files]
    return {each: claim for each in asked if (claim := each.claim(survey)) is not None}


def is_sure(claims: Claims) -> bool:
    return any(claim.sure for claim in claims.values())


def sure_layout(claims: Claims) -> tuple[str, str] | None:
    """The name and reason of the best-ranked sure claim. Raises NoPlan on a tie."""
    sure = {each.name: claim for each, claim in claims.items() if claim.sure}
    best = min((claim.rank for claim in sure.values()), default=0)
    first = [(name, claim.why) for name, claim in sure.items() if claim.rank == best]
    if len(first) > 1:
        reasons = "; ".join(f"{name}, since {why}" for name, why in first)
        advice = "Set `format`, or register each dataset by itself."
        raise NoPlan(Code.AMBIGUOUS, f"The path fits several formats: {reasons}.", advice)
    if not first:
        return None
    (name, why), others = first[0], some(name for name, claim in sure.items() if claim.rank > best >= 0)
    return name, why + (f". It also has labels for {others}, which are read only with that `format`" if others else "")
