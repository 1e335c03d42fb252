"""Crowds of workers, and streams of jobs among random kills, for tests and benchmarks."""
import json
import random
import subprocess
import time

from harness import BUILD, artifact, environment, stage


def pipeline(chunks=4, **middle):
    """Every blob of it bears on its one artifact."""
    return {"outputs": [{"name": "mesh", "size": 1_500_000}], "plan": [
        stage("bake", chunks, ["import"], outputs=[{"name": "light", "size": 700_000}], **middle),
        stage("write", 1, ["bake"], outputs=[artifact("result")])]}


def start_crowd(farm, workers, chunk_ms, seconds, chunks, **streams):
    """Simulated workers, which plan a stage of `chunks` for each job."""
    plan = json.dumps([stage("bake", chunks, ["import"], units=1)])
    return subprocess.Popen(
        [BUILD / "tests/bench/crowd", f"--port={farm.port}", f"--workers={workers}",
         f"--chunk-seconds={chunk_ms / 1000}", f"--seconds={seconds}", f"--plan={plan}"],
        stdout=subprocess.PIPE, env=environment(BAKEFARM_TOKEN=farm.token), **streams)


def kill_at_random(farm, kills, seed, submit=lambda farm: farm.submit(pipeline(8))):
    """Submit a job before each kill. Return the jobs, and how long each restart took to answer."""
    choice = random.Random(seed)
    workers, jobs, starts = [farm.start_worker() for _ in range(3)], [], []
    for _ in range(kills):
        jobs.append(submit(farm))
        farm.get(f"/jobs/{jobs[-1]}?wait={choice.uniform(0, 0.2)}")
        victim = choice.randrange(len(workers) + 1)
        if victim == len(workers):
            farm.kill(farm.server)
            start = time.monotonic()
            farm.start_server()
            farm.job(jobs[-1])
            starts.append(time.monotonic() - start)
        else:
            farm.kill(workers[victim])
            workers[victim] = farm.start_worker()
    return jobs, starts
