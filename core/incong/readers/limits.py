"""Input size limits. Each lies well above the size of real files."""

from incong.errors import IncongError

MAX_RECORD_CHARACTERS = 32_000_000
MAX_DOCUMENT_CHARACTERS = 256_000_000
MAX_JSON_CONTAINERS = 1_000_000
MAX_PAGE_BYTES = 20_000_000
MAX_FEED_ENTRIES = 20_000
MAX_NESTING_DEPTH = 64
MAX_EXPANSION_RATIO = 200
EXPANSION_ALLOWANCE_BYTES = 32_000_000
# Excel exports up to 1,048,576 empty rows if they are formatted.
BLANK_ROW_ALLOWANCE = 1_100_000
MAX_BLANK_ROWS_PER_ROW = 4


def validate_expansion(source_name: str, compressed_bytes: int, expanded_bytes: int) -> None:
    """Raise `IncongError` if `expanded_bytes` is out of proportion to `compressed_bytes`; text expands about 10x."""
    if expanded_bytes > EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * compressed_bytes:
        raise IncongError(
            f"{source_name} expands to more than {MAX_EXPANSION_RATIO} times its size, which is the limit. "
            "If the file is valid, save it as uncompressed CSV or JSON Lines."
        )


def validate_blank_count(source_name: str, blank_count: int, total_count: int) -> None:
    """Raise `IncongError` if `blank_count` of `total_count` lines or rows is past the limit."""
    if blank_count > BLANK_ROW_ALLOWANCE + MAX_BLANK_ROWS_PER_ROW * (total_count - blank_count):
        raise IncongError(f"{source_name} has more than {BLANK_ROW_ALLOWANCE:,} blank lines, which is the limit.")
