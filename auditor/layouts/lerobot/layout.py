"""Plans a LeRobot dataset, and checks its episodes and files against meta/."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from auditor.core import names
from auditor.core.labels import Labels, StatedLength, StatedSize
from auditor.core.plan import Plan, Shard, SplitPlan
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code
from auditor.layouts.lerobot import meta, statistics
from auditor.layouts.lerobot.frames import Expected
from auditor.layouts.lerobot.meta import Episode, Info
from auditor.layouts.vision import labelled_images
from auditor.plan import patterns
from auditor.plan.survey import Survey


def plan(survey: Survey, root: str) -> Plan:
    tables = [each for each in survey.inside(f"{root}data") if each.name.endswith(".parquet")]
    tables = [each for each in tables if not survey.selection.ignores(each.name)]
    info = meta.info_of(survey, root)
    if not info or (episodes := meta.episodes_of(survey, root, info)) is None:  # the frames can still be read
        return Plan((SplitPlan(patterns.sole_split(survey), tuple(Shard((each,)) for each in tables)),))
    _check_totals(survey, f"{root}meta/info.json", info, episodes)
    _check_clips(survey, info, episodes)
    listed = {each.file for each in episodes}
    for entry in (each for each in tables if each.name not in listed):
        message = f"{entry.name} belongs to no episode in meta/, but loaders read every table in data/."
        survey.report(Code.FILE_UNEXPECTED, message, "If it is a new episode, bring meta/ up to date.", file=entry.name)
    splits = _splits(survey, info, episodes)
    expected = Expected(info.fps, info.widths, meta.tasks_of(survey, root, info), bool(info.cameras), ())
    clips = [(split, each, key) for split, own in splits.items() for each in own for key in info.cameras]
    videos = {each.clips[key].file: (split, each, key) for split, each, key in clips}  # with the last episode of each
    for split in splits:
        lost = ((name, _needs(each)) for name, (own, each, _) in videos.items() if own == split)
        labelled_images.report_absent(survey, (pair for pair in lost if pair[0] not in survey.files), split)
    present = {name for name in videos if name in survey.files and not survey.selection.ignores(name)}
    owners = defaultdict[str, dict[str, None]](dict)
    for split, episode, key in clips:
        owners[episode.clips[key].file][split] = None
    reader = survey.types.of_medium("video").name
    return Plan(
        tuple(_split(survey, name, own, expected) for name, own in splits.items()),
        strays=tuple(
            Shard((survey.files[each],), reader=reader, splits=tuple(owners[each])) for each in sorted(present)
        ),
        supporting=tuple(statistics.shards_of(survey, root, len(episodes))),
        labels=Labels(list(_sizes(f"{root}meta/info.json", info, videos)), _lengths(info, clips)),
        unfilled=_unfilled(info, episodes),
    )


def _unfilled(info: Info, episodes: Sequence[Episode]) -> frozenset[str]:
    """The files that an append may extend: version 3 fills its last tables and videos up to a size limit."""
    last = max(episodes, key=lambda each: each.number, default=None)
    if not last or info.version != 3:
        return frozenset()
    return frozenset((last.file, last.listed_in, *(clip.file for clip in last.clips.values())))


def _needs(episode: Episode) -> str:
    return f"{episode.listed_in} lists it for episode {episode.number}"


def _check_totals(survey: Survey, name: str, info: Info, episodes: Sequence[Episode]) -> None:
    numbers, frames = Counter(each.number for each in episodes), sum(each.length for each in episodes)
    if repeated := [number for number, times in numbers.items() if times > 1]:
        survey.invalid(episodes[0].listed_in, f"lists these episodes twice: {some(repeated)}")
    elif (info.episodes, info.frames) != (len(episodes), frames):
        stated = f"{plural(info.episodes, 'episode')} of {plural(info.frames, 'frame')}"
        survey.invalid(name, f"says {stated}, but meta/ lists {len(episodes)} of {frames}")
    elif gaps := sorted(set(range(len(episodes))) - numbers.keys()):
        survey.invalid(episodes[0].listed_in, f"lacks these episodes, and loaders number them from 0: {some(gaps)}")


def _check_clips(survey: Survey, info: Info, episodes: Sequence[Episode]) -> None:
    clips = sorted(((clip, each) for each in episodes for clip in set(each.clips.values())), key=lambda pair: pair[0])
    for ((file, start), one), ((next_file, next_start), other) in pairwise(clips):
        if file == next_file and start + (one.length - 0.5) / info.fps > next_start:
            survey.invalid(other.listed_in, f"gives episodes {one.number} and {other.number} the same frames of {file}")
            return


def _splits(survey: Survey, info: Info, episodes: Sequence[Episode]) -> dict[str, list[Episode]]:
    """Episodes by split. LeRobot lets `splits` go stale, so it is used only if it puts each file in exactly one."""
    stated, splits = info.keys.get("splits"), {}
    for name, span in stated.items() if isinstance(stated, dict) else ():
        if ends := re.fullmatch(r"(\d{1,12}):(\d{1,12})", str(span)):
            own = [each for each in episodes if int(ends[1]) <= each.number < int(ends[2])]
            splits[labelled_images.as_declared(survey, name)] = own
    files = sum(len({each.file for each in own}) for own in splits.values())
    if sum(map(len, splits.values())) == len(episodes) and files == len({each.file for each in episodes}) > 0:
        return {name: own for name, own in splits.items() if own}
    return {patterns.sole_split(survey): list(episodes)}


def _split(survey: Survey, name: str, episodes: Sequence[Episode], expected: Expected) -> SplitPlan:
    files = defaultdict[str, list[Episode]](list)
    for episode in episodes:
        files[episode.file].append(episode)
    absent = ((file, _needs(own[0])) for file, own in files.items() if file not in survey.files)
    labelled_images.report_absent(survey, absent, name)
    shards = (
        Shard(
            (survey.files[file],),
            sum(each.length for each in own),
            context=replace(expected, episodes=tuple((each.number, each.length, each.first_index) for each in own)),
        )
        for file, own in files.items()
        if file in survey.files and not survey.selection.excludes(file) and names.extension(file) == "parquet"
    )
    return SplitPlan(name, tuple(shards), sum(each.length for each in episodes))


def _sizes(file: str, info: Info, videos: Mapping[str, tuple[str, Episode, str]]) -> Iterator[StatedSize]:
    for name, (split, _, camera) in videos.items():
        if sides := info.cameras[camera]:
            yield StatedSize(file, f"feature `{camera}`", name, split, *sides)


def _lengths(info: Info, clips: Sequence[tuple[str, Episode, str]]) -> list[StatedLength]:
    """The least length of each video, from the episode that ends last in it."""
    last: dict[str, StatedLength] = {}
    for split, episode, camera in clips:
        name, start = episode.clips[camera]
        end = start + episode.length / info.fps
        if name not in last or last[name].seconds < end:
            place = f"episode {episode.number}"
            last[name] = StatedLength(episode.listed_in, place, name, split, end, 0.5 / info.fps, info.fps)
    return list(last.values())
