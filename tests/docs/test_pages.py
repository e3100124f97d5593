"""Every code block of README.md and docs/*.md runs, and gives the result that it shows.

- `sh`: every command exits with status 0 and creates its `-o` output. The exceptions are in skipped_commands.py.
- `console`: likewise, and the lines after each `$ command` are its output. `...` is a wildcard.
- `python`: a page's blocks share one namespace. A block with `>>>` is a doctest. One that starts with a file name in a
  comment is only compiled.

Commands may read the files of input_files.py, and the outputs of earlier commands on their page.
"""

import re
import shlex
import shutil
import tomllib

import pytest
from docs.code_blocks import REPOSITORY_ROOT, read_code_blocks
from docs.input_files import write_input_files
from docs.page_runner import run_page

README = REPOSITORY_ROOT / "README.md"
PAGES = [README, *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if read_code_blocks(page)], ids=lambda page: page.name)
def test_code_blocks_run(page, tmp_path, monkeypatch, request):
    write_input_files(tmp_path)
    if any("ENCODER" in block.source for block in read_code_blocks(page)):
        shutil.copytree(request.getfixturevalue("create_entailment_model")(), tmp_path / "ENCODER")
    monkeypatch.chdir(tmp_path)
    run_page(page)


def test_first_readme_example_is_flagged(cli):
    arguments = re.search(r"incong (check --headline .*)", README.read_text(encoding="utf-8"))[1]
    assert cli(*shlex.split(arguments, comments=True)).stdout.startswith("DOES NOT MATCH")


def test_documented_extras_scripts_and_make_targets_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]
    extras = ",".join(re.findall(r'pip install "\S*\[(.+?)\]', text)).split(",")
    assert set(extras) <= project["optional-dependencies"].keys()
    scripts = re.findall(r"python ((?:scripts|benchmarks)/\w+\.py)", text)
    assert [script for script in scripts if not (REPOSITORY_ROOT / script).is_file()] == []
    targets = re.findall(r"^(\w+):", (REPOSITORY_ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make (\w+)", text, re.MULTILINE)) <= set(targets)
