"""The grammar that goes with a domain's name, and users' objects that go with a reference."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.vocabulary import Vocabulary
from ...envs.domains import DOMAINS
from ...envs.karel.vocabulary import KAREL, KAREL_EMPHASIS
from ...errors import InputError, suggest


def usual_grammar(domain: str) -> Grammar:
    """`domain` is the name of one of ours, or `package.module:object` for a `Vocabulary`."""
    vocabulary = imported(domain) if ":" in domain else DOMAINS.get(domain)
    if vocabulary is None:
        raise InputError(f"unknown domain {domain!r}; {suggest(domain, DOMAINS)}")
    if not isinstance(vocabulary, Vocabulary):
        raise InputError(f"{domain} is a {type(vocabulary).__name__}, not a Vocabulary")
    return grammar_for(vocabulary, Dialect(emphasis=KAREL_EMPHASIS if vocabulary == KAREL else ()))


def imported(reference: str) -> Any:
    """The object that `package.module:object` names, which may be in the working folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:
        raise InputError(f"cannot import {reference!r}: {type(error).__name__}: {error}") from error
