"""A reward in Python. From this folder: armlet search rewards:largest_on_pad --scene table.toml"""

from armlet.envs.tabletop.twin import Twin


def largest_on_pad(twin: Twin) -> float:
    largest = max(twin.ask("blocks"), key=lambda block: twin.ask("size", block))
    return float(any(twin.ask("on", largest, pad) for pad in twin.ask("pads")))
