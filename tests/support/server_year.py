"""Work and faults on a shared server, played through the daemon's own runner on a turned calendar."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.support.calendar import calendar_of
from tests.support.damage import cut, flip
from tests.support.growing import KINDS
from tests.support.writers import write

GRACE, OWNERS = 300.0, ("vision", "speech", "search", "robots")
WORK, FAULTS = ("append", "slow append", "revision"), ("cut", "emptied", "bit rot", "cut append")
REMOVAL = "removal"  # it may be either, and nothing on the disk says which
WEIGHTS = {"append": 6, "slow append": 2, "revision": 2, REMOVAL: 0.5} | dict.fromkeys(FAULTS, 0.5)


class Event(NamedTuple):
    day: int
    dataset: str
    kind: str
    under_append: bool
    told: tuple[str, ...]  # the cause of each message, or "recovered" for the end of a change
    commands: int
    is_well_again: bool


def _times(folder):
    return {each: each.stat().st_mtime_ns for each in folder.rglob("*") if each.is_file()}


class Server:
    def __init__(self, lab, calendar, seed, count):
        self._lab, self._calendar, self._random = lab, calendar, random.Random(seed)
        self.datasets, self.appending = {}, set()
        self.events = []
        self.unasked, self.new_data = [], Counter()
        calendar.turn(days=30)  # so that the machine's own times are long ago
        lab.registry.write_text("# Ours.\ndefaults:\n  notify: team@example.org\nroots:\n  - path: data\n")
        for _ in range(count):
            self._add_dataset()
        self._train(0)
        lab.run("discover", "--update")
        for name in list(self.datasets)[len(self.datasets) // 3 :]:
            self._choose_append(name)
        calendar.start_a_daemon(GRACE)
        self._night()

    def _add_dataset(self):
        kind = KINDS[len(self.datasets) % len(KINDS)]
        name = f"{OWNERS[len(self.datasets) // len(KINDS)]}_{kind.__name__.lower()}"
        self.datasets[name] = kind(self._lab.data / name)

    def _choose_append(self, name):
        text = self._lab.registry.read_text()
        assert f"\n  {name}:\n" in text, text
        self._lab.registry.write_text(text.replace(f"\n  {name}:\n", f"\n  {name}:\n    changes: append\n"))
        self.appending.add(name)

    def _train(self, day):
        write(self._lab.data / f"scratch/try{day % 5}.jsonl", b'{"half": ')
        write(self._lab.data / f"finetune/checkpoint-{day % 7}/optimizer.pt", self._random.randbytes(99))

    def _daemon(self, hour):
        self._calendar.turn_to(hour)
        self._calendar.start_a_daemon(GRACE)

    def _night(self):
        self._daemon(2)

    def _at_work(self, dataset, work):
        """Returns the record files that it wrote, each with its size before."""
        times, sizes = _times(dataset.folder), {each: each.stat().st_size for each in dataset.record_files()}
        work()
        written = [each for each, time in _times(dataset.folder).items() if times.get(each) != time]
        self._calendar.stamp(*written)
        return {each: sizes.get(each, 0) for each in dataset.record_files() if each in written}

    def _begin(self, event, dataset):
        """Returns what finishes the writing, or mends the fault."""
        if event in ("append", "revision"):
            self._at_work(dataset, dataset.grow if event == "append" else dataset.revise)
            return None
        path, start = self._random.choice(dataset.record_files()), 0
        if event in ("slow append", "cut append"):
            path, start = min(self._at_work(dataset, dataset.grow).items(), key=lambda each: each[1])
        content = path.read_bytes()
        end = len(content.rstrip(b"\0"))  # of a tar's data
        place = self._random.randrange(start + 1, end)
        if event == "bit rot":
            flip(path, place)
        elif event == REMOVAL:
            path.unlink()
        else:
            self._at_work(dataset, lambda: cut(path, 0 if event == "emptied" else place))
        return lambda: self._at_work(dataset, lambda: path.write_bytes(content))

    def _events(self, count):
        for name in self._random.sample(sorted(self.datasets), count):
            event = self._random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
            if event in ("slow append", "cut append") and name not in self.appending:  # only it waits for writers
                event = "append" if event in WORK else "cut"
            if event == REMOVAL and len(self.datasets[name].record_files()) == 1:  # as when a mount is down
                event = "emptied"
            yield name, event

    def play(self, day, count):
        """People work until just before the hourly listing, and deal with their mail by noon."""
        self._calendar.turn_to(9)
        self._calendar.turn(minutes=57)
        self._train(day)
        events = dict(self._events(count))
        endings = {name: self._begin(event, self.datasets[name]) for name, event in events.items()}
        self._daemon(10)
        for name in (name for name, event in events.items() if event == "slow append"):
            endings.pop(name)()
        self._daemon(11)
        told, commands = self._read_mail(), Counter()
        for name, ending in endings.items():
            if ending:
                ending()
            elif told[name]:
                self._lab.run("accept", name, "--reason", "our work", code=None)
                commands[name] += 1
        self._night()
        for name, causes in self._read_mail().items():
            told[name] += causes
        for name, event in events.items():
            state = self._lab.sql("SELECT status, unverified FROM dataset_status WHERE dataset = :name", name=name)[0]
            own = tuple(told.pop(name, ()))
            self.events.append(
                Event(day, name, event, name in self.appending, own, commands[name], state == ("passed", None))
            )
        self.unasked += [(day, name, causes) for name, causes in told.items() if causes]

    def _read_mail(self):
        told = defaultdict(list)
        for message in self._calendar.messages():
            payload = message["payload"]
            self.new_data.update(each["path"] for each in payload.get("new_data", ()))
            if payload["event"] == "new_data":
                self._lab.run("discover", "--update")
            for each in payload["incidents"]:
                if (payload["event"], each["cause"]) != ("recovered", "damaged"):
                    told[each["dataset"]].append(each["cause"] if payload["event"] != "recovered" else "recovered")
        return told

    def gain_a_dataset(self):
        """It is told of, and added with one command, before anyone works on it."""
        self._add_dataset()
        for _ in range(3):
            self._night()
            self.unasked += self._read_mail().items()


def played(lab, *, seed, datasets, days, events_a_day, newcomers):
    with calendar_of(lab) as calendar:
        server = Server(lab, calendar, seed, datasets)
        for day in range(days - 3 * newcomers):
            if day % (days // newcomers) == 1:
                server.gain_a_dataset()
            server.play(day, events_a_day)
    return server


def wrong_outcomes(events):
    """For each promise, the events that broke it, and all that it speaks of."""
    faults, work = ([each for each in events if each.kind in kinds] for kinds in (FAULTS, WORK))
    allowed = [each for each in work if each.under_append and each.kind != "revision"]
    others = [each for each in work if each not in allowed]
    promises = {
        "faults not told as damage, in one message": (faults, lambda each: each.told == ("damaged",)),
        "work told as damage": (work, lambda each: "damaged" not in each.told),
        "appends under append with a message": (allowed, lambda each: not each.told),
        "other changes not told, or not settled by one command": (
            others,
            lambda each: set(each.told) == {"changed"} and each.commands == 1,
        ),
        "events that left the dataset failed or unverified": (events, lambda each: each.is_well_again),
    }
    return {what: ([each for each in own if not is_kept(each)], own) for what, (own, is_kept) in promises.items()}
