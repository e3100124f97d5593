import json
import socket
import subprocess
import sys
import time

import pytest
import torch
from corpus import create_corpus
from safetensors.torch import load_file

import incong

AHDE = ["--arch=ahde", "--batch-size=8", "--set=precision=float32"]
"""It has dropout, which a resumed or distributed run must repeat."""


@pytest.fixture(scope="module")
def articles(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "en.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in create_corpus("en", 44)))
    return path


@pytest.fixture
def train(cli, articles, tmp_path):
    return lambda name, *flags: cli("train", articles, "--lang", "en", "-o", tmp_path / name, *flags)


def read_model_json(directory):
    return json.loads((directory / "model.json").read_text())


def test_options_override_set_which_overrides_the_config_file(train, tmp_path):
    config = tmp_path / "run.toml"
    config.write_text('arch = "xgb"\nseed = 3\nepochs = 4\npatience = 9\nbatch_size = 5\nmax-depth = 2', "utf-8-sig")
    sets = [f"--set={pair}" for pair in ("seed=7", "epochs=8", "patience=2", "batch-size=6")]
    assert train("model", "--config", config, *sets, "--seed", 0, "--epochs", 0, "--batch-size", 7).exit_code == 0
    settings = read_model_json(tmp_path / "model")["settings"]
    assert [settings[key] for key in ("arch", "seed", "epochs", "patience", "batch_size")] == ["xgb", 0, 0, 2, 7]
    assert settings["options"] == {"max_depth": 2}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arch gdhe", "Known: ahde"),
        ("--arch bghde", "is for --lang bn"),
        ("--arch ghde --set edge_los=0", "no setting 'edge_los'"),
        ("--arch ghde --set force=true", "no setting 'force'"),
        ("--arch ghde --set edge_loss=off", "by default 0.1, cannot be 'off'"),
        ("--arch ghde --set edges=every", "Known: all, headline, neighbour"),
        ("--arch ghde --set decay=0", "above 0"),
        ("--arch ghde --features colour", "Known: pos"),
        ("--arch ghde --embeddings missing.txt", "does not exist"),
        ("--set stanza.modle=x", "no setting 'stanza.modle'. Known: arch"),
        ("--arch xgb --features pos", "no use for --features"),
        ("--epochs -1", "epochs cannot be -1"),
        ("--minutes 0", "greater than 0"),
        ("--learning-rate nan", "cannot be nan"),
        ("--set epochs=true", "cannot be True"),
        ("--set features=3", "features cannot be 3"),
        ("--set sampling=hard", "'mixed', 'similar' or 'random'"),
        ("--set epochs", "not KEY=VALUE"),
        ("--seed 99999999999", "less than 2147483648"),
    ],
)
def test_invalid_setting_is_reported_and_writes_nothing(train, tmp_path, flags, message):
    result = train("model", *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_missing_input_error_names_the_default_directory(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("train", "--lang", "bn")
    assert result.exit_code == 2
    assert "data/bn/" in result.stderr and "Prothom Alo" in result.stderr


def test_existing_model_needs_force_and_init_keeps_its_architecture(train, tmp_path):
    train("model", "--arch", "xgb", "--epochs", 1)
    assert "--force" in train("model", "--arch", "xgb").stderr
    assert "cannot become 'ghde'" in train("other", "--init", tmp_path / "model", "--arch", "ghde").stderr
    assert train("model", "--arch", "xgb", "--epochs", 2, "--force").exit_code == 0
    assert read_model_json(tmp_path / "model")["settings"]["epochs"] == 2


def test_second_job_on_the_same_output_is_refused_and_the_first_finishes(train, tmp_path):
    second_results = []

    def iter_rows():
        second_results.append(train("model", "--arch", "xgb", "--force"))
        yield from create_corpus("en", 44)

    incong.train(iter_rows(), "en", tmp_path / "model", arch="xgb", epochs=1)
    assert (second_results[0].exit_code, "Another job is writing" in second_results[0].stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_unrelated_directory_with_the_checkpoint_name_is_kept(train, tmp_path):
    (tmp_path / "model.partial").mkdir()
    (notes := tmp_path / "model.partial/notes.txt").touch()
    assert "holds other files" in train("model", "--arch", "xgb").stderr
    assert notes.exists()


def test_killed_run_resumes_to_identical_weights(train, articles, tmp_path):
    flags = [*AHDE, "--epochs", "6", "--set", "patience=6"]
    command = [sys.executable, "-m", "incong", "train", articles, "--lang", "en", "-o", tmp_path / "killed", *flags]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "killed.partial/network.checkpoint").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed").exists()
    assert "--resume" in train("killed", *flags).stderr
    assert "other seed" in train("killed", *flags, "--resume", "--seed", 1).stderr
    assert "other data" in train("killed", articles, *flags, "--resume").stderr
    train("killed", *flags, "--resume")
    train("uninterrupted", *flags)
    for name in ("weights.safetensors", "metrics.jsonl"):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "uninterrupted" / name).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["killed", "uninterrupted"]


def test_two_torchrun_workers_match_one_process(train, articles, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}".split()
    flags = [*AHDE, "--epochs", "2", "--batch-size", "7", "--device", "cpu"]
    command = [sys.executable, *torchrun, "-m", "incong", "train", articles, "--lang", "en", "-o", tmp_path / "two"]
    process = subprocess.run([*command, *flags], capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("Wrote") == process.stderr.count("epoch 2") == 1
    train("one", *flags, "--set", "batches_per_step=2")
    one, two = (tmp_path / name for name in ("one", "two"))
    torch.testing.assert_close(
        load_file(one / "weights.safetensors"), load_file(two / "weights.safetensors"), rtol=0, atol=0
    )
    assert read_model_json(one) | {"name": "two"} == read_model_json(two)
