"""Local processes and a real Dask cluster on loopback: same results, and nothing lost."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

import armlet
from armlet import Budget, InputError, JobError, SceneSampler, search, task_named
from armlet.benchmarks._loopback import SCHEDULER, WORKER, loopback_cluster
from armlet.executors.spreading import play_on
from armlet.executors.tabletop import jobs_for
from armlet.synthesis.search.annealing import Annealing
from armlet.workers import open_pool, should_stop, spread

TASK, BUDGET = task_named("karel/seeder"), Budget(evaluations=2501)


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster(2) as started:
        yield started


@pytest.fixture(scope="module", params=["processes", "dask"])
def pool(request):
    with open_pool(
        2 if request.param == "processes" else request.getfixturevalue("cluster").address
    ) as opened:
        yield opened


def outcome(found):
    return str(found.program), found.score, found.evaluations


def test_runs_are_the_same_to_the_last_bit(pool):
    program = armlet.parse_program("for b in blocks:\n    pick(b)\n    place(first(bins))\n")
    rng = np.random.default_rng(0)
    jobs = jobs_for(program, [SceneSampler(blocks=n, bins=1)(rng) for n in (1, 2, 1)])
    alone, spread_out = ([*play_on(x, jobs, trace=True)] for x in (1, pool))
    for one, other in zip(alone, spread_out, strict=True):
        assert one.status == "done" and one.summary() == other.summary()
        assert (one.trace.qpos == other.trace.qpos).all()


def test_a_search_is_the_same_and_a_killed_worker_loses_nothing(pool, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Doomed(Annealing):
        def search(self, task, judge, rng):
            with suppress(FileExistsError):
                (tmp_path / "killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            Annealing.search(self, task, judge, rng)

    expected = outcome(search(TASK, BUDGET, Annealing(attempt_size=700), 3))
    assert outcome(search(TASK, BUDGET, Doomed(attempt_size=700), 3, pool)) == expected
    assert (tmp_path / "killed").exists()


def test_jobs_hear_the_call_to_stop_and_their_errors_come_back(pool):
    def patient():
        while not should_stop():
            time.sleep(0.01)
        return "stopped"

    future = pool.executor.submit(patient)
    pool.stop.set()
    assert future.result(60) == "stopped"
    pool.stop.clear()
    assert list(spread(pool, pow, range(20), [2] * 20)) == [n * n for n in range(20)]
    with pytest.raises(InputError, match="unknown name 'pik'"):
        list(spread(pool, armlet.parse_program, ["pik()"]))


def test_a_module_that_a_worker_lacks_is_named(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def job(x): return x\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="cannot read its job: No module named 'only_here'"):
        list(spread(cluster.address, __import__("only_here").job, [1]))


def test_everything_listens_on_loopback_only_by_the_commands_in_the_docs(cluster):
    manual = (Path(__file__).parents[1] / "docs" / "cluster.md").read_text()
    assert SCHEDULER in manual and WORKER in manual
    with open_pool(cluster.address), open_pool(2) as local:
        list(local.map(abs, range(4)))
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [(one.pid, x) for one in family for x in one.net_connections()]
    listening = [(pid, x.laddr.ip) for pid, x in sockets if x.status == psutil.CONN_LISTEN]
    assert {ip for _, ip in listening} == {"127.0.0.1"}
    assert len(listening) >= 6 and os.getpid() not in dict(listening)


def test_a_job_that_kills_every_worker_ends_with_a_message():
    with pytest.raises(JobError, match="3 workers in a row died"):
        list(spread(2, os._exit, [1]))


def test_workers_end_when_their_caller_is_killed():
    script = "from armlet.workers import open_pool\nimport os, time\nwith open_pool(2) as pool:\n"
    script += "    print(pool.executor.submit(os.getpid).result(), flush=True); time.sleep(600)"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as caller:
        int(caller.stdout.readline())
        caller.kill()
        caller.communicate(timeout=60)  # the pipe stays open for as long as a worker lives


def test_a_wrong_address_or_count_is_refused(monkeypatch):
    monkeypatch.setattr("armlet.cluster.CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        for wrong in (f"tcp://127.0.0.1:{port}", f"nope://127.0.0.1:{port}", "", 0):
            with pytest.raises(InputError, match=r"scheduler|from 1 to"), open_pool(wrong):
                pass
