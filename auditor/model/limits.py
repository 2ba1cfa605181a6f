"""Where reading stops with `limit_exceeded` instead of exhausting memory. docs/formats.md states these."""

MAX_RECORD_BYTES = 512 << 20
MAX_LINE_BYTES = 128 << 20
MAX_METADATA_BYTES = 256 << 20
MAX_PIXELS = (1 << 29) // 3  # the largest colour JPEG that TensorFlow decodes
MAX_NESTING = 100
MAX_CLASSES = 25_000
MAX_UNSIZED_PIPELINE = 100_000_000
