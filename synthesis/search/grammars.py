"""The grammar that goes with a domain's name."""

from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.vocabulary import Vocabulary
from ...envs.domains import DOMAINS
from ...envs.karel.vocabulary import KAREL, KAREL_EMPHASIS
from ...errors import InputError, suggest
from ...references import imported


def usual_grammar(domain: str) -> Grammar:
    """`domain` is the name of one of ours, or `package.module:object` for a `Vocabulary`."""
    vocabulary = imported(domain) if ":" in domain else DOMAINS.get(domain)
    if vocabulary is None:
        raise InputError(f"unknown domain {domain!r}; {suggest(domain, DOMAINS)}")
    if not isinstance(vocabulary, Vocabulary):
        raise InputError(f"{domain} is a {type(vocabulary).__name__}, not a Vocabulary")
    return grammar_for(vocabulary, Dialect(emphasis=KAREL_EMPHASIS if vocabulary == KAREL else ()))
