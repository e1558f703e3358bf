from pathlib import Path
from typing import Annotated

import typer

from ..app import Json, app, print_json
from .synth import DemoScenes, Mapping


@app.command()
def moves(
    demos: Annotated[
        list[Path], typer.Argument(metavar="DEMO...", help="CSV files of tracks, or datasets.")
    ],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the first demo and its moves: PNG, SVG or PDF.")
    ] = None,
    scene: DemoScenes = None,
    mapping: Mapping = None,
    json: Json = False,
) -> None:
    """List the moves that synthesis finds in demos, and the flaws that it mends."""
    from ...envs.tabletop.demo import Demo
    from ...synthesis.from_demos.loading import Sources
    from ...synthesis.from_demos.plotting import plot_moves
    from ...synthesis.from_demos.readings import without_fumbles

    sources = Sources(scene or (), mapping)
    found, unread = sources.segmented(demos)
    found = [*map(without_fumbles, found)]
    if plot:
        read = (demo for demo, _ in sources.read(demos) if isinstance(demo, Demo))
        plot_moves(next(x for x in read if x.source == found[0].scene.source), found[0], plot)
    for shown in found:
        print_json(shown.record()) if json else print(shown.listing())
    for episode in unread:
        record = {"demo": episode.demo, "moves": [], "remarks": [episode.description]}
        print_json(record) if json else print(episode)
