from incong.preprocessing.articles import parse_article
from incong.preprocessing.rows import iter_valid_items
from incong.results import Failure


def test_invalid_rows_are_skipped_with_one_warning_per_error_code(caplog):
    rows = [
        {"id": "a", "headline": "The ferry is late", "body": "The ferry to Tolland was late on Monday."},
        {"id": "b", "headline": "The ferry is late"},
        {"id": "c", "headline": "The ferry is late"},
        Failure(id="d", error="Invalid JSON.", code="bad_json"),
    ]
    assert [article.id for article in iter_valid_items(rows, parse_article)] == ["a"]
    assert caplog.messages == [
        "Skipped 2 row(s), such as row 'b': The body is empty.",
        "Skipped 1 row(s), such as row 'd': Invalid JSON.",
    ]
