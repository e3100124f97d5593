"""Semantically related words, from the database files of WordNet 3 (Debian's `wordnet-base`)."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from incong.errors import IncongError

_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_HYPERNYM, _HYPONYM = "@", "~"


class WordNet:
    """The database in `directory`. `get_related_words` returns a word's synonyms, hypernyms and hyponyms."""

    def __init__(self, directory: str | Path) -> None:
        self._senses: dict[str, list[tuple[str, int]]] = {}
        self._data: dict[str, bytes] = {}
        try:
            for part_of_speech in _PARTS_OF_SPEECH:
                self._data[part_of_speech] = Path(directory, f"data.{part_of_speech}").read_bytes()
                for line in Path(directory, f"index.{part_of_speech}").read_text(encoding="utf-8").splitlines():
                    if not line.startswith(" "):  # The licence header is indented.
                        word, _, sense_count, *fields = line.split()
                        self._senses.setdefault(word, []).extend(
                            (part_of_speech, int(offset)) for offset in fields[-int(sense_count) :]
                        )
        except OSError as error:
            raise IncongError(
                f"WordNet is not in {directory}. Install it (on Debian: apt install wordnet-base), "
                "or pass its directory with --set wordnet=DIR."
            ) from error
        self.get_related_words = cache(self._find_related_words)

    def __contains__(self, entry: str) -> bool:
        """Return whether `entry` is a lemma. The words of a compound are joined by underscores."""
        return entry in self._senses

    def _find_related_words(self, word: str) -> list[str]:
        return sorted(
            {
                other
                for part_of_speech, offset in self._senses.get(word, ())
                for other in self._iter_neighborhood(part_of_speech, offset)
            }
            - {word}
        )

    def _iter_neighborhood(self, part_of_speech: str, offset: int) -> Iterator[str]:
        words, neighbours = self._read_synset(part_of_speech, offset)
        yield from words
        for neighbour in neighbours:
            yield from self._read_synset(part_of_speech, neighbour)[0]

    def _read_synset(self, part_of_speech: str, offset: int) -> tuple[list[str], list[int]]:
        data = self._data[part_of_speech]
        fields = data[offset : data.index(b"|", offset)].decode().split()
        end = 4 + 2 * int(fields[3], 16)
        pointers = fields[end + 1 : end + 1 + 4 * int(fields[end])]
        neighbours = [
            int(offset)
            for symbol, offset in zip(pointers[::4], pointers[1::4], strict=True)
            if symbol in (_HYPERNYM, _HYPONYM)
        ]
        # An adjective may have a position marker, as in "galore(ip)".
        return [word.partition("(")[0].lower() for word in fields[4:end:2]], neighbours
