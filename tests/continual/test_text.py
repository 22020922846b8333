import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gridlore.continual.ngrams import WIDTH, read_terms
from gridlore.continual.span import Span
from gridlore.continual.text import anonymous, plain, sentences

EXAMPLE = (
    "[Emotet](https://attack.mitre.org/software/S0367) ran <code>reg.exe</code> through "
    "[PowerShell](https://attack.mitre.org/techniques/T1059/001).(Citation: Unit (42) 2019)"
)


def test_plain_text_keeps_labels_and_drops_citations():
    assert plain(EXAMPLE) == "Emotet ran reg.exe through PowerShell."


def test_an_example_loses_its_actor_and_keeps_its_technique():
    assert anonymous(EXAMPLE) == "ran reg.exe through PowerShell."


def test_a_citation_inside_a_citation_goes_whole():
    assert plain("Seen. (Citation: Outer (Citation: Inner) 2018) Again.") == "Seen. Again."


def test_sentences_break_at_stops_and_list_items_but_not_at_abbreviations():
    text = "They use tools, e.g. Mimikatz and others.(Citation: A) It is done quickly."
    text += "\n\n* List the users first\n### Linux"
    assert sentences(text) == [
        "They use tools, e.g. Mimikatz and others.",
        "It is done quickly.",
        "List the users first",
    ]


@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_a_text_has_unit_features_whatever_stands_beside_it(texts):
    together, alone = read_terms(texts), read_terms(texts[-1:])
    for kind in ("stems", "leads", "pairs", "words", "characters"):
        assert (getattr(together, kind)[[-1]] != getattr(alone, kind)).nnz == 0
    for features in (together.words, together.characters):
        assert all(np.isclose(length, (0, 1)).any() for length in features.power(2).sum(axis=1))


def test_terms_are_stems_and_their_pairs_and_the_first_lead():
    def columns(*terms):
        return [zlib.crc32(term.encode()) % WIDTH for term in terms]

    terms = read_terms(["Encrypts the files, the FILES"])
    assert set(terms.stems.indices) == set(columns("encry", "the", "files"))
    assert set(terms.pairs.indices) == set(columns("encry the", "the files", "files the"))
    first, last = read_terms(["opens a breaker"]).leads.toarray()[0, columns("opens", "break")]
    assert first == 1 > last > 0


def test_a_span_keeps_products_and_gives_its_prototypes_back():
    prototypes = read_terms(["open the breaker", "close the valve", "open the breaker"]).lexical
    texts = read_terms(["the breaker opened", "a valve"]).lexical
    products = (texts @ prototypes.T).toarray()
    span = Span(prototypes)
    assert np.allclose(span.locate(products) @ span.prototypes.T, products, atol=1e-5)
    assert abs(span.restore(span.prototypes, 1e-4) - prototypes).max() < 1e-5
