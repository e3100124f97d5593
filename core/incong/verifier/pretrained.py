"""Pretrained encoders from the Hugging Face hub or a directory, their vocabularies and their low-rank adapters."""

import json
from collections import Counter
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from incong.errors import IncongError
from incong.verifier.encoding import MAX_TOKENS, configure_tokenizer
from incong.verifier.network import VerifierNetwork, find_entailment_columns

_ADAPTER_RANK = 8
_FINGERPRINT_KEY = "encoder_fingerprint"


def load_pretrained(name: str | Path, *, require_entailment: bool = False) -> tuple[VerifierNetwork, Any]:
    """Return an untuned network over the encoder `name`, and its tokenizer. No code from the model runs."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if not find_entailment_columns(config):
            if require_entailment:
                raise ValueError(f"its labels are {', '.join(config.id2label.values())}, not those of entailment")
            config.num_labels = 3
        encoder = transformers.AutoModelForSequenceClassification.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False).backend_tokenizer
    except Exception as error:  # The hub client and the file formats have errors with no common base class.
        reason = str(error).strip().partition("\n")[0]
        raise IncongError(f"The encoder {name} cannot be loaded: {reason}") from error
    max_tokens = min(MAX_TOKENS, config.max_position_embeddings - 2)
    return VerifierNetwork(encoder).eval(), configure_tokenizer(tokenizer, max_tokens)


def prune_vocabulary(network: VerifierNetwork, tokenizer: Any, texts: Iterable[str], max_size: int) -> Any:
    """Keep the `max_size` Unigram pieces that `texts` need most, and return the new tokenizer.

    Single characters are kept first, so that an unseen word can still be spelled. Any other kind of tokenizer is
    returned unchanged.
    """
    state = json.loads(tokenizer.to_str())
    if state["model"]["type"] != "Unigram" or len(pieces := state["model"]["vocab"]) <= max_size:
        return tokenizer
    counts: Counter[int] = Counter()
    characters = set(map(chr, range(0x250)))
    for batch in batched(texts, 1024):
        characters.update(*batch)
        for encoding in tokenizer.encode_batch_fast(batch, add_special_tokens=False):
            counts.update(encoding.ids)
    # The template and the model refer to these tokens by id. They come first, so their ids do not change.
    special_ids = {token["id"] for token in state["added_tokens"] if token["id"] < 8}
    state["added_tokens"] = [token for token in state["added_tokens"] if token["id"] in special_ids]

    def rank_piece(index: int) -> tuple[bool, int, float]:
        is_required = index in special_ids or pieces[index][0] in characters or pieces[index][0] == "▁"
        return not is_required, -counts[index], -pieces[index][1]

    kept_ids = sorted(sorted(range(len(pieces)), key=rank_piece)[:max_size])
    state["model"]["vocab"] = [pieces[index] for index in kept_ids]
    embeddings = network.encoder.get_input_embeddings().weight.detach()[kept_ids]
    network.encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(embeddings))
    return configure_tokenizer(Tokenizer.from_str(json.dumps(state)), tokenizer.truncation["max_length"])


def freeze_lower_layers(network: VerifierNetwork, tuned_layer_count: int) -> None:
    """Freeze everything below the top `tuned_layer_count` layers, so that no backward pass runs there."""
    encoder = network.encoder.base_model
    layers = next(
        module
        for module in encoder.modules()
        if isinstance(module, torch.nn.ModuleList) and len(module) == encoder.config.num_hidden_layers
    )
    if tuned_layer_count < len(layers):
        encoder.requires_grad_(False)
        network.match_embeddings.requires_grad_(False)
        layers[-tuned_layer_count:].requires_grad_(True)


def add_adapter(network: VerifierNetwork, rank: int = _ADAPTER_RANK) -> None:
    """Freeze the encoder of `network`, and add a trainable low-rank adapter (Hu et al., 2021) to its linear layers."""
    from peft import LoraConfig, inject_adapter_in_model

    targets = [name for name, module in network.encoder.named_modules() if isinstance(module, torch.nn.Linear)]
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
    inject_adapter_in_model(config, network.encoder)


def save_adapter(network: VerifierNetwork, path: Path) -> None:
    """Write the trainable parameters of `network` to `path`, in float16."""
    tensors = {name: value.detach().half().cpu() for name, value in network.named_parameters() if value.requires_grad}
    save_file(tensors | {_FINGERPRINT_KEY: _compute_fingerprint(network)}, path)


def load_adapter(network: VerifierNetwork, path: Path) -> None:
    """Load what `save_adapter` wrote to `path`, and merge it into the encoder's weights."""
    from peft.tuners.lora import LoraLayer

    stored = load_file(path)
    if not torch.allclose(stored.pop(_FINGERPRINT_KEY), _compute_fingerprint(network), 0.02, 1e-3):
        raise IncongError(f"The adapter {path} was trained over other weights than those of its encoder.")
    add_adapter(network, next(len(values) for name, values in stored.items() if "lora_A" in name))
    network.load_state_dict(stored, strict=False)
    for module in network.modules():
        if isinstance(module, LoraLayer):
            module.merge()


def _compute_fingerprint(network: VerifierNetwork) -> torch.Tensor:
    """Return a few frozen weights, which change if the hub model under an adapter is replaced."""
    frozen = [value for name, value in network.encoder.named_parameters() if "lora_" not in name and value.ndim == 2]
    return frozen[-1].detach().flatten()[:16].float().cpu().clone()
