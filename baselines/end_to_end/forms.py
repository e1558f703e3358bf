"""Apart from the rest, so that the command line can list the choices without slow imports."""

from enum import StrEnum


class Form(StrEnum):
    """How a program is shown to the network."""

    TOKENS = "tokens"
    SENTENCES = "sentences"
