import json
import os
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from incong.server.app import create_app
from incong.server.service import Service

EXAMPLES_PATH = Path(__file__).parents[2] / "examples" / "articles.jsonl"
ARTICLES = {row["id"]: row for row in map(json.loads, EXAMPLES_PATH.read_text(encoding="utf-8").splitlines())}


@pytest.fixture(scope="module")
def service():
    with closing(Service(["en"], threshold=0, fast=True, workers=1)) as service:
        yield service


def test_selected_model_and_threshold_are_used(service):
    request = service.create_request("incongruence", [ARTICLES["en-sound"], ARTICLES["bn-sound"]])
    english, bangla = service.score_request(request)
    assert (english.incongruent, bangla.code) == (True, "wrong_language")
    assert service.get_languages("incongruence") == ["en"]


def test_small_request_completes_while_all_workers_are_blocked(service, tmp_path):
    large_request = service.create_request("incongruence", [ARTICLES["en-sound"] | {"body": "word " * 100_000}])
    os.mkfifo(pipe_path := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as executor:
        blocked_call = executor.submit(service.run_call, large_request, pipe_path.read_text)
        with pipe_path.open("w") as pipe:  # Returns once the worker has opened the pipe.
            (result,) = service.score_request(service.create_request("incongruence", [ARTICLES["en-sound"]]))
            assert (result.status, blocked_call.done()) == ("ok", False)
            pipe.write("released")
        assert blocked_call.result() == "released"


def test_cancelled_request_stops_scoring(service):
    request = service.create_request("incongruence", [ARTICLES["en-sound"]] * 1000)
    request.cancelled = True
    with pytest.raises(CancelledError):
        service.score_request(request)
    assert request.scored_count == 0


@pytest.mark.parametrize("has_store", [False, True])
def test_page_links_to_the_queue_only_with_a_store(service, has_store):
    app = create_app(service, ["testserver"], 1000)
    app.state.has_store = has_store
    assert ('href="queue"' in TestClient(app).get("/").text) == has_store
