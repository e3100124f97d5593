"""A frozen BERT that encodes a text of any length in windows."""

from collections.abc import Iterator

import torch
from torch import Tensor

from incong.config import Settings
from incong.errors import IncongError
from incong.extras import import_optional
from incong.training.devices import select_device, select_precision

OPTIONS = {"bert": ""}
"""`bert` is a hub name or a directory. By default it is BERT-base for the language."""
_MODEL_BY_LANGUAGE = {"en": "google-bert/bert-base-uncased", "zh": "google-bert/bert-base-chinese"}
_MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
_PADDING_MULTIPLE = 16
"""Windows are padded to a multiple of this, because the CPU matrix library compiles a kernel for each shape."""


class FrozenBert:
    """The model that `settings` names, loaded as the transformers class `model_class`."""

    def __init__(self, settings: Settings, model_class: str) -> None:
        self.name = settings.options.get("bert") or _MODEL_BY_LANGUAGE.get(settings.lang, _MULTILINGUAL_MODEL)
        self.device = select_device(settings.device)
        transformers = import_optional("transformers")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
            model, loading_info = getattr(transformers, model_class).from_pretrained(
                self.name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            raise IncongError(f"Cannot load the BERT model {self.name}: {str(error).splitlines()[0]}") from error
        if any("seq_relationship" in key for key in loading_info["missing_keys"]):
            raise IncongError(f"{self.name} has no trained layer for next-sentence prediction.")
        self.model = model.to(self.device, select_precision(self.device)).eval()
        self.max_length = min(model.config.max_position_embeddings, self._tokenizer.model_max_length)

    def tokenize_text(self, text: str) -> list[int]:
        """Return at least one token id for `text`, without special tokens."""
        encoding = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return encoding["input_ids"] or [self._tokenizer.unk_token_id]

    def split_windows(self, tokens: list[int], reserved_count: int = 0) -> Iterator[list[int]]:
        """Split `tokens` into equal windows that each fit the model together with `reserved_count` other tokens."""
        window_count = -(-len(tokens) // (self.max_length - 3 - reserved_count))
        return (window.tolist() for window in torch.tensor(tokens).tensor_split(window_count))

    @torch.no_grad()
    def run_model(self, first: list[int], second: list[int] | None = None) -> Tensor:
        """Return the main output for the segments `first` and `second`. Batching would make it depend on others."""
        ids = [self._tokenizer.cls_token_id, *first, self._tokenizer.sep_token_id]
        ids += [*second, self._tokenizer.sep_token_id] if second else []
        padding = min(-len(ids) % _PADDING_MULTIPLE, self.max_length - len(ids))
        positions = torch.arange(len(ids) + padding, device=self.device)[None]
        inputs = {
            "input_ids": torch.tensor([ids + [self._tokenizer.pad_token_id] * padding], device=self.device),
            "attention_mask": (positions < len(ids)).long(),
        }
        if second:
            inputs["token_type_ids"] = (positions >= len(first) + 2).long()
        return self.model(**inputs)[0][0].float().cpu()
