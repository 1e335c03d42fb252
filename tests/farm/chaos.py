"""A stream of jobs on a farm whose processes are killed at random, for tests and benchmarks."""
import random
import time

from harness import artifact, stage


def pipeline(chunks=4, **middle):
    """Every blob of it bears on its one artifact."""
    return {"outputs": [{"name": "mesh", "size": 1_500_000}], "plan": [
        stage("bake", chunks, ["import"], outputs=[{"name": "light", "size": 700_000}], **middle),
        stage("write", 1, ["bake"], outputs=[artifact("result")])]}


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
