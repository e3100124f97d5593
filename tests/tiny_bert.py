"""A random one-layer BERT, for tests that need a transformer without a download."""

import string

import torch
import transformers


def save_tiny_bert(directory):
    """Write a model with character tokens, 64 positions and 16 dimensions to `directory`, and return its path."""
    letters = [f"{prefix}{letter}" for letter in string.ascii_lowercase for prefix in ("", "##")]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(tokens), max_position_embeddings=64, initializer_range=0.5, **sizes)
    torch.manual_seed(0)
    transformers.BertForPreTraining(config).save_pretrained(directory)
    transformers.BertTokenizerFast(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(
        directory
    )
    return str(directory)
