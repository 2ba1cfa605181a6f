def sizes_and_times(folder: int, names: bytes, /) -> list[tuple[int, int, int] | None]:
    """`names` are joined by zero bytes. None stands for whatever is no regular file, or cannot be looked at."""
