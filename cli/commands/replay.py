from pathlib import Path
from typing import Annotated

import typer

from ...errors import JobError
from ..app import Json, Use, app, print_json
from ..options import ReportFile
from ..outputs import Outputs


@app.command()
def replay(
    record: Annotated[Path, typer.Argument(metavar="RECORD", show_default=False)],
    call: Annotated[
        int, typer.Option("--from", min=1, help="Simulate from the state before this call.")
    ] = 1,
    calls: Annotated[bool, typer.Option("--list", help="Only list the record's calls.")] = False,
    use: Use = None,
    report: ReportFile = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="Film it (.mp4).")] = None,
    view: Annotated[bool, typer.Option("--view", help="Play it in a window.")] = False,
    json: Json = False,
) -> None:
    """Repeat a recorded run exactly, or with --use, see how it goes with another module."""
    from ..tabletop_runs import prepare_graphics, show_runs

    prepare_graphics(out := Outputs(None, video, view, json, report))
    from ...executors import replaying
    from ...executors.records import read_record

    opened = read_record(record, use or ())
    if calls:
        for row in replaying.listed_calls(opened.run):
            if json:
                print_json(row._asdict())
            else:
                print(row)
        return
    again = replaying.replay(opened, call - 1)
    show_runs([opened.job], [again.run], out, {"parted_at": again.parted_at})
    if again.parted_at is not None and not use:
        raise JobError(f"{record}: {again}; was it made with another machine or MuJoCo?")
    if not json:
        print(again)
