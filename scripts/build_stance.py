"""Rebuild the shipped English stance model: python scripts/build_stance.py DATA [-o DIR]

DATA holds news/en/ and stance/fnc1/. This builds the lexical model and the adapter for --deep;
 build_verifiers.py then adds the verifier.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import incong
from incong.models.stance.term_statistics import count_statistics
from incong.models.storage import read_metadata, write_metadata
from incong.plugins.registry import get_registry
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES
from incong.tasks.stance.fnc import read_paired_rows
from incong.text.paragraphs import split_paragraphs

SHIPPED = Path(__file__).parents[1] / "plugins/en/incong_en/models/stance"
SOURCES = {
    "labels": "The training set of the Fake News Challenge (Pomerleau and Rao, 2017), labelled by the Emergent project",
    "word_statistics": "Article-Bias-Prediction (Baly et al., 2020), CNN Lite, Reuters-21578 and Wikinews",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    english, fnc = get_registry().get_language("en"), arguments.data / "stance/fnc1"
    articles = (row for row in read_rows([arguments.data / "news/en"], ARTICLES) if isinstance(row, dict))
    documents = [[row["headline"], *split_paragraphs(row["body"], english)] for row in articles]
    with tempfile.TemporaryDirectory() as directory:
        count_statistics(english, documents).save(Path(directory))
        incong.train(
            read_paired_rows([fnc / "train_stances.csv"], fnc / "train_bodies.csv"),
            "en",
            arguments.output,
            task="stance",
            name="stance-en",
            force=True,
            statistics=directory,
            validation_share=0.08,
            deep=True,
            deep_model=english.entailment_model,
        )
    metadata = read_metadata(arguments.output)
    # A model that starts from this one should not inherit a temporary directory.
    metadata.settings["options"] = {"deep_model": english.entailment_model}
    metadata.data |= {"sources": SOURCES, "word_statistics": f"{len(documents):,} news articles"}
    write_metadata(metadata, arguments.output)


if __name__ == "__main__":
    main()
