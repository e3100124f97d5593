import json
import math

import pytest
import torch
from torch import nn

from incong.config import Settings
from incong.errors import IncongError
from incong.training import trainer
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import fit_network

BATCHES = list(torch.randn(5, 8, 3, generator=torch.Generator().manual_seed(0)))


def fit_stages(directory, metric_values=None, stop_after=math.inf, stages=("network",), **settings):
    """Returns each stage's network and the run. `stop_after` counts batches."""
    directory.mkdir(exist_ok=True)
    torch.manual_seed(0)
    run, networks, trained_batches = Run(Settings("en", **{"epochs": 3, **settings}), directory), [], []
    for stage in stages:
        network = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.5), nn.Linear(8, 1))

        def compute_loss(batch, network=network):
            if len(trained_batches) >= stop_after:
                raise KeyboardInterrupt
            trained_batches.append(batch)
            return (network(batch) - batch[:, :1]).square().mean()

        def validate(network=network):
            return {
                "metric": metric_values[len(run.metrics)]
                if metric_values
                else -network(BATCHES[0]).square().mean().item()
            }

        fit_network(network, BATCHES, compute_loss, validate, run, schedule=lambda epoch: 0.5**epoch, stage=stage)
        networks.append(network.state_dict())
    return networks, run, len(trained_batches)


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize("stop_after", [0, 3, 5, 9, 15, 22])
def test_interrupted_run_resumes_to_identical_weights(tmp_path, monkeypatch, stop_after):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    expected, expected_run, batch_count = fit_stages(tmp_path / "uninterrupted", stages="ab")
    with pytest.raises(KeyboardInterrupt):
        fit_stages(tmp_path / "interrupted", stages="ab", stop_after=stop_after)
    resumed, run, remaining_count = fit_stages(tmp_path / "interrupted", stages="ab")
    assert_identical(resumed, expected)
    assert run.metrics == expected_run.metrics
    assert remaining_count == batch_count - stop_after


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    weights, run, _ = fit_stages(tmp_path / "long", [0.5, 0.9, 0.7, 0.8, 1.0], epochs=5, patience=2)
    assert [row["epoch"] for row in run.metrics] == [1, 2, 3, 4]
    assert_identical(weights, fit_stages(tmp_path / "short", [0.5, 0.9], epochs=2)[0])


def test_nan_metric_keeps_the_last_epoch_and_logs_valid_json(tmp_path):
    weights, _, _ = fit_stages(tmp_path / "none", [math.nan] * 3, patience=1)
    assert_identical(weights, fit_stages(tmp_path / "rising", [1, 2, 3])[0])
    lines = (tmp_path / "none/metrics.jsonl").read_text().splitlines()
    assert [json.loads(line)["metric"] for line in lines] == [None] * 3


def test_time_budget_stops_after_the_current_step(tmp_path):
    _, run, batches = fit_stages(tmp_path, minutes=1e-9)
    assert (batches, len(run.metrics)) == (1, 1)


def test_diverging_loss_is_an_error(tmp_path):
    with pytest.raises(IncongError, match="lower --learning-rate"):
        fit_stages(tmp_path, learning_rate=1e30)


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "mps:x"])
def test_error_names_the_unusable_device(name):
    with pytest.raises(IncongError, match=name):
        select_device(name)
