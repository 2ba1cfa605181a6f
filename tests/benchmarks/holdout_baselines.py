"""Other ways to find questions in JSON Lines: `holdout_baselines.py set|datatrove QUESTIONS SHARD`."""

import json
import re
import sys
import tempfile
from pathlib import Path


def _grams(text):
    words = re.findall(r"\w+", text.lower())
    return zip(*(words[start:] for start in range(13)), strict=False)


def with_a_set(records, shard):
    held = {gram for record in records for text in record.values() for gram in _grams(text)}
    with shard.open() as lines:
        return sum(not held.isdisjoint(_grams(json.loads(line)["text"])) for line in lines)


def with_datatrove(records, shard):
    from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.utils.text import ngrams, simplify_text

    with tempfile.TemporaryDirectory() as folder:  # its own indexer needs lighteval, and so PyTorch
        step = NGramsDecontFilter(folder, NGramsDecontConfig(n_grams=13))
        words = (step.tokenizer.word_tokenize(simplify_text(text)) for each in records for text in each.values())
        hashes = (step.hash_func(" ".join(gram)) for each in words for gram in ngrams(each, 13))
        Path(folder, "task.index.hashes").write_bytes(b"".join(each.to_bytes(8, "little") for each in hashes))
        return sum(1 for _ in step.run(JsonlReader(str(shard.parent), glob_pattern=shard.name).run()))


if __name__ == "__main__":
    way, questions, shard = sys.argv[1:]
    records = list(map(json.loads, Path(questions).read_text().splitlines()))
    print({"set": with_a_set, "datatrove": with_datatrove}[way](records, Path(shard)))
