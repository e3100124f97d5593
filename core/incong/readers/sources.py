"""Classification and expansion of sources: files, directories, standard input, URLs, rows and data frames."""

# os.path returns False for a name that is too long or contains NUL, where pathlib raises.
# ruff: noqa: PTH110, PTH112, PTH113

import glob
import logging
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from incong.errors import IncongError
from incong.readers.file_types import SUFFIXES
from incong.readers.frames import is_frame
from incong.readers.schema import ReadOptions
from incong.readers.stream import STANDARD_INPUT, get_format_suffix
from incong.readers.web import is_url

log = logging.getLogger(__name__)


class DiscoveredPath(str):
    """A file that a directory listing produced. An error in it is one error row, and does not end the job."""


def normalize_sources(sources: Any) -> Iterable[Any]:
    """Return `[sources]` if it is a single path, row or data frame, and otherwise `sources` itself."""
    is_single = isinstance(sources, str | os.PathLike | Mapping) or is_dataclass(sources) or is_frame(sources)
    return [sources] if is_single else sources


def validate_source(source: str | Path, options: ReadOptions) -> None:
    """Raise `IncongError` if `source` is a missing path, or a URL that `options` does not allow."""
    if is_url(source):
        if not options.allow_urls:
            raise IncongError(f"{source} is a URL. To download it, pass ReadOptions(allow_urls=True).")
    elif str(source) != STANDARD_INPUT and not os.path.exists(source):
        hint = " Quoted patterns are not expanded; name the directory." if glob.has_magic(str(source)) else ""
        raise IncongError(f"There is no file or directory named {str(source)[:200]!r}.{hint}")


def is_directory(source: object) -> bool:
    """Return whether `source` is the path of a directory."""
    return isinstance(source, str | Path) and str(source) != STANDARD_INPUT and os.path.isdir(source)


def is_stored(source: str) -> bool:
    """Return whether `source` is a regular file or a directory, which can be read repeatedly."""
    return is_directory(source) or (source != STANDARD_INPUT and os.path.isfile(source))


def is_live(source: str | Path) -> bool:
    """Return whether `source` is a pipe or URL, whose rows may arrive with delays."""
    if is_url(source):
        return True
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode if str(source) == STANDARD_INPUT else Path(source).stat().st_mode
    except OSError, AttributeError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def expand_paths(names: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """Yield the files that `names` denote, including `-`, and skip every other name."""
    for name in names:
        if is_directory(name):
            with suppress(IncongError, OSError):
                yield from list_directory_files(name, options, quiet=True)
        elif name == STANDARD_INPUT or os.path.isfile(name):
            yield name


def list_directory_files(directory: str | Path, options: ReadOptions, quiet: bool = False) -> list[DiscoveredPath]:
    """Return the supported files under `directory`, sorted by name. Unless `quiet`, log the number of other files."""
    paths = [path for path in _walk_directory(Path(directory)) if path.is_file()]
    supported = [path for path in paths if options.input_format or get_format_suffix(path.name) in SUFFIXES]
    if not supported:
        raise IncongError(f"{directory} contains no file of an accepted type ({', '.join(sorted(SUFFIXES))}).")
    if not quiet and (skipped := sorted(set(paths) - set(supported))):
        log.warning("Skipped %d file(s) of other types in %s, such as %r.", len(skipped), directory, skipped[0].name)
    return [DiscoveredPath(path) for path in supported]


def _walk_directory(directory: Path) -> Iterator[Path]:
    paths = sorted(directory.iterdir())
    # A browser saves a page's frames and scripts in a sibling directory, and Office creates `~$` lock files.
    excluded = {f"{path.stem}_files" for path in paths if path.suffix.lower() in (".html", ".htm")} | {"__MACOSX"}
    for path in paths:
        if not path.name.startswith((".", "~$")) and path.name not in excluded:
            yield from _walk_directory(path) if path.is_dir() and not path.is_symlink() else [path]
