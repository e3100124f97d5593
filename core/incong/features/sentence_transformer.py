"""Text and word embeddings from a frozen sentence-transformers model."""

from collections.abc import Sequence

import numpy as np

from incong.errors import IncongError
from incong.extras import import_optional

_RESERVED_TOKENS = 8
"""For special tokens, and for a word that is tokenised differently at a window boundary."""
_WORD_BATCH_SIZE = 512


class SentenceTransformerEncoder:
    """Runs the sentence-transformers model with the hub name or directory `name` on `device`."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        sentence_transformers = import_optional("sentence_transformers")
        import_optional("transformers").logging.disable_progress_bar()
        try:
            self._model = sentence_transformers.SentenceTransformer(name, device=device, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise IncongError(f"Cannot load the sentence-transformers model {name}: {cause}") from error
        self.dimensions = self._model.encode([""], show_progress_bar=False).shape[1]

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return a unit vector for each of `texts`. A text over the model's length limit is averaged over windows."""
        windows_by_text = {text: self._split_windows(text) for text in dict.fromkeys(texts)}
        all_windows = [window for windows in windows_by_text.values() for window in windows]
        vectors = iter(self._model.encode(all_windows, show_progress_bar=False, normalize_embeddings=True))
        sums = {text: np.sum([next(vectors) for _ in windows], axis=0) for text, windows in windows_by_text.items()}
        return np.stack([sums[text] / np.linalg.norm(sums[text]) for text in texts])

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        """Return centred vectors for `words` on their principal axes, so that keeping the first columns is PCA."""
        vectors = self._model.encode(
            list(words), batch_size=_WORD_BATCH_SIZE, show_progress_bar=False, normalize_embeddings=True
        ).astype(np.float32)
        vectors -= vectors.mean(0)
        return vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, ::-1]

    def _split_windows(self, text: str) -> list[str]:
        window_size = self._model.max_seq_length - _RESERVED_TOKENS
        encoding = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        boundaries = [start for start, _ in encoding["offset_mapping"][window_size::window_size]]
        return [text[start:end] for start, end in zip([0, *boundaries], [*boundaries, len(text)], strict=True)]
