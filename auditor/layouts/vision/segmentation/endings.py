"""Learns how the names of masks end, where they lie beside their images."""

import re
from itertools import islice

from auditor.core.labels import Link
from auditor.layouts.vision.labelled_images import is_image
from auditor.layouts.vision.segmentation.pairs import MASK_WORD
from auditor.plan import partners
from auditor.plan.survey import Survey
from auditor.readers.codecs.images import image_type

_LOOKS = 3
_LARGEST = 16 << 20  # bytes of an image that planning decodes
_FEW_VALUES = 32


def of_masks(survey: Survey) -> tuple[str, ...]:
    links = [
        each
        for each in partners.links_of(survey)
        if not any(each.folders) and all(is_image(n) and "/" not in n for n in each.endings)
    ]
    both_ways = [way for each in links for way in (each, each.reversed())]
    if named := [each.endings[1] for each in both_ways if _says_mask(each.endings[1]) > _says_mask(each.endings[0])]:
        return tuple(named)
    return tuple(each.endings[1] for each in both_ways if _leads_to_masks(survey, each))


def _says_mask(ending: str) -> bool:
    return any(map(MASK_WORD.fullmatch, re.split(r"[-_. ]", ending.lower())))


def _leads_to_masks(survey: Survey, link: Link) -> bool:
    """Whether the first partners have few values, unlike their images."""
    from auditor.readers.codecs import pillow

    def values_in(name: str) -> tuple[int, ...] | None:
        data = survey.head(name, _LARGEST)
        return pillow.mask_values(data, kind) if (kind := image_type(data)) else None

    def is_a_mask(image: str, partner: str) -> bool:
        return 0 < len(values_in(partner) or ()) <= _FEW_VALUES and not values_in(image)

    pairs = ((name, other) for name in survey.files if (other := link.partner_of(name)) and other in survey.files)
    votes = [is_a_mask(*each) for each in islice(pairs, _LOOKS)]
    return len(votes) == _LOOKS and 2 * sum(votes) > _LOOKS
