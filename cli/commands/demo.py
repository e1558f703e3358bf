import shutil
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError, JobError
from ..app import app, say

EXAMPLES = Path(__file__).parents[2] / "examples"


@app.command()
def demo(
    keep: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the examples to this new folder, to try things on."),
    ] = None,
    report: Annotated[
        Path, typer.Option(metavar="FILE.html", help="Where to write the last step's report.")
    ] = Path("armlet-demo.html"),
) -> None:
    """Show the main job: demos in, a program out, run on a larger scene; then a diagnosis."""
    from ...diagnosis.diagnoser import diagnose
    from ...diagnosis.report.page import Report
    from ...envs.domains import load_program
    from ...envs.tabletop.demo_file import read_demo
    from ...envs.tabletop.scene_file import read_scene
    from ...envs.tabletop.twin import Twin
    from ...executors.tabletop import run_scene
    from ...synthesis.from_demos.moves import Move
    from ...synthesis.from_demos.segmentation import segment
    from ...synthesis.from_demos.synthesizer import synthesize

    page = Report(report)
    if keep:
        try:
            skipped = shutil.ignore_patterns("__pycache__")
            shutil.copytree(EXAMPLES, keep, copy_function=shutil.copyfile, ignore=skipped)
        except OSError as error:
            raise InputError(f"{keep}: cannot make this folder: {error.strerror}") from error
    say("(The first start compiles for some seconds.)")
    demos = [read_demo(path) for path in sorted(EXAMPLES.glob("demos/pad_else_bin_*.csv"))]
    print(f"1. {len(demos)} demos, as noisy tracks of positions. The moves in the first:\n")
    shown = segment(demos[0])
    for move in shown.moves:
        print(f"    {move.time:4.1f} s  the hand {move.describe(shown.scene)}")

    program = synthesize(demos).program
    print("\n2. The simplest program that explains them all:\n")
    print("".join(f"    {line}\n" for line in str(program).splitlines()))

    scene = read_scene(EXAMPLES / "scenes" / "seven_blocks.toml")
    blocks = [index for index, thing in enumerate(scene.objects) if thing.kind == "block"]
    print(f"3. A simulated Panda runs it on a new scene, with {len(blocks)} blocks:\n", flush=True)
    run = run_scene(program, scene)
    if run.failure:
        raise JobError(run.failure.message)
    supports = Twin(scene, [*run.positions.values()]).support
    for block in blocks:
        print(f"    it {Move(block, supports[block]).describe(scene)}")
    print(f"\nDone in {run.sim_seconds:.1f} simulated seconds.")

    print("\n4. A tower, built with a `place` that is 12 mm off. What went wrong?\n", flush=True)
    tower = load_program(EXAMPLES / "programs" / "tower_by_size.arm")
    tower = replace(tower, source=replace(tower.source, name="tower_by_size.arm"))
    scene = replace(read_scene(EXAMPLES / "scenes" / "six_sizes.toml"), source="six_sizes.toml")
    (found,) = diagnose(
        tower, [scene], retries=0, use={"place": f"{EXAMPLES / 'modules' / 'crooked.py'}:place"}
    )
    print(textwrap.indent(str(found), "    "))
    page.add(found)
    page.write()
    print(f"\nOpen {report} in a browser to watch both runs.")
