"""Parquet files and Arrow record batches."""

from collections.abc import Iterator
from typing import IO, Any

from incong.extras import import_optional
from incong.readers.columns import ColumnMapper
from incong.readers.limits import validate_expansion
from incong.readers.schema import Record
from incong.readers.stream import Stream

_BATCH_ROWS = 64
_BYTES_PER_VALUE = 8


def read_parquet_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the rows of `stream`, with only the columns that `mapper` uses."""
    import_optional("pyarrow")
    with stream.open_seekable() as file, stream.translate_parser_errors("Parquet"):
        file_bytes = file.seek(0, 2)
        parquet = _open_parquet(file)
        names = tuple(parquet.schema_arrow.names)
        mapper.validate_header(stream.name, names)
        columns = [name for name in names if name in mapper.get_layout(names).used_columns]
        chunks = _list_column_chunks(parquet.metadata, columns)
        expanded_bytes = 0
        for size in _iter_expanded_sizes(file, parquet.metadata, chunks):
            expanded_bytes += size
            validate_expansion(stream.name, file_bytes, expanded_bytes)
        # Prefix compression also expands, by an amount that only decoding reveals.
        has_prefix_compression = any("DELTA_BYTE_ARRAY" in chunk.encodings for *_, chunk in chunks)
        row_number = decoded_bytes = 0
        batch_rows = 1 if has_prefix_compression else _BATCH_ROWS
        for batch in parquet.iter_batches(batch_rows, columns=columns, use_threads=False):
            if has_prefix_compression:
                decoded_bytes += batch.nbytes
                validate_expansion(stream.name, file_bytes, decoded_bytes)
            for values in convert_arrow_batch(batch):
                row_number += 1
                yield Record(values, row_number)


def convert_arrow_batch(batch: Any) -> list[dict[str, Any]]:
    """Return the rows of the Arrow record `batch` as dicts."""
    import pyarrow

    schema = pyarrow.schema([field.with_type(_replace_nanoseconds(field.type)) for field in batch.schema])
    return (batch if schema.equals(batch.schema) else batch.cast(schema, safe=False)).to_pylist()


def _replace_nanoseconds(data_type: Any) -> Any:
    """Return `data_type` with microsecond units, since pyarrow converts nanoseconds only through pandas."""
    import pyarrow
    from pyarrow import types

    if types.is_list(data_type) or types.is_large_list(data_type):
        value_type = _replace_nanoseconds(data_type.value_type)
        return data_type if value_type == data_type.value_type else pyarrow.large_list(value_type)
    if types.is_struct(data_type):
        return pyarrow.struct([field.with_type(_replace_nanoseconds(field.type)) for field in data_type])
    if getattr(data_type, "unit", None) != "ns":
        return data_type
    if types.is_timestamp(data_type):
        return pyarrow.timestamp("us", data_type.tz)
    return pyarrow.duration("us") if types.is_duration(data_type) else pyarrow.time64("us")


def _open_parquet(file: IO[bytes], **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, **options)


def _list_column_chunks(metadata: Any, columns: list[str]) -> list[tuple[int, int, Any]]:
    """Return the row group index, leaf index and metadata of each column chunk under the top-level `columns`."""
    prefixes = tuple(f"{name}." for name in columns)
    leaves = [leaf for leaf, column in enumerate(metadata.schema) if f"{column.path}.".startswith(prefixes)]
    groups = range(metadata.num_row_groups)
    return [(group, leaf, metadata.row_group(group).column(leaf)) for group in groups for leaf in leaves]


def _iter_expanded_sizes(file: IO[bytes], metadata: Any, chunks: list[tuple[int, int, Any]]) -> Iterator[int]:
    """Yield sizes that sum to the decoded size of `chunks`, without expanding their dictionaries."""
    for _, leaf, chunk in chunks:
        value_bytes = max(_BYTES_PER_VALUE, metadata.schema.column(leaf).length)
        yield chunk.total_uncompressed_size + value_bytes * chunk.num_values
    paths = {chunk.path_in_schema for *_, chunk in chunks}
    parquet = _open_parquet(file, metadata=metadata, read_dictionary=paths)
    for group, leaf, chunk in chunks:
        is_dictionary_encoded = chunk.has_dictionary_page and "DELTA_BYTE_ARRAY" not in chunk.encodings
        if chunk.physical_type == "BYTE_ARRAY" and is_dictionary_encoded:
            batches = parquet.reader.iter_batches(4096, [group], column_indices=[leaf], use_threads=False)
            yield from _iter_dictionary_sizes(batch.column(0) for batch in batches)


def _iter_dictionary_sizes(arrays: Iterator[Any]) -> Iterator[int]:
    """Yield the expanded size of each of `arrays`, the consecutive parts of one dictionary-encoded column chunk."""
    from pyarrow import compute, types

    dictionary_length = None
    for array in arrays:
        while types.is_nested(array.type):
            array = array.field(0) if types.is_struct(array.type) else array.values
        if not types.is_dictionary(array.type):
            return
        yield compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
        # A growing dictionary means that the writer fell back to plain pages, which the metadata accounts for.
        if dictionary_length not in (None, len(array.dictionary)):
            return
        dictionary_length = len(array.dictionary)
