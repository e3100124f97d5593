import pytest
import torch
from corpus import create_corpus

import incong

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU")


@pytest.mark.parametrize("settings", [{}, {"arch": "ghde"}, {"arch": "ahde"}, {"task": "style"}], ids=str)
def test_gpu_training_is_deterministic_and_scores_match_the_cpu(tmp_path, settings):
    rows = create_corpus("en", 120)
    if "task" in settings:
        rows = [row | {"label": number % 2} for number, row in enumerate(rows)]
    first, second = (incong.train(rows, "en", tmp_path / name, epochs=2, device="cuda", **settings) for name in "ab")
    weights = [
        {path.name: path.read_bytes() for path in directory.glob("*.safetensors")} for directory in (first, second)
    ]
    assert weights[0] and weights[0] == weights[1]
    assert not torch.are_deterministic_algorithms_enabled()

    def compute_scores(device):
        return [result.score for result in incong.load(first, device=device).score_many(rows)]

    assert compute_scores("cuda") == pytest.approx(compute_scores("cpu"), abs=2e-5)
