"""Warns of sound data that Ultralytics would refuse, or drop with at most a line in its log."""

from collections.abc import Sequence

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.labelled_images import Splits
from auditor.layouts.vision.yolo.config import Config
from auditor.plan.survey import Survey

SMALLEST_SIDE = 10
_DROPPED = ("jfif", "jpe", "gif", "ppm", "pgm", "pbm")
_LOOKS = 8
_NUMBERS_IN_A_BOX = 5


def warn(survey: Survey, config: Config, splits: Splits) -> None:
    if config.lacks_val:
        fact, advice = f"{config.file} has no key `val`, without which Ultralytics raises.", "Add or rename it."
        survey.report(Code.METADATA_INVALID, fact, advice, file=config.file, severity=Severity.WARNING)
    for split, images in splits.items():
        if dropped := [each.name for each in images if each.name.lower().endswith(_DROPPED)]:
            fact = f"Ultralytics does not load .{names.extension(dropped[0])} files."
            fact += f" It would skip {plural(len(dropped), 'image')}, such as {dropped[0]}."
            survey.report(Code.ODDITY, fact, "Convert them.", split=split, file=dropped[0], count=len(dropped))


def have_polygons(survey: Survey, labels: Sequence[Entry]) -> bool:
    looked_at = labelled_images.spread([each for each in labels if each.size], _LOOKS)
    firsts = [labelled_images.head_of(survey, each, 200).strip().partition("\n")[0] for each in looked_at]
    return 2 * sum(len(line.split()) > _NUMBERS_IN_A_BOX + 1 for line in firsts) > len(firsts)
