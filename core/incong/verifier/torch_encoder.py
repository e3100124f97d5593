"""A cross-encoder that runs in torch: a hub model, untuned or with a low-rank adapter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from incong.training.devices import select_device
from incong.verifier.encoding import PairOutput, TextPair, encode_pair
from incong.verifier.network import VerifierNetwork
from incong.verifier.pretrained import load_adapter, load_pretrained


@dataclass(frozen=True)
class TorchCrossEncoder:
    """Holds only names, so it can be pickled for Ray. Each process loads the model once."""

    name: str
    adapter: Path | None = None
    device: str = "auto"

    def predict(self, pairs: Sequence[TextPair]) -> list[PairOutput]:
        """Return one output for each of `pairs`."""
        network, tokenizer = _load_network(self)
        return network.predict([encode_pair(pair, tokenizer) for pair in pairs])


@lru_cache(2)
def _load_network(encoder: TorchCrossEncoder) -> tuple[VerifierNetwork, Any]:
    network, tokenizer = load_pretrained(encoder.name, require_entailment=encoder.adapter is None)
    if encoder.adapter:
        load_adapter(network, encoder.adapter)
    return network.to(select_device(encoder.device)).eval(), tokenizer
