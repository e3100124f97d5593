"""The documented commands that the tests do not execute. Their `incong` arguments are still parsed."""

import re

REASONS_BY_PATTERN = {
    r"^(pip|incong) install ": "Modifies the environment. tests/packaging covers installation.",
    r"^make ": "Builds an environment or the shipped models, or runs this test suite.",
    r"^python (scripts|benchmarks)/": "Needs the public corpora, and runs for minutes or hours.",
    r"^ray | --ray ": "Needs a Ray cluster.",
    r"^torchrun ": "Imports torch again in every worker. tests/training covers distributed training.",
    r" --deep\b": "Downloads a model.",
    r" --arch content-farm ": "Downloads CKIP's weights, and needs the licensed ANTUSD lexicon.",
    r" --lang id | --(arch|model) bags\b| --features shape ": (
        "Needs a tutorial's plugin, which tests/plugins/test_tutorials.py installs and runs."
    ),
}


def is_skipped(arguments):
    """Return whether the command whose tokens are `arguments` matches a pattern of `REASONS_BY_PATTERN`."""
    return any(re.search(pattern, " ".join(arguments)) for pattern in REASONS_BY_PATTERN)
