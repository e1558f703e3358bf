from enum import StrEnum


class Method(StrEnum):
    PROXIMITY = "proximity"
    BCO = "bco"
    GAIFO = "gaifo"
