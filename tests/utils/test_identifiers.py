import pytest

from incong.utils.identifiers import normalize_id


@pytest.mark.parametrize(
    ("value", "expected"),
    [(12.0, "12"), (" 12.0 ", "12"), (0, "0"), ("v2.0", "v2.0"), (" ", None), (None, None), (float("nan"), None)],
)
def test_normalize_id(value, expected):
    assert normalize_id(value) == expected
