"""Conversion of checkpoints from torch's legacy format, which Stanza writes, to its zip format.

torch applies `weights_only=True` to the zip format only. The conversion reads the pickle's opcodes and executes none,
so torch's restricted unpickler remains the only code that interprets the file.
"""

import io
import pickletools
import zipfile
from pathlib import Path
from typing import Any

_HEADER_PICKLE_COUNT = 3
_ELEMENT_SIZES = {"Double": 8, "Long": 8, "Float": 4, "Int": 4, "Half": 2, "BFloat16": 2, "Byte": 1, "Bool": 1}


def convert_legacy_checkpoint(path: Path) -> io.BytesIO:
    """Return the legacy checkpoint at `path` as an in-memory file in torch's zip format."""
    source, output = io.BytesIO(path.read_bytes()), io.BytesIO()
    for _ in range(_HEADER_PICKLE_COUNT):
        list(pickletools.genops(source))
    object_pickle, element_sizes = _convert_object_pickle(source)
    storage_keys = [value for opcode, value, _ in pickletools.genops(source) if opcode.name == "BINUNICODE"]
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("archive/version", "3")
        archive.writestr("archive/data.pkl", object_pickle)
        for key in map(str, storage_keys):
            element_count = int.from_bytes(source.read(8), "little")
            archive.writestr(f"archive/data/{key}", source.read(element_count * element_sizes[key]))
    output.seek(0)
    return output


def _convert_object_pickle(source: io.BytesIO) -> tuple[bytes, dict[str, int]]:
    """Return the next pickle in `source` without the view field of its storage ids, and each storage's element size."""
    content, start = source.getvalue(), source.tell()
    parts, element_sizes = [], {}
    memo: dict[Any, Any] = {}
    operands: list[tuple[Any, Any]] = []
    for opcode, value, offset in pickletools.genops(source):
        if opcode.name.endswith("BINPUT"):
            memo[value] = operands[-1][0]
        elif opcode.name == "BINPERSID":
            # The id is the tuple ("storage", type, key, device, element count, None).
            (storage_type, _), (key, _), _, _, (_, view_offset), _ = operands[-6:]
            element_sizes[key] = _ELEMENT_SIZES[storage_type.removeprefix("torch ").removesuffix("Storage")]
            parts.append(content[start:view_offset])
            start = view_offset + 1
        else:
            operands.append((memo[value] if opcode.name.endswith("BINGET") else value, offset))
    return b"".join([*parts, content[start : source.tell()]]), element_sizes
