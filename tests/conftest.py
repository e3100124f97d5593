import os
import signal
import string
import subprocess
import sys
from pathlib import Path

import pytest

# Tests run two at a time, and torch's threads would contend for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell starts a background job with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The directory of public corpora, which is not part of the repository."""
    directory = Path(os.environ.get("INCONG_DATA", "missing"))
    if not directory.is_dir():
        pytest.skip("INCONG_DATA names no directory")
    return directory


@pytest.fixture
def cli():
    """Run the command line in this process, which saves importing torch again. Returns click's Result."""
    from click.testing import CliRunner

    from incong.cli import main

    return lambda *args, **kwargs: CliRunner().invoke(
        main, [str(arg) for arg in args], catch_exceptions=False, **kwargs
    )


@pytest.fixture(scope="session")
def spawn():
    """Run the command line in a subprocess. Returns the CompletedProcess."""

    def run_command(*args, **kwargs):
        command = [sys.executable, "-m", "incong", *map(str, args)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **kwargs)

    return run_command


@pytest.fixture(scope="session")
def pip_install():
    """Install projects, offline and without their dependencies, into `directory`, and return it."""

    def install_projects(directory, *projects):
        options = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir", "--target"]
        command = [sys.executable, "-m", "pip", "install", *options, directory, *projects]
        process = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert process.returncode == 0, process.stdout + process.stderr
        return directory

    return install_projects


@pytest.fixture(scope="session")
def create_entailment_model(tmp_path_factory):
    """Save a small random character-level classifier of `model_type`, and return its directory."""
    import tokenizers
    import torch
    import transformers

    def create_model(model_type="deberta-v2", labels=("neutral", "CONTRADICTION", "entailment"), seed=0):
        directory = tmp_path_factory.mktemp("entailment")
        letters = [*string.ascii_lowercase, *string.punctuation]
        pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *letters, *(f"##{letter}" for letter in letters)]
        tokenizer = tokenizers.BertWordPieceTokenizer({piece: index for index, piece in enumerate(pieces)})
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer, pad_token="[PAD]").save_pretrained(
            directory
        )
        settings = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
        if model_type == "deberta-v2":
            settings |= {"relative_attention": True, "share_att_key": True, "position_biased_input": False}
            settings |= {"position_buckets": 16, "norm_rel_ebd": "layer_norm", "pos_att_type": ["p2c", "c2p"]}
        config = transformers.AutoConfig.for_model(
            model_type, vocab_size=len(pieces), id2label=dict(enumerate(labels)), initializer_range=0.3, **settings
        )
        torch.manual_seed(seed)
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(directory)
        return directory

    return create_model
