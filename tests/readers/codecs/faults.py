"""What happens to the bytes of a file, at a place that a random source picks."""


def flipped(data, rng, start=0):
    at = rng.randrange(start, len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def cut(data, rng, start=1):
    return data[: rng.randrange(start, len(data))]


def holed(data, rng, start=0, length=4096):
    """Not where there were zeros already."""
    while not any(data[(at := rng.randrange(start, len(data) - length)) : at + length]):
        pass
    return data[:at] + bytes(length) + data[at + length :]


def shortened(data, rng, start=0, length=1000):
    """A piece is lost from the middle."""
    at = rng.randrange(start, len(data) - length)
    return data[:at] + data[at + length :]
