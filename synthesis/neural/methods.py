"""The halves of the synthesizer that may be asked for. Light enough for the command line."""

from typing import Literal

# "network" gives its likeliest program unchecked; the others give only one that fits the demos.
Method = Literal["both", "search", "network"]
