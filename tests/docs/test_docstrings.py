"""Every docstring example of the core and the plugins runs as a doctest."""

import doctest
from importlib import import_module

import pytest
from docs.code_blocks import REPOSITORY_ROOT
from docs.page_runner import run_doctest

MODULE_NAMES = sorted(
    ".".join(path.relative_to(source_root).with_suffix("").parts).removesuffix(".__init__")
    for source_root in [REPOSITORY_ROOT / "core", *REPOSITORY_ROOT.glob("plugins/*/")]
    for path in source_root.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_docstring_examples_run(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tests = [test for test in doctest.DocTestFinder().find(import_module(module_name)) if test.examples]
    assert tests, f"{module_name} has an example that doctest does not collect."
    for test in tests:
        run_doctest(test)
