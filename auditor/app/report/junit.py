"""JUnit XML: a suite for each dataset, and a case for each split."""

from collections.abc import Sequence
from xml.etree import ElementTree

from auditor.core.run import Run
from auditor.core.text import printable
from auditor.core.vocabulary import Severity

_ELEMENTS = {Severity.ERROR: "failure", Severity.BLOCKED: "error"}


def _totals(element: ElementTree.Element) -> None:
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(name, str(len(element.findall(f".//{tag}"))))


def junit(runs: Sequence[Run]) -> bytes:
    root = ElementTree.Element("testsuites", name="dataset-auditor")
    for run in runs:
        dataset, seconds = printable(run.dataset), f"{(run.finished_at - run.started_at).total_seconds():.3f}"
        suite = ElementTree.SubElement(
            root, "testsuite", name=dataset, time=seconds, timestamp=f"{run.started_at:%Y-%m-%dT%H:%M:%S}"
        )
        for split in dict.fromkeys([*(each.name for each in run.splits), *(each.split for each in run.findings)]):
            case = ElementTree.SubElement(suite, "testcase", classname=dataset, name=printable(split or "(dataset)"))
            own = [each for each in run.findings if each.split == split]
            text = "\n".join(f"{each.severity} {each.code}: {printable(each.message)}" for each in own)
            if first := next((each for severity in _ELEMENTS for each in own if each.severity is severity), None):
                ElementTree.SubElement(
                    case, _ELEMENTS[first.severity], type=first.code, message=printable(first.message)
                ).text = text
            elif own:
                ElementTree.SubElement(case, "system-out").text = text
        _totals(suite)
    _totals(root)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
