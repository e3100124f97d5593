"""Install DGL and gensim, which publish no wheel for Python 3.14, from their hash-pinned PyPI archives."""

import logging
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from incong.errors import IncongError

log = logging.getLogger(__name__)
_DGL_REQUIREMENT = "dgl==1.1.3"
"""The last release that imports beside a current torch."""
_DGL_WHEEL_HASHES = (
    "3fa4dde6e07768a2ca73f04fb8d3e585513f74987be911c4c1e97b94fedfcbe0",  # Linux x86-64
    "a8930e9de0d9cc38dc2b9c6d96023c2ce59fc5ee08e9bca028bb04f0e622244e",  # Linux AArch64
    "dfc13441376b47de7c7bba243bc3edfbcbe78e72c4d4d9cdb502b86d4db41ee4",  # macOS arm64
    "4ec1292af37adc3d357290067789fa37b7acaaaf9b3ade6b183e10641c29ecd3",  # macOS x86-64
)
_GENSIM_REQUIREMENT = "gensim==4.4.0"
_GENSIM_SOURCE_HASHES = ("a3f5b626da5518e79a479140361c663089fe7998df8ba52d56e1ded71ac5bdf5",)


def install_library(name: str) -> None:
    """Install `name` ("dgl" or "gensim") into the running environment, unless it is already there."""
    if find_spec(name):
        log.info("%s is already installed.", name)
        return
    log.info("Installing %s.", name)
    with tempfile.TemporaryDirectory() as directory:
        prepare_package = {"dgl": _prepare_dgl_wheel, "gensim": _prepare_gensim_source}[name]
        _run_pip("install", prepare_package(Path(directory)))


def _prepare_dgl_wheel(directory: Path) -> Path:
    """DGL loads libdgl through ctypes, so its Python 3.11 wheel runs on any version once it is retagged."""
    options = ("--python-version", "3.11", "--only-binary", ":all:")
    wheel = _download_archive(_DGL_REQUIREMENT, _DGL_WHEEL_HASHES, directory, *options)
    return wheel.rename(wheel.with_name(wheel.name.replace("cp311-cp311", "py3-none")))


def _prepare_gensim_source(directory: Path) -> Path:
    """The archive's generated C files do not compile on 3.14. Without them the build runs Cython again."""
    archive = _download_archive(_GENSIM_REQUIREMENT, _GENSIM_SOURCE_HASHES, directory, "--no-binary", "gensim")
    shutil.unpack_archive(archive, directory, filter="data")
    source = directory / archive.name.removesuffix(".tar.gz")
    for path in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
        path.unlink()
    # The archive lacks fastss.pyx, which only the Levenshtein index uses.
    for path in (source / "setup.py", source / "gensim" / "similarities" / "__init__.py"):
        text = re.sub(r"(?m)^.*(similarities\.fastss|from \.levenshtein).*\n", "", path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
    return source


def _download_archive(requirement: str, hashes: tuple[str, ...], directory: Path, *options: str) -> Path:
    requirements_file, destination = directory / "requirements.txt", directory / "download"
    requirements_file.write_text(" ".join([requirement, *(f"--hash=sha256:{value}" for value in hashes)]))
    _run_pip("download", "--no-deps", "--require-hashes", "-r", requirements_file, "--dest", destination, *options)
    return next(destination.iterdir())


def _run_pip(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if process.returncode:
        output_tail = "\n".join(process.stderr.splitlines()[-15:])
        raise IncongError(f"pip {arguments[0]} exited with status {process.returncode}:\n{output_tail}")
