"""Data frames as sources, and the files that pandas writes."""

import datasets
import numpy
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incong.errors import IncongError
from incong.readers.reader import read_batches, read_rows
from incong.readers.schema import ARTICLES, ReadOptions

CONSTRUCTORS = {
    "pandas": pandas.DataFrame,
    "pandas-index": lambda rows: pandas.DataFrame(rows).set_index("id"),
    "polars": polars.DataFrame,
    "polars-lazy": polars.LazyFrame,
    "arrow-table": pyarrow.Table.from_pylist,
    "arrow-batch": pyarrow.RecordBatch.from_pylist,
    "dataset": datasets.Dataset.from_list,
    "dataset-numpy": lambda rows: datasets.Dataset.from_list(rows).with_format("numpy"),
}


@pytest.mark.parametrize("library", CONSTRUCTORS)
def test_frame_is_a_source_alone_or_in_a_list(rows, library):
    frame = CONSTRUCTORS[library](rows)
    assert list(read_rows(frame, ARTICLES)) == rows
    assert list(read_batches([frame, rows[0], frame], ARTICLES)) == [[*rows, rows[0], *rows]]


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow-table", "dataset"])
def test_frame_gives_one_row_per_row_with_kept_columns(library):
    records = [{"title": "A", "paragraphs": ["b", "c"], "desk": "city"}, dict.fromkeys(["title", "paragraphs", "desk"])]
    assert list(read_rows(CONSTRUCTORS[library](records), ARTICLES, ReadOptions(keep=("*",)))) == [
        {"id": 1, "headline": "A", "paragraphs": ["b", "c"], "extra": {"desk": "city"}},
        {"id": 2, "headline": None, "paragraphs": None, "extra": {"desk": None}},
    ]


def test_frame_without_required_column_is_rejected():
    with pytest.raises(IncongError, match=r"DataFrame has no headline column\. It has 'Titel', '0'"):
        list(read_rows(pandas.DataFrame({"Titel": ["A"], 0: ["b"]}), ARTICLES))


def test_dataset_dict_error_lists_splits(rows):
    with pytest.raises(IncongError, match="splits: 'train'"):
        list(read_rows(datasets.DatasetDict(train=datasets.Dataset.from_list(rows)), ARTICLES))


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
@pytest.mark.parametrize("index", [[5, 9, 2], ["x", "y", "z"]], ids=["filtered", "labelled"])
def test_every_pandas_json_orientation_gives_the_same_rows(read_file, rows, orient, index):
    assert read_file("a.json", pandas.DataFrame(rows, index).to_json(orient=orient)) == rows


def test_pandas_xml_gives_the_same_rows(read_file, rows):
    assert read_file("a.xml", pandas.DataFrame(rows).to_xml()) == rows


paragraph_lists = st.lists(st.text("ab ,'\"\\\n[]ক渡", max_size=60).map("x{}.".format), min_size=2, max_size=5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(paragraph_lists, st.sampled_from(["body", "paragraphs"]))
def test_python_and_numpy_list_representations_round_trip(paragraphs, field):
    for stored in (paragraphs, numpy.array(paragraphs, object), list(numpy.array(paragraphs))):
        assert next(read_rows({"title": "A", field: str(stored)}, ARTICLES))[field] == paragraphs


def test_numpy_labels_in_csv_are_parsed_and_elided_array_is_rejected(read_file):
    frame = pandas.DataFrame({"title": "A", "paragraphs": [numpy.array(["b", "c"]), numpy.array(["b"] * 2000)]})
    row, failure = read_file("a.csv", frame.assign(paragraph_labels=[numpy.array([0, 1]), None]).to_csv())
    assert (row["paragraphs"], row["paragraph_labels"]) == (["b", "c"], [0, 1])
    assert "'...'" in failure.error
