import re
import shutil
import signal
import subprocess
import sys

import httpx2
import pytest


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def _shared_page(browser):
    # Opening a page takes longer than most tests.
    return browser.new_page()


@pytest.fixture
def page(_shared_page):
    """A browser page that records its `requested_urls`, and fails the test on a script error."""
    requested_urls, errors = [], []
    listeners = {
        "request": lambda request: requested_urls.append(request.url),
        "pageerror": lambda error: errors.append(error),
    }
    for event, listener in listeners.items():
        _shared_page.on(event, listener)
    _shared_page.requested_urls = requested_urls
    _shared_page.set_viewport_size({"width": 1280, "height": 800})
    yield _shared_page
    for event, listener in listeners.items():
        _shared_page.remove_listener(event, listener)
    assert not errors


@pytest.fixture(scope="session")
def server():
    """The URL of an `incong serve` process, which must exit on SIGINT with status 0 and no traceback."""
    command = [sys.executable, "-m", "incong", "serve", "--port", "0", "--max-mb", "2", "--allow-host", "desk.test"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            first_line = process.stderr.readline()
            match = re.search(r"http://127\.0\.0\.1:\d+", first_line)
            assert match, first_line
            yield match[0]
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
            assert process.returncode == 0
        finally:
            process.kill()


@pytest.fixture(scope="session")
def client(server):
    with httpx2.Client(base_url=server, timeout=120, trust_env=False) as client:
        yield client
