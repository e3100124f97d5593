"""`score_many` on worker processes, in the kinds of program that library users write."""

import os
import subprocess
import sys

import pytest
import toy

from incong.results import Failure

SCRIPT = """
import threading
from corpus import create_corpus
import incong
from incong.utils import parallel

print("started")
pools = []
create_pool = parallel.ProcessPool
parallel.ProcessPool = lambda *args: pools.append(args[2]) or create_pool(*args)

def compare_results():
    for name, options in [("en", {"fast": True}), ("style-zh", {})]:
        scorer, rows = incong.load(name, **options), create_corpus(name[-2:], 360)
        scorer.batch_size = 33
        print(list(scorer.score_many(rows, workers=2)) == list(scorer.score_many(rows, workers=1)))

compare_results()
thread = threading.Thread(target=compare_results)
thread.start()
thread.join()
print(*pools)
"""


class ProcessIdScorer(toy.Overlap):
    def score(self, model, items):
        return [Failure(id=item.id, error="", code=os.getpid()) for item in items]


def test_script_with_no_main_guard_runs_once_with_and_without_threads(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment, timeout=300)
    assert process.stderr == ""
    assert process.stdout.splitlines() == ["started", *["True"] * 4, "fork fork spawn spawn"]


@pytest.mark.parametrize(
    ("batch_size", "device", "expected_in_parent"), [(4, "auto", 4), (8, "auto", 8), (256, "auto", 40), (4, "cuda", 40)]
)
def test_slow_cpu_scorer_uses_workers_for_forty_rows(monkeypatch, batch_size, device, expected_in_parent):
    monkeypatch.setattr("incong.tasks.scorer.get_safe_start_method", lambda: "fork")
    scorer = ProcessIdScorer()
    scorer.batch_size, scorer.device = batch_size, device
    results = scorer.score_many(toy.articles(40), workers=2)
    assert sum(result.code == os.getpid() for result in results) == expected_in_parent
