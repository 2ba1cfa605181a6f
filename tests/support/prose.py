"""Made-up text, whose words are as unevenly common as a language's."""

import random

_RNG = random.Random(0)
WORDS = [
    "".join(_RNG.choices("etaoinshrdlucmfwypvbg", k=2 + min(rank // 20, _RNG.randrange(7)))) for rank in range(3000)
]
_WEIGHTS = [1 / (rank + 5) for rank in range(len(WORDS))]


def sentence(rng, words=30):
    return " ".join(rng.choices(WORDS, _WEIGHTS, k=words)).capitalize() + "."


def sentences(seed, count, words=30):
    rng = random.Random(seed)
    return [sentence(rng, words) for _ in range(count)]
