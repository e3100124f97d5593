"""The exported cross-encoder on ONNX Runtime: text pairs in, logits out."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Protocol

from incong.errors import IncongError
from incong.utils.parallel import is_worker_process
from incong.verifier.encoding import HEAD_COLUMNS, PairOutput, TextPair, configure_tokenizer, encode_pair

GRAPH_FILE, TOKENIZER_FILE = "verifier.onnx", "tokenizer.json"
_MAX_THREADS = 16
_load_lock = Lock()


class CrossEncoder(Protocol):
    def predict(self, pairs: Sequence[TextPair]) -> list[PairOutput]:
        """Return one output for each of `pairs`."""


class OnnxCrossEncoder:
    """Holds only a path, so it can be pickled for Ray. Each pair runs alone, so its logits ignore its batch."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def predict(self, pairs: Sequence[TextPair]) -> list[PairOutput]:
        """Return one output for each of `pairs`, using every core unless this process is one of several workers."""
        if not pairs:
            return []
        with _load_lock:
            session, tokenizer = _load_session(self.directory.resolve(), self._get_modification_time())

        def run_pair(pair: TextPair) -> PairOutput:
            encoded = encode_pair(pair, tokenizer)
            inputs = {"token_ids": encoded.token_ids[None], "token_types": encoded.token_types[None]}
            logits, token_logits = session.run(None, inputs)
            return PairOutput(encoded, logits[0, HEAD_COLUMNS[pair.head]], token_logits[0])

        distinct = list(dict.fromkeys(pairs))
        thread_count = 1 if is_worker_process() else min(_MAX_THREADS, os.process_cpu_count() or 1)
        with ThreadPoolExecutor(thread_count) as pool:
            outputs = dict(zip(distinct, pool.map(run_pair, distinct), strict=True))
        return [outputs[pair] for pair in pairs]

    def _get_modification_time(self) -> int:
        return (self.directory / GRAPH_FILE).stat().st_mtime_ns


@lru_cache(4)
def _load_session(directory: Path, modification_time: int) -> tuple[Any, Any]:
    """The session has no thread pool of its own, so forked workers can share it."""
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    onnxruntime.disable_telemetry_events()
    try:
        session = onnxruntime.InferenceSession(directory / GRAPH_FILE, options, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
    except Exception as error:  # Neither library has a common base class for its errors.
        raise IncongError(f"The verifier in {directory} is damaged or incomplete: {error}") from error
    return session, configure_tokenizer(tokenizer, (tokenizer.truncation or {})["max_length"])
