"""The grammar that goes with a domain's name."""

from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.vocabulary import Vocabulary
from ...dsl.words import Words
from ...envs.domains import Use, domain_of, vocabulary_named
from ...envs.karel.vocabulary import KAREL, KAREL_EMPHASIS
from ...errors import InputError
from ...references import imported
from .custom import domain_grammar


def usual_grammar(domain: str, use: Use = ()) -> Grammar:
    """`domain` is a name, or `package.module:object` for a `Domain` or a `Vocabulary`."""
    found = imported(domain) if ":" in domain else vocabulary_named(domain, use)
    vocabulary = vocabulary_named(found.name, found) if isinstance(found, Words) else found
    if not isinstance(vocabulary, Vocabulary):
        raise InputError(f"{domain} is a {type(found).__name__}, not a Domain or a Vocabulary")
    if domain_of(vocabulary):
        return domain_grammar(vocabulary)
    return grammar_for(vocabulary, Dialect(emphasis=KAREL_EMPHASIS if vocabulary == KAREL else ()))
