"""CKIP's segmenter and tagger (the `ckip` extra, GPL-3.0).

`ckip.model` is one of its sizes, such as `albert-tiny`, or a directory that holds a `ws` and a `pos` model.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from incong.errors import IncongError
from incong.extras import import_optional
from incong.plugins.specs import Options, Tokenizer
from incong_zh.tagging import map_ckip_tag, wrap_segmenter

_SIZES = ("albert-tiny", "albert-base", "bert-tiny", "bert-base")
_BATCH_SIZE = 64


def create_tokenizer(options: Options) -> Tokenizer:
    """Return CKIP's segmenter, configured by `options`. It does not simplify text: it was trained on Traditional."""
    segmenter = _create_driver("CkipWordSegmenter", "ws", options)
    return wrap_segmenter(lambda texts: _run_batches(segmenter, texts), options)


def create_tagger(options: Options) -> Callable[[Sequence[Sequence[str]]], list[list[str]]]:
    """Return CKIP's tagger, configured by `options`, with its tags mapped to `GROUPS`."""
    tagger = _create_driver("CkipPosTagger", "pos", options)
    return lambda texts: [[map_ckip_tag(tag) for tag in tags] for tags in _run_batches(tagger, texts)]


def _run_batches(driver: Any, texts: Sequence[Any]) -> list[list[str]]:
    """Run `driver` on `texts` in batches of similar length, since CKIP pads each call's input to one length."""
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    results: dict[int, list[str]] = {}
    for start in range(0, len(order), _BATCH_SIZE):
        indices = order[start : start + _BATCH_SIZE]
        outputs = driver(
            [texts[index] for index in indices], use_delim=False, batch_size=_BATCH_SIZE, show_progress=False
        )
        results.update(zip(indices, outputs, strict=True))
    return [results[index] for index in range(len(texts))]


def _create_driver(name: str, subdirectory: str, options: Options) -> Any:
    model = str(options.get("ckip.model", "bert-base"))
    if model not in _SIZES and not Path(model, subdirectory).is_dir():
        raise IncongError(
            f"ckip.model must be one of {', '.join(_SIZES)} or a directory that contains {subdirectory}/, not {model}."
        )
    driver_class = getattr(import_optional("ckip_transformers.nlp"), name)
    try:
        driver = driver_class(model) if model in _SIZES else driver_class(model_name=str(Path(model, subdirectory)))
    except (OSError, ValueError) as error:
        raise IncongError(
            f"Cannot load CKIP's {model} weights: {str(error).splitlines()[0]} Pass a directory with "
            "--set ckip.model=DIR, or use the default segmenter with --tokenizer jieba."
        ) from error
    # CKIP windows long texts by this length, which a tokeniser's files may leave unset.
    driver.tokenizer.model_max_length = driver.model.config.max_position_embeddings
    return driver
