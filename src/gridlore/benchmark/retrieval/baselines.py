"""Nearest-neighbour retrieval with nothing learned. Each returns scores of shape (queries, documents)."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import TfidfVectorizer

from gridlore.callbacks import Progress
from gridlore.continual.encoder import Encoder, Vectors
from gridlore.continual.text import plain
from gridlore.knowledge.record import Record


def document(record: Record) -> str:
    return f"{record.name}. {plain(record.description)}"


def word_tfidf(documents: Sequence[str], queries: Sequence[str]) -> Vectors:
    return _cosines(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), documents, queries)


def character_tfidf(documents: Sequence[str], queries: Sequence[str]) -> Vectors:
    return _cosines(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True), documents, queries
    )


def frozen_encoder(
    documents: Sequence[str], queries: Sequence[str], encoder: Encoder, progress: Progress | None = None
) -> Vectors:
    """The paper's source initialisation, in its semantic view."""
    vectors = encoder.plain.embed([*documents, *queries], progress)
    return vectors[len(documents) :] @ vectors[: len(documents)].T


def _cosines(vectoriser: TfidfVectorizer, documents: Sequence[str], queries: Sequence[str]) -> Vectors:
    indexed = vectoriser.fit_transform(documents)
    return (vectoriser.transform(queries) @ indexed.T).toarray()
