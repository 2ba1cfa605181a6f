"""Limits at which reading stops with `limit_exceeded` instead of exhausting memory. See docs/formats.md."""

MAX_RECORD_BYTES = 512 << 20
MAX_LINE_BYTES = 128 << 20
MAX_METADATA_BYTES = 256 << 20
MAX_PIXELS = (1 << 29) // 3  # the largest colour JPEG that TensorFlow decodes
MAX_PIXELS_OF_ALL_FRAMES = 1_000_000_000
MAX_NESTING = 100
MAX_VALUES = 10_000_000  # in a line of JSON
MAX_KEYS = 1_000_000  # in a line of JSON, or fields in a row of CSV
MAX_EXPANDED_BYTES = 2 << 30  # a file may grow past this when it is decoded or unpacked,
MAX_EXPANSION = 10_000  # but then only to this many times its file's size
MAX_ZIP_EXPANSION = 500  # the same for an archive. Deflate itself stops near 1,000
MAX_FEATURES = 2000  # undeclared features that are profiled
MAX_SKETCHED = 200  # features whose distribution is sketched
MAX_PROFILED_TENSORS = 200  # names, among the files that are read together
MAX_CLASSES = 25_000
MAX_UNSIZED_PIPELINE = 100_000_000
MAX_BAD_RECORDS = 1_000_000  # that are listed
MAX_PAIRS = 1_000_000  # of matching records, that are listed
MAX_HELD_LETTERS = 32_000_000  # in a holdout
MAX_HELD_RECORDS = 500_000
MAX_GUARDED_ROWS = 10_000_000  # in a file that an append writes again
MAX_STORED_HASH_BYTES = 64 << 20  # of one dataset's records, at one depth


def most_unpacked_bytes(size: int) -> int:
    return max(MAX_EXPANDED_BYTES, MAX_EXPANSION * size)
