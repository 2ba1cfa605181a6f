"""What counts as a copy of held-out text. All runs in this process."""

import json
import random
import unicodedata

import pyarrow as pa
import pytest

from auditor.core.plan import Entry, Shard
from auditor.core.read_options import ReadOptions
from auditor.core.spec import HoldoutSpec
from auditor.decode.holdout import passes
from auditor.decode.holdout.choosing import prepared
from auditor.decode.holdout.letters import Letters
from auditor.layouts.installed import FORMATS
from auditor.readers.records.blocks import Table
from tests.support.prose import WORDS, sentence, sentences

QUESTIONS, OTHERS = sentences(1, 40), sentences(2, 200, 60)
INSTRUCTION = "Answer the following question step by step, and end with a line that holds nothing but the result."


def block(rows):
    table = pa.Table.from_pylist([each if isinstance(each, dict) else {"text": each} for each in rows])
    return Table("a", 0, len(rows), {name: table[name].combine_chunks() for name in table.column_names})


def read(through, rows, **options):
    reading = FORMATS.reading(None, Shard((Entry("a"),), reader="parquet"), ReadOptions(**options))
    list(through(iter([block(rows)]), reading, FORMATS.file_types("files")))
    return reading


def search(held, rows, by=()):
    """The pairs of a held-out record and a row, and the held-out records that are not judged."""
    holdout = prepared(HoldoutSpec("held", by=by), read(passes.collected, held, held_by=by).held)
    matches = read(passes.searched, rows, sought=(holdout.sought,)).searched.matches if holdout.sought else ()
    pairs = {(at, each.record) for each in matches for at, _ in holdout.owners[each.item]}
    return sorted(pairs), sorted(holdout.unjudged)


def each_in_its_row(count):
    return [(at, at) for at in range(count)], []


def inside_others(texts):
    return [f"{OTHERS[at]} {text} {OTHERS[at + 100]}" for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Don't e-mail 1,000 of them!", "do n\u2019t EMAIL 1000\u00a0of\n\tthem"),
        ("Stra\u00dfe \ufb01nal \uff21\uff22\uff11", "STRASSE final ab1"),
        ("d\u00e9j\u00e0 \u0130zmir", "de\u0301ja izmir"),
        ("\ud55c\uad6d\uc5b4", unicodedata.normalize("NFD", "\ud55c\uad6d\uc5b4")),
        ("\u041c\u0418\u0420 \u03bf\u03b4\u03cc\u03c2", "\u043c\u0438\u0440\u200b\u039f\u0394\u039f\u03a3"),
        ("\u2f00\u4e2a\u3002\uff76\uff9e", "\u4e00 \u4e2a.\u30ac\U0001f600"),
    ],
)
def test_spellings_of_one_text_have_the_same_letters(one, other):
    folded = Letters(pa.array([b"skipped", one.encode(), b"?\xff", other.encode()], pa.large_binary())[1:])
    middle = len(folded.letters) // 2
    assert folded.letters[:middle] == folded.letters[middle:] != b""
    assert folded.ends().tolist() == [middle, middle, 2 * middle]


@pytest.mark.parametrize("change", [str, str.upper, lambda text: text.replace(" ", ""), " ,\n".join])
def test_copies_are_found_inside_longer_text(change):
    assert search(QUESTIONS, inside_others(map(change, QUESTIONS)) + OTHERS) == each_in_its_row(40)


@pytest.mark.parametrize("alphabet", [range(0x4E00, 0x5600), range(0xE01, 0xE2F), range(0x3041, 0x3094)])
def test_scripts_without_spaces(alphabet):
    rng = random.Random(3)
    held, others = (["".join(map(chr, rng.choices(alphabet, k=60))) for _ in range(20)] for _ in range(2))
    edited = [f"{other}{text[:30]}\u3001{text[32:]}{other}" for text, other in zip(held, others, strict=True)]
    assert search(held, edited + others) == each_in_its_row(20)


def test_light_edits_are_copies_and_a_shared_beginning_is_none():
    def edited(text):
        words = text.split()
        for at in rng.sample(range(len(words)), 2):
            words[at] = rng.choice(["", rng.choice(WORDS), f"{words[at]} {rng.choice(WORDS)}"])
        return " ".join(words)

    rng, held = random.Random(0), sentences(4, 100, 40)
    assert search(held, inside_others(map(edited, held))) == each_in_its_row(100)
    assert search(held, [text[: len(text) // 2] + sentence(rng) for text in held]) == ([], [])


def test_a_copy_is_found_across_turns_fields_and_lines_and_in_each_row_that_has_it():
    words = QUESTIONS[0].split()
    start, end = " ".join(words[:18]), " ".join(words[18:])
    turns = [{"role": "user", "content": start}, {"role": "user", "content": end}]
    assert search(QUESTIONS, [{"messages": None}, {"messages": turns}])[0] == [(0, 1)]
    assert search(QUESTIONS, [{"instruction": start, "input": end}])[0] == [(0, 0)]
    assert search(QUESTIONS, [OTHERS[0], start, end])[0] in ([(0, 1)], [(0, 2)])
    assert search(QUESTIONS, [QUESTIONS[0]] * 3)[0] == [(0, 0), (0, 1), (0, 2)]


def test_json_inside_a_string_is_read_as_json():
    held = ["".join(map(chr, range(0x4E00, 0x4E20)))]
    assert search(held, [json.dumps([{"content": held[0]}])]) == each_in_its_row(1)


@pytest.mark.parametrize("size", [2, 5, 40])
@pytest.mark.parametrize(
    "record",
    [
        lambda text: {"prompt": f"{INSTRUCTION} {text}"},
        lambda text: {"prompt": f"{text} {INSTRUCTION * 9}"},
        lambda text: {"instruction": INSTRUCTION, "passage": text},
        lambda text: {"messages": [{"content": INSTRUCTION}, {"content": text}]},
    ],
)
def test_an_instruction_is_no_leak_and_a_question_is_found_without_it(record, size):
    held = list(map(record, QUESTIONS[:size]))
    assert search(held, list(map(record, OTHERS))) == ([], [])
    assert search(held, inside_others(QUESTIONS[:size])) == each_in_its_row(size)


@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize(
    "template",
    [
        "{name} went to the {place} and bought {a} {things} for {b} dollars each. How much did {name} spend in all?",
        "{name} keeps {a} {things} in a large wooden box under the stairs, and then gives {b} of them to a neighbour "
        "who works at the {place}. How many are left?",
        "In the {place}, {a} times {b} {things} belong to {name}. Count them all, {name}!",
    ],
)
def test_questions_from_one_template_match_only_themselves(template, size):
    rng, names, places, things = random.Random(size), WORDS[100:108], WORDS[200:206], WORDS[300:310]
    slots = {"name": names, "place": places, "things": things, "a": range(2, 60), "b": range(2, 60)}
    made = list({template.format(**{key: rng.choice(each) for key, each in slots.items()}): 0 for _ in range(3000)})
    assert search(made[:size], made[size:]) == ([], [])
    assert search(made[:size], made) == each_in_its_row(size)


def test_short_records_are_not_judged_but_are_found_whole():
    options = [" ".join(WORDS[at : at + 3]) for at in range(500, 504)]
    held = [
        {"id": "q" * 50, "question": "What is 2 + 2?", "options": ["3", "4"]},
        {"id": "r", "question": "Which is the odd one?", "options": options},
        {"id": "s", "question": QUESTIONS[0], "options": ["All of the statements above are true, and none is false"]},
    ]
    assert search(held, ["What is 2 + 2? 3 4", "q" * 50, "Which is the odd one?", held[2]["options"][0]]) == (
        [],
        [0, 1],
    )
    assert search(held, [f"Which is the odd one? {', '.join(options)}"])[0] == [(1, 0)]


def test_a_question_with_many_answers_is_still_looked_for():
    held = [{"question": text, "answer": f"Answer {at}"} for text in sentences(5, 200, 45) for at in range(12)]
    assert search(held, [held[0]["question"]]) == ([(at, 0) for at in range(12)], [])


def test_by_chooses_fields_and_makes_any_string_text():
    strand = "".join(random.Random(6).choices("ACGT", k=200))
    held = [{"question": QUESTIONS[0], "more": {"dna": strand}}]
    assert search(held, [QUESTIONS[0], strand])[0] == [(0, 0)]
    assert search(held, [QUESTIONS[0], strand], by=("dna",))[0] == [(0, 1)]


@pytest.mark.parametrize(
    "record",
    [
        lambda asked, other: {"answer_text": other, "question": asked},
        lambda asked, other: {"solution": other, "problem": asked},
        lambda asked, other: {"response": other, "said": asked},
        lambda asked, other: {"text": other, "question": asked},
        lambda asked, other: {"qas": [{"question": other}, {"question": asked}]},
        lambda asked, other: {"question": {"0": other, "1": asked}},
    ],
)
def test_a_short_question_is_found_wherever_it_stands_in_its_record(record):
    asked, others = ([text[:80] for text in sentences(seed, 20)] for seed in (3, 4))
    assert search(list(map(record, asked, others)), inside_others(asked)) == each_in_its_row(20)


def test_a_filled_in_slot_may_be_part_of_a_longer_one():
    rng, ask = random.Random(0), "If you follow these instructions, do you return to the starting point? {}".format
    walks = [
        " ".join(f"Take {rng.randint(1, 9)} steps {rng.choice(('left', 'right'))}." for _ in "1234") for _ in range(60)
    ]
    held = [ask(each) for each in walks]
    assert search(held, [ask(f"Turn around. {each}") for each in walks])[0] == []
    assert {at for at, _ in search(held, held)[0]} == set(range(60))
