import pytest

from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES, ReadOptions


@pytest.fixture
def read_file(tmp_path):
    """Write `content` to the file `name`, and return its rows; `origin` is removed unless `with_origin` is set."""

    def read_file(name, content=None, schema=ARTICLES, with_origin=False, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        rows = list(read_rows([tmp_path / name], schema, ReadOptions(**options)))
        for row in rows:
            if isinstance(row, dict) and not with_origin:
                del row["origin"]
        return rows

    return read_file


@pytest.fixture
def rows():
    return [
        {
            "id": "a",
            "headline": 'Café owner calls fares "mad"',
            "body": "Fares double, he said; really.\n\nIt is final.",
        },
        {"id": "b", "headline": "নদীর পানি বেড়ে গ্রাম প্লাবিত", "body": "তিনটি গ্রাম প্লাবিত হয়েছে।"},
        {"id": "c", "headline": "渡輪票價將上漲", "body": "市議會表示，票價五月起上漲。"},
    ]
