"""In-memory tables: pandas and Polars data frames, Arrow tables and Hugging Face datasets.

They are recognised by class name, so that none of these libraries is imported.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from incong.errors import IncongError
from incong.readers.columns import ColumnMapper
from incong.readers.parquet import convert_arrow_batch

type FrameReader = Callable[[Any, ColumnMapper], Iterator[dict[Any, Any]]]
_BATCH_ROWS = 256


def is_frame(source: Any) -> bool:
    """Return whether `source` is a data frame, an Arrow table or a Hugging Face dataset."""
    return _find_reader(source.__class__) is not None


def iter_frame_records(frame: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    """Yield exactly one record for each row of `frame`, so that results align with its rows."""
    read_frame = _find_reader(frame.__class__)
    assert read_frame is not None
    return read_frame(frame, mapper)


@cache
def _find_reader(source_type: type) -> FrameReader | None:
    class_names = (f"{base.__module__.partition('.')[0]}.{base.__name__}" for base in source_type.__mro__)
    return next((_READERS[name] for name in class_names if name in _READERS), None)


def _select_columns(frame: Any, names: list[Any], mapper: ColumnMapper) -> list[Any]:
    mapper.validate_header(f"The {type(frame).__name__}", names)
    used_columns = mapper.get_layout(tuple(names)).used_columns
    return [name for name in dict.fromkeys(names) if name in used_columns]


def _read_pandas(frame: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame[_select_columns(frame, list(frame.columns), mapper)]
    names = list(frame.columns)
    return (dict(zip(names, cells, strict=True)) for cells in frame.itertuples(index=False, name=None))


def _read_polars(frame: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    names = frame.collect_schema().names()
    indices = [names.index(name) for name in _select_columns(frame, names, mapper)]
    return frame.lazy().collect()[:, indices].iter_rows(named=True)


def _read_arrow(table: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    table = table.select(_select_columns(table, table.column_names, mapper))
    for offset in range(0, table.num_rows, _BATCH_ROWS):
        yield from convert_arrow_batch(table.slice(offset, _BATCH_ROWS))


def _read_dataset(dataset: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    if dataset.column_names:  # A streamed dataset may not know its columns.
        dataset = dataset.select_columns(_select_columns(dataset, dataset.column_names, mapper))
    return iter(dataset.with_format(None))


def _reject_dataset_dict(splits: Any, mapper: ColumnMapper) -> Iterator[dict[Any, Any]]:
    names = ", ".join(repr(str(name)) for name in splits)
    raise IncongError(f"A {type(splits).__name__} is not a table. Pass one of its splits: {names}.")


_READERS: dict[str, FrameReader] = {
    "pandas.DataFrame": _read_pandas,
    "polars.DataFrame": _read_polars,
    "polars.LazyFrame": _read_polars,
    "pyarrow.Table": _read_arrow,
    "pyarrow.RecordBatch": _read_arrow,
    "datasets.Dataset": _read_dataset,
    "datasets.IterableDataset": _read_dataset,
    "datasets.DatasetDict": _reject_dataset_dict,
    "datasets.IterableDatasetDict": _reject_dataset_dict,
}
