"""Synonym, antonym and intensity relations from a plugin's data files."""

from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from incong.text.language import Language

type RelationTable = dict[str, list[str]]


class Relations:
    """The lexical relations of `language`. Each table maps a stem to normalised words.

    A line of `synonyms` is one group of words. A line of `opposites` or `overstatements` is two groups separated by
    `|`; in `overstatements` the milder group is first.
    """

    def __init__(self, language: Language) -> None:
        self._language = language
        self.synonyms: RelationTable = defaultdict(list)
        self.antonyms: RelationTable = defaultdict(list)
        self.milder: RelationTable = defaultdict(list)
        self.stronger: RelationTable = defaultdict(list)
        for name, forward, backward in (
            ("opposites", self.antonyms, self.antonyms),
            ("overstatements", self.stronger, self.milder),
            ("synonyms", self.synonyms, self.synonyms),
        ):
            for line in language.normalize("\n".join(language.read_data_lines(name))).lower().splitlines():
                left, _, right = (side.split() for side in line.partition("|"))
                self._add_relations(forward, left, right)
                self._add_relations(backward, right, left)
                if name != "overstatements":
                    self._add_relations(self.synonyms, left, left)
                    self._add_relations(self.synonyms, right, right)

    def _add_relations(self, table: RelationTable, sources: list[str], targets: list[str]) -> None:
        for source in sources:
            table[self._language.stem(source)] += [target for target in targets if target != source]
