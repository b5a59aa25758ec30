"""How much an input may ask of us. Each limit is far above real use; the manual lists them."""

from eigenlex.errors import EigenlexError

MAX_WORD_LENGTH = 1000
"""The characters of one word."""
MAX_LINE_BYTES = 1 << 26
"""One row, record or page, or a run of text without a blank."""
MAX_WHOLE_BYTES = 1 << 28
"""A file that can only be parsed whole, such as JSON."""
MAX_WORDS = 100_000_000
"""The rows that a header may claim."""
MAX_DIM = 100_000
"""The columns that a header may claim."""
MAX_QUESTIONS = 5_000_000
"""The questions of one set, with each relation's pairs asked against each other."""
MAX_NESTING = 4
"""Archives and compression inside one another."""
MAX_EXPANSION = 500
"""How many times its own size a file may unpack to, once past one of these sizes."""
FREE_TEXT_BYTES = 1 << 27
FREE_BYTES = 1 << 23
"""For vectors, counts and questions, which cost far more for each byte than text does."""
MAX_DOWNLOAD_BYTES = 100 * 10**9


def check_expansion(packed: int, unpacked: int, name: str, free: int = FREE_BYTES) -> None:
    """Refuse a file that unpacks to far more than real data does."""
    if unpacked > max(free, MAX_EXPANSION * packed):
        raise EigenlexError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which real data does not."
            " If you trust it, unpack it first."
        )
