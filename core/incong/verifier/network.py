"""The cross-encoder in torch: a Hugging Face encoder with match embeddings and the verifier's heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from incong.verifier.encoding import HEAD_COLUMNS, LOGIT_COUNT, TOKEN_TYPE_COUNT, EncodedPair, PairOutput

_ENTAILMENT_LABELS = ("entail", "contra", "neutra")
"""The label prefixes of the supported, contradicted and absent classes."""
_MAX_BATCH_TOKENS = {"cpu": 1, "cuda": 32_768}
"""On a CPU each pair runs alone, so its logits do not depend on its batch."""


def find_entailment_columns(config: Any) -> list[int] | None:
    """Return the classifier's columns in claim-class order, or None if `config` is not an entailment model's."""
    columns = {label.lower()[:6]: int(column) for column, label in config.id2label.items()}
    return [columns[label] for label in _ENTAILMENT_LABELS] if columns.keys() == set(_ENTAILMENT_LABELS) else None


class VerifierNetwork(nn.Module):
    """The added parameters start at zero, so an untuned network computes what `encoder` does."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.claim_columns = find_entailment_columns(encoder.config) or [0, 1, 2]
        self.uses_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
        self.match_embeddings = nn.Embedding(TOKEN_TYPE_COUNT, encoder.get_input_embeddings().embedding_dim)
        self.pair_head = nn.Linear(encoder.config.hidden_size, LOGIT_COUNT - len(self.claim_columns))
        self.token_head = nn.Linear(encoder.config.hidden_size, 1)
        for parameter in self.get_added_parameters():
            nn.init.zeros_(parameter)

    def get_added_parameters(self) -> list[nn.Parameter]:
        """Return the parameters that the pretrained encoder lacks."""
        modules = (self.match_embeddings, self.pair_head, self.token_head)
        return [parameter for module in modules for parameter in module.parameters()]

    def forward(self, token_ids: Tensor, token_types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the logits of every head, and a logit for each token."""
        embeddings = self.encoder.get_input_embeddings()(token_ids) + self.match_embeddings(token_types)
        segments = {"token_type_ids": token_types // 2 % 2} if self.uses_segments else {}
        output = self.encoder(inputs_embeds=embeddings, attention_mask=mask, output_hidden_states=True, **segments)
        states = output.hidden_states[-1]
        logits = torch.cat([output.logits[:, self.claim_columns], self.pair_head(states[:, 0])], dim=1)
        return logits.float(), self.token_head(states).squeeze(-1).float()

    def run_batch(self, pairs: Sequence[EncodedPair]) -> tuple[Tensor, Tensor]:
        """Pad `pairs` and run them, in bfloat16 on a GPU."""
        device = self.token_head.weight.device
        inputs = np.zeros((3, len(pairs), max(len(pair.token_ids) for pair in pairs)), np.int64)
        for row, pair in enumerate(pairs):
            length = len(pair.token_ids)
            inputs[0, row, :length], inputs[1, row, :length], inputs[2, row, :length] = (
                pair.token_ids,
                pair.token_types,
                1,
            )
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            return self(*torch.from_numpy(inputs).to(device))

    @torch.inference_mode()
    def predict(self, pairs: Sequence[EncodedPair]) -> list[PairOutput]:
        """Return one output for each of `pairs`."""
        max_tokens = _MAX_BATCH_TOKENS.get(self.token_head.weight.device.type, 1)
        order = sorted(range(len(pairs)), key=lambda index: -len(pairs[index].token_ids))
        outputs: dict[int, PairOutput] = {}
        while (start := len(outputs)) < len(pairs):
            batch = order[start : start + max(1, max_tokens // len(pairs[order[start]].token_ids))]
            logits, token_logits = (values.cpu().numpy() for values in self.run_batch([pairs[i] for i in batch]))
            for row, index in enumerate(batch):
                pair = pairs[index]
                columns = HEAD_COLUMNS[pair.token_types[0] // 4]
                outputs[index] = PairOutput(pair, logits[row, columns], token_logits[row, : len(pair.token_ids)])
        return [outputs[index] for index in range(len(pairs))]
