"""The gate for a target. A path gets the worst answer of the registered datasets that hold it, or lie in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

from auditor.app.config import settings
from auditor.app.config.targets import PathLike, Targets
from auditor.app.operations.gate import Question, open_failure
from auditor.core.errors import StoreError, UsageError
from auditor.core.file_selection import FileSelection
from auditor.core.finding import is_damage
from auditor.core.run import Gate
from auditor.core.spec import DatasetSpec
from auditor.core.text import some
from auditor.core.vocabulary import Status
from auditor.history import retiring
from auditor.history.database import copies, history
from auditor.history.database.rows import Copy
from auditor.history.nearby import inside
from auditor.rules.changes import combined
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call
from auditor.run.workers import Workers
from auditor.storage.links import Resolved, resolved
from auditor.storage.locations import is_remote

_WORST_FIRST = ("no-go", "unknown", "go")


class _Dataset(NamedTuple):
    name: str
    path: str
    spec: DatasetSpec | None  # None if only the database knows it
    copy: Copy | None = None


def gate(targets: Targets, spec: DatasetSpec, question: Question) -> Gate:
    if spec.registered:
        return question.of_dataset(spec)[0]
    datasets = list(_registered(targets, question))
    try:
        links = _resolved(spec, datasets, question)
    except TaskFailed as failure:
        return Gate("unknown", f"{spec.shown_path} could not be looked at: {failure.why}.")
    answers = {each.name: answer for each in datasets if (answer := _answer(each, spec.shown_path, links, question))}
    if not answers:
        return question.of_dataset(spec)[0]
    worst = _worst(answers)
    if worst.go and not links.exists:
        return Gate("unknown", "There is no such path.")
    paths = [each.path for each in datasets if each.name in answers]
    return (worst.go and _damage_beside(spec.shown_path, paths, links, question)) or worst


def gate_each(targets: Targets, wanted: Iterable[PathLike], question: Question) -> list[tuple[str, Gate]]:
    specs = [targets.resolve(each) for each in wanted]  # a wrong name is told before anything is listed
    return [(spec.name, gate(targets, spec, question)) for spec in specs]


def worst_of(answers: Sequence[tuple[str, Gate]]) -> Gate:
    """The answer for several targets together."""
    by_name = dict(sorted(answers, key=lambda pair: _WORST_FIRST.index(pair[1].answer), reverse=True))
    return _worst(by_name) if len(by_name) > 1 else next(iter(by_name.values()))


def reported(answers: Sequence[tuple[str, Gate]]) -> dict[str, Any]:
    """As `gate --json` and the API give them."""

    def fields(name: str, answer: Gate) -> dict[str, Any]:
        return {"dataset": name, "go": answer.go, **vars(answer)}

    worst = worst_of(answers)
    names = dict.fromkeys(name for name, answer in answers if answer.answer == worst.answer)
    return fields(", ".join(names), worst) | {"targets": list(starmap(fields, answers))}


def _damage_beside(target: str, datasets: list[str], links: Resolved, question: Question) -> Gate | None:
    """Answers unknown if an audit of a bare path found damage in files that none of the datasets holds."""
    real = links.real_paths
    ours = {*datasets, *(real.get(each, each) for each in datasets)}
    if any(inside(real.get(target, target), each) is not None for each in ours):
        return None
    with question.database.read() as connection:
        for copy in copies.at_site(connection, question.site or settings.site(), status=Status.FAILED):
            if copy.registered or not copy.run_id or inside(copy.path, target) is None:
                continue
            for found in filter(is_damage, history.run(connection, copy.run_id).findings):
                file = f"{copy.path}/{found.file}".replace(target, real.get(target, target), 1)
                if found.file and all(inside(file, each) is None for each in (*ours, *links.linked)):
                    fact = f"Its datasets have passed, but run {copy.run_id} of {copy.path} found damage beside them"
                    return Gate("unknown", f"{fact}: {found.message}", copy.run_id)
    return None


def _registered(targets: Targets, question: Question) -> Iterator[_Dataset]:
    """The datasets in the registry, then in the database: a job may have no registry, or not the daemon's."""
    entries = targets.registered
    yield from (_Dataset(name, spec.shown_path, spec) for name, spec in entries.items())
    with suppress(StoreError), question.database.read() as connection:  # each answer reports a database error
        others = {each.dataset: each for each in copies.registered(connection, question.site)}
        yield from (_Dataset(name, each.path, None, each) for name, each in others.items() if name not in entries)


def _resolved(target: DatasetSpec, datasets: list[_Dataset], question: Question) -> Resolved:
    local = frozenset(each.path for each in datasets if not is_remote(each.path))
    if is_remote(target.path) or not local:
        return Resolved({}, [], exists=True)
    return Workers(target, question.executor).call(Call(partial(resolved, target.path, local)))


def _part_meant(dataset: str, target: str, links: Resolved) -> str | None:
    """The target's place in the dataset. It is empty for all of it, and None if they have nothing in common."""
    real = links.real_paths
    pairs = [
        (dataset, target),
        *((real.get(dataset, dataset), each) for each in (real.get(target, target), *links.linked)),
    ]
    if any(inside(own, other) is not None for own, other in pairs):
        return ""
    return next(filter(None, (inside(other, own) for own, other in pairs)), None)


def _answer(dataset: _Dataset, target: str, links: Resolved, question: Question) -> Gate | None:
    """One dataset's answer for the target. None if it does not cover it: an entry may exclude part of its path."""
    if (part := _part_meant(dataset.path, target, links)) is None:
        return None
    spec = dataset.spec or _from_its_registry(dataset, question)
    if not isinstance(spec, DatasetSpec):
        return spec
    selection = FileSelection.of(spec)
    if part and not (selection.may_take_from(part) or (selection.takes(part, as_data=True) and selection.closed)):
        return None
    answer, files = question.of_dataset(
        spec, {target: f"{dataset.path}/{part}"} if part else _alias(dataset, target, links)
    )
    return None if answer.go and part and files and not files.has_any_at(f"{dataset.path}/{part}") else answer


def _alias(dataset: _Dataset, target: str, links: Resolved) -> dict[str, str]:
    real = links.real_paths
    return {target: dataset.path} if real.get(target, target) == real.get(dataset.path, dataset.path) else {}


def _from_its_registry(dataset: _Dataset, question: Question) -> DatasetSpec | Gate | None:
    """Loads the entry of a dataset that only the database knows. Failing that, answers from the database alone."""
    assert dataset.copy
    with question.database.read() as connection:
        registry = retiring.registry_of(connection, dataset.copy)
        failure = open_failure(connection, DatasetSpec(dataset.name, dataset.path, registered=False), dataset.copy)
    with suppress(UsageError):
        if registry:
            spec = Targets(registry).datasets.get(dataset.name)
            return spec if spec and spec.shown_path == dataset.path else failure
    return failure or Gate("unknown", "Its entry cannot be read from here. Name the registry with --registry.")


def _worst(answers: Mapping[str, Gate]) -> Gate:
    name, worst = min(answers.items(), key=lambda pair: (_WORST_FIRST.index(pair[1].answer), pair[0]))
    if len(answers) == 1 or not worst.go:
        return replace(worst, reason=f"That is the answer for `{name}`: {worst.reason}")
    prints = [(each, answer.fingerprint) for each, answer in answers.items()]
    whole = combined((each, str(own)) for each, own in prints) if all(own for _, own in prints) else None
    runs = some(
        (
            f"`{each}`" + (f" (run {answer.run_id})" if answer.run_id else "")
            for each, answer in sorted(answers.items())
        ),
        20,
    )
    return Gate("go", f"That is the answer for each of {runs}.", None, whole)
