"""Filters JSON Lines with datatrove, in its own environment: `with_datatrove.py QUESTIONS SHARD`."""

import json
import sys
import tempfile
from pathlib import Path

from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.utils.text import ngrams, simplify_text

questions, shard = map(Path, sys.argv[1:])
texts = [text for line in questions.read_text().splitlines() for text in json.loads(line).values()]
with tempfile.TemporaryDirectory() as folder:  # its own indexer needs lighteval, and so PyTorch
    step = NGramsDecontFilter(folder, NGramsDecontConfig(n_grams=13))
    words = (step.tokenizer.word_tokenize(simplify_text(text)) for text in texts)
    hashes = (step.hash_func(" ".join(gram)) for each in words for gram in ngrams(each, 13))
    Path(folder, "task.index.hashes").write_bytes(b"".join(each.to_bytes(8, "little") for each in hashes))
    print(sum(1 for _ in step.run(JsonlReader(str(shard.parent), glob_pattern=shard.name).run())))
