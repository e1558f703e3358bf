"""A run as a notebook shows it."""

from html import escape

from ..envs.tabletop.drawing import html_of
from .results import Run


def html_of_run(run: Run) -> str:
    """How it went, and the table before and after."""
    outcome = "failed after" if run.failure else "done in"
    retried = f", retries: {run.retries}" if run.retries else ""
    heading = f"{escape(run.scene.source)}: <b>{outcome} {run.sim_seconds:.1f} simulated s</b>"
    failure = f"<pre>{escape(run.failure.message)}</pre>" if run.failure else ""
    if run.trace:
        poses = run.trace.frames[-1]["poses"].tolist()
    else:  # how the blocks have turned is not known
        poses = [(*run.positions[x.name], x.yaw * (x.kind != "block")) for x in run.scene.objects]
    after = html_of(run.scene, poses)
    before = f"<details><summary>At the start</summary>{html_of(run.scene)}</details>"
    return f"<div><p>{heading}{retried}</p>{failure}{after}{before}</div>"
