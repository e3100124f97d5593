"""Migration of the `adapter.safetensors` of a format-1 stance model to the verifier's network."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from incong.errors import IncongError
from incong.training.devices import select_device
from incong.verifier.encoding import PairOutput, TextPair, encode_pair
from incong.verifier.network import VerifierNetwork
from incong.verifier.pretrained import load_pretrained

_LOGIT_SCALE = 0.5


@dataclass(frozen=True)
class Format1AdapterEncoder:
    """Such an adapter maps entailment, contradiction and neutral to the three sides, and their mean to relatedness."""

    name: str
    adapter: Path
    device: str = "auto"

    def predict(self, pairs: Sequence[TextPair]) -> list[PairOutput]:
        network, tokenizer = _load_network(self)
        encoded = [encode_pair(TextPair(pair.premise, pair.hypothesis.lower()), tokenizer) for pair in pairs]
        return [replace(output, logits=_convert_logits(output.logits)) for output in network.predict(encoded)]


def _convert_logits(logits: np.ndarray) -> np.ndarray:
    sides = _LOGIT_SCALE * logits
    return np.array([*sides, np.logaddexp.reduce(sides) - logits.mean()])


@lru_cache(1)
@torch.no_grad()
def _load_network(encoder: Format1AdapterEncoder) -> tuple[VerifierNetwork, Any]:
    network, tokenizer = load_pretrained(encoder.name, require_entailment=True)
    stored = {name: values.float() for name, values in load_file(encoder.adapter).items()}
    layers = _group_linear_layers(network.encoder)[-(len(stored) // 2) :]
    last_weight = layers[-1][0].weight
    if last_weight.shape != stored["base"].shape or not torch.allclose(last_weight, stored["base"], 0.01, 1e-4):
        raise IncongError(f"The adapter for --deep was trained over other weights than those of {encoder.name}.")
    for index, group in enumerate(layers):
        update = (stored[f"down.{index}"] @ stored[f"up.{index}"]).T
        for layer, block in zip(group, update.chunk(len(group)), strict=True):
            layer.weight += block
    return network.to(select_device(encoder.device)), tokenizer


def _group_linear_layers(encoder: Any) -> list[list[nn.Linear]]:
    """For DeBERTa-v3, the adapter treats query, key and value as one layer, and does not affect position embeddings."""
    groups: list[list[nn.Linear]] = []
    is_deberta_v3 = getattr(encoder.config, "share_att_key", False)
    for name, module in list(encoder.named_modules()):
        if is_deberta_v3 and name.endswith("attention.self"):
            module.share_att_key = False
            module.pos_query_proj, module.pos_key_proj = copy.deepcopy((module.query_proj, module.key_proj))
        elif is_deberta_v3 and name.endswith(("key_proj", "value_proj")):
            groups[-1].append(module)
        elif isinstance(module, nn.Linear):
            groups.append([module])
    return groups
