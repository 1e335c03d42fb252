#!/usr/bin/python3
"""Who bakes what next. The test takes the workers' places, so that every choice is seen in turn."""
import collections
import json
import random
import subprocess
import time
import unittest

from harness import BUILD, Answer, FarmTest, environment, stage, version, wait_until

VERSION = version()
FAULT = {"error": {"code": "io", "message": "the memory is bad"}}


class Worker:
    def __init__(self, test, name, **traits):
        self.test, self.farm, self.name, self.traits = test, test.server, name, traits
        self.tasks, self.waiting = [], None

    def open_poll(self, leases, **more):
        connection = self.farm.send("POST", "/work", {
            "version": VERSION, "protocol": 1, "worker": self.name, "name": self.name,
            "leases": leases, **self.traits, **more})
        self.test.addCleanup(connection.close)
        return connection

    def listen(self, **more):
        """Leave a poll open, for `hear`."""
        self.waiting = self.open_poll([task["lease"] for task in self.tasks], **more)
        wait_until(lambda: self.name in self.farm.roster(), "the poll has arrived")
        return self

    def hear(self):
        offer = Answer(self.waiting.getresponse()).json
        self.tasks = [task for task in self.tasks + offer["tasks"]
                      if task["lease"] not in offer["ended"]]
        return offer

    def poll(self):
        """The tasks that it then holds. A lease that has ended makes the answer come at once."""
        self.waiting = self.open_poll([task["lease"] for task in self.tasks] + ["none"])
        self.hear()
        return self.tasks

    def finish(self, **result):
        task = self.tasks.pop(0)
        line = json.dumps(result if "error" in result else {"outputs": [], **result}) + "\n"
        answer = self.farm.request("POST", f"/leases/{task['lease']}/result", line.encode())
        self.test.assertEqual(answer.status, 204, answer.body)
        return task

    def bake(self, **result):
        self.poll()
        return self.finish(**result)

    @property
    def view(self):
        return self.farm.roster()[self.name]


class SchedulingTest(FarmTest):
    real_baker = True

    def setUp(self):
        super().setUp()
        self.server = self.farm(0, "--lease", 3600, "--cache", 0)

    def planned(self, *plan, by, token=None):
        """A new job, which goes first until a worker has imported it."""
        own, self.server.token = self.server.token, token or self.server.token
        job = self.server.submit({}, priority=100)
        self.server.token, submitter = own, {"Authorization": f"Bearer {self.server.token}"}
        self.assertEqual(by.bake(plan=plan)["job"], job)
        self.server.request("POST", f"/jobs/{job}/priority", {"priority": 0}, submitter)
        return job

    def chunks(self, job):
        view = self.server.get(f"/jobs/{job}/stages").json
        last = view["stages"][-1]
        return last["states"], [index if index is None else view["workers"][index]["name"]
                                for index in last["workers"]]

    def command(self, *arguments, status=0):
        done = subprocess.run([BUILD / "bakefarm", "--server", self.server.url, *arguments],
                              env=environment(BAKEFARM_TOKEN=self.server.token), text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr


class Order(SchedulingTest):
    def test_priority_and_then_age(self):
        jobs = [self.server.submit({}, priority=priority) for priority in (0, -1, 5, 0, 5)]
        self.command("priority", jobs[0], "--", "-7")
        self.assertEqual(self.server.job(jobs[0])["priority"], -7)
        worker = Worker(self, "a")
        self.assertEqual([jobs.index(worker.bake()["job"]) for _ in jobs], [2, 4, 3, 1, 0])
        self.assertIn("succeeded", self.command("priority", jobs[0], "1", status=1))

    def test_bad_priorities(self):
        job = self.server.submit({})
        for body in ({}, {"priority": 101}, {"priority": 1.5}, {"priority": 1, "more": 1}, b"["):
            self.assert_problem(self.server.request("POST", f"/jobs/{job}/priority", body), 400)
        self.assertIn("-100 to 100", self.command("priority", job, "high", status=1))

    def test_a_worker_stays_with_its_job_until_a_more_urgent_one_comes(self):
        a, b = Worker(self, "a"), Worker(self, "b")
        self.planned(stage("bake", 20), by=a)
        second = self.planned(stage("bake", 20), by=b)
        self.assertEqual([b.bake()["job"] for _ in range(3)], [second] * 3)
        urgent = self.server.submit({}, priority=1)
        self.assertEqual([b.bake()["job"] for _ in range(2)], [second, urgent])

    def test_a_job_goes_to_the_worker_that_holds_its_scene(self):
        workers = [Worker(self, name) for name in "abc"]
        for worker in workers:
            self.server.submit({"scene": worker.name})
            worker.bake()
        for worker in workers:
            worker.listen()
        for worker in (workers[1], workers[2], workers[0]):
            job = self.server.submit({"scene": worker.name})
            self.assertEqual(worker.hear()["tasks"][0]["job"], job)

    def two_projects(self, importer):
        token = self.server.request("POST", "/tokens", {
            "name": "ci", "role": "submitter", "project": "other"}).json["token"]
        self.command("project", "set", "other", "share=3")
        first = self.planned(stage("bake", 200), by=importer)
        self.server.post(f"/jobs/{first}/pause")
        second = self.planned(stage("bake", 200), by=importer, token=token)
        self.server.post(f"/jobs/{first}/resume")
        self.server.post(f"/jobs/{first}/priority", {"priority": 100})
        return first, second

    def test_projects_share_the_workers_whatever_their_priorities(self):
        workers = [Worker(self, f"w{index}") for index in range(8)]
        first, second = self.two_projects(workers[0])
        for _ in range(4):
            jobs = collections.Counter(worker.poll()[0]["job"] for worker in workers)
            self.assertEqual(jobs, {first: 2, second: 6})
            for worker in workers:
                worker.finish(seconds=1)
                worker.poll()
        views = self.server.roster().values()
        self.assertEqual([view["chunk"]["job"] for view in views if view["chunk"]], [first] * 2)

    def test_projects_share_one_worker_in_turns(self):
        worker = Worker(self, "a")
        first, second = self.two_projects(worker)
        order = [worker.bake(seconds=4)["job"] for _ in range(80)]
        self.assertAlmostEqual(order.count(second) / len(order), 0.75, delta=0.08)
        self.assertLess(sum(a != b for a, b in zip(order, order[1:])), 20)
        for share in (0, 1001, None, 1.5):
            self.assert_problem(self.server.request("PATCH", "/projects/other", {"share": share}),
                                400, "share")


class Steering(SchedulingTest):
    def test_pause_lets_the_running_chunk_finish_and_starts_no_other(self):
        worker = Worker(self, "a")
        job = self.planned(stage("bake", 4), stage("write", 1, ["bake"]), by=worker)
        _, ahead = worker.poll()
        worker.listen(ahead=ahead["lease"])
        paused = self.server.post(f"/jobs/{job}/pause")
        self.assertEqual((paused["state"], paused["paused"], paused["progress"]["message"]),
                         ("running", True, "Paused"))
        self.assertEqual(worker.hear()["recalled"], worker.tasks.pop()["lease"])
        worker.finish()
        self.assertEqual(worker.poll(), [])
        self.server.kill(self.server.server)
        self.server.start_server()
        self.assertEqual(worker.poll(), [])
        worker.listen()
        self.assertFalse(self.server.post(f"/jobs/{job}/resume")["paused"])
        worker.hear()
        self.assertEqual([worker.bake()["chunk"] for _ in range(4)], [1, 2, 3, 0])
        self.assert_problem(self.server.request("POST", f"/jobs/{job}/pause"), 409, "succeeded")

    def test_retry(self):
        worker = Worker(self, "a")
        job = self.planned(stage("bake"), by=worker)
        self.assert_problem(self.server.request("POST", f"/jobs/{job}/retry"), 409, "running")
        worker.bake(error={"code": "bad_input", "message": "no"}, warnings=["old"])
        for _ in range(2):
            again = self.server.post(f"/jobs/{job}/retry")
            self.assertEqual([again[key] for key in ("id", "state", "error", "warnings")],
                             [job, "queued", None, []])
            self.server.post(f"/jobs/{job}/cancel")
        self.server.post(f"/jobs/{job}/retry")
        self.assertEqual(worker.bake()["stage"], "import")
        self.assertEqual(self.server.job(job)["state"], "succeeded")
        self.assert_problem(self.server.request("POST", f"/jobs/{job}/retry"), 409, "succeeded")

    def test_a_drained_worker_gets_nothing_until_it_is_resumed(self):
        worker, job = Worker(self, "a"), self.server.submit({})
        self.assertEqual(self.server.job(job)["waiting"], "No worker is connected")
        worker.poll()
        self.assertEqual(self.server.post("/workers/a/drain")["state"], "draining")
        worker.finish(plan=[stage("bake")])
        self.assertEqual((worker.poll(), worker.view["state"]), ([], "drained"))
        self.assertEqual(self.server.job(job)["waiting"], "Every worker is drained or set aside")
        worker.listen()
        self.server.post("/workers/a/resume")
        self.assertEqual(worker.hear()["tasks"][0]["stage"], "bake")
        self.assertIsNone(self.server.job(job)["waiting"])
        self.assert_problem(self.server.request("POST", "/workers/b/drain"), 404)


class Needs(SchedulingTest):
    def test_a_chunk_waits_for_a_worker_with_its_features_and_holds_up_no_other_job(self):
        plain = Worker(self, "plain")
        job = self.planned({**stage("denoise"), "features": ["oidn"]}, by=plain)
        view = self.server.job(job)
        self.assertEqual([view["waiting"], view["progress"]["message"]],
                         ["Stage denoise needs oidn, which no worker has"] * 2)
        later = self.server.submit({})
        self.assertEqual(plain.bake()["job"], later)
        self.assertEqual(Worker(self, "able", features=["gpu", "oidn"]).bake()["job"], job)

    def test_memory(self):
        small, large = Worker(self, "small", memory=10**9), Worker(self, "large", memory=4 * 10**9)
        large.poll()
        job = self.planned({**stage("page"), "memory": 3 * 10**9}, by=small)
        self.assertEqual(small.poll(), [])
        self.server.post("/workers/large/drain")
        self.assertEqual(self.server.job(job)["waiting"],
                         "Stage page needs 3.0 GB of memory, and the largest worker allows 1.0 GB")
        self.server.post("/workers/large/resume")
        self.assertEqual(large.bake()["job"], job)
        huge = self.planned(stage("a"), {**stage("b", 1, ["a"]), "memory": 5 * 10**9}, by=small)
        self.assert_failed(self.server.job(huge), "Stage b needs 5.0 GB", "allows 4.0 GB")

    def test_a_farm_of_only_its_own_workers_does_not_wait_for_a_feature(self):
        job = self.planned({**stage("a"), "features": ["oidn"]}, by=Worker(self, "a", local=True))
        self.assert_failed(self.server.job(job), "needs oidn")


class Merit(SchedulingTest):
    def test_a_chunk_that_fails_on_three_workers_fails_its_job_and_none_of_them(self):
        workers = [Worker(self, name) for name in "abc"]
        for worker in workers:
            worker.poll()
        job = self.planned(stage("bake"), by=workers[0])
        for worker in workers:
            worker.bake(**FAULT)
            self.assertEqual(worker.poll(), [])
        self.assert_failed(self.server.job(job), "chunk 0 of stage bake", "the memory is bad")
        self.assertEqual([worker.view["state"] for worker in workers], ["idle"] * 3)

    def test_workers_that_fail_what_others_finish_are_set_aside_and_fail_no_job(self):
        good, broken = Worker(self, "good"), [Worker(self, f"bad{index}") for index in range(4)]
        job = self.planned(stage("bake", 30), by=good)
        while any([worker.poll() and worker.finish(**FAULT) for worker in broken]):
            pass
        self.assertTrue(all(3 <= worker.view["chunks_failed"] <= 4 for worker in broken))
        while good.poll():
            good.finish()
        self.assertEqual(self.server.job(job)["state"], "succeeded")
        self.server.submit({})
        for worker in broken:
            self.assertEqual((worker.poll(), worker.view["state"]), ([], "set_aside"))
            self.assertIn("the memory is bad", worker.view["reason"])
        stranger = self.server.grant("viewer", "rival").roster()["bad0"]
        self.assertEqual(stranger["reason"], "It failed 3 chunks that others finished")
        self.server.post("/workers/bad0/resume")
        self.assertEqual(len(broken[0].poll()), 1)

    def test_a_straggler_runs_twice_and_the_first_result_wins(self):
        slow, fast = Worker(self, "slow"), Worker(self, "fast")
        fast.poll()
        job = self.planned(stage("bake", 2), stage("write", 1, ["bake"]), by=slow)
        late, = slow.poll()
        fast.bake(seconds=0.01)
        self.assertEqual(fast.listen().hear()["tasks"][0]["chunk"], late["chunk"])
        self.assertEqual(self.server.get(f"/jobs/{job}/stages").json["stages"][1]["states"], "td")
        fast.listen().finish(seconds=0.01)
        self.assertIn(late["lease"], slow.listen().hear()["ended"])
        self.assertLess(slow.view["speed"], 0.3)
        # Now that it is known to be slow, its chunk need not be late first.
        fast.poll()
        fast.finish()
        job = self.planned(stage("bake", 2), by=slow)
        late, = slow.poll()
        other = Worker(self, "other")
        other.poll()
        self.assertEqual(fast.listen().hear()["tasks"][0]["chunk"], late["chunk"])
        self.assertEqual(self.server.get("/farm").json["chunks_doubled_total"], 2)

    def test_a_chunk_that_waits_behind_another_goes_to_an_idle_worker(self):
        busy, idle = Worker(self, "busy"), Worker(self, "idle")
        job = self.planned(stage("bake", 2), by=busy)
        _, ahead = busy.poll()
        idle.listen()
        self.assertEqual(busy.listen(ahead=ahead["lease"]).hear()["recalled"], ahead["lease"])
        busy.tasks.pop()
        busy.poll()
        self.assertEqual(idle.hear()["tasks"][0]["chunk"], 1)
        self.assertEqual(self.chunks(job), ("rr", ["busy", "idle"]))


class Views(SchedulingTest):
    def test_the_map_the_workers_and_the_load(self):
        a = Worker(self, "a", threads=8, memory=10**9, features=["oidn"])
        job = self.planned(stage("bake", 5, ["import"]), by=a)
        a.bake(seconds=1)
        a.bake(seconds=2)
        a.poll()
        self.server.submit({})
        self.assertEqual(self.chunks(job), ("ddrrq", ["a"] * 4 + [None]))
        view = a.view
        self.assertEqual([view[key] for key in ("state", "threads", "features", "chunks_done")],
                         ["busy", 8, ["oidn"], 3])
        self.assertAlmostEqual(view["speed"], 0.5, delta=0.02)
        self.assertEqual([view["chunk"][key] for key in ("job", "stage", "chunk")],
                         [job, "bake", 2])
        start = time.time()
        wait_until(lambda: any(sample["time"] > start
                               for sample in self.server.get("/farm").json["history"]), "a sample")
        load = self.server.get("/farm").json
        self.assertEqual(load.pop("history")[-1]["chunks_queued"], 2)
        self.assertEqual({key: value for key, value in load.items() if value}, {
            "jobs_queued": 1, "jobs_running": 1, "chunks_queued": 2, "chunks_running": 2,
            "workers": 1, "workers_busy": 1, "chunks_done_total": 3, "baker_seconds_total": 3})
        self.server.post(f"/jobs/{job}/cancel")
        self.assertEqual(self.chunks(job), ("ddwww", ["a", "a", None, None, None]))

    def test_the_counts_stay_true_whatever_happens(self):
        choice, workers = random.Random(3), [Worker(self, name) for name in "abcd"]
        jobs = [self.server.submit({})]
        for _ in range(300):
            worker, job, act = choice.choice(workers), choice.choice(jobs), choice.randrange(20)
            if act == 0:
                jobs.append(self.server.submit({}))
            elif act < 4:
                self.server.request("POST", f"/jobs/{job}/" + choice.choice(
                    ["pause", "resume", "resume", "cancel", "retry", "retry"]))
            elif act == 4:
                self.server.request("POST", f"/workers/{worker.name}/"
                                    + choice.choice(["drain", "resume", "resume"]))
            elif act == 5:
                worker.tasks = []
            elif worker.poll():
                imports = worker.tasks[0]["stage"] == "import"
                worker.finish(**FAULT if act == 6 else {"plan": [stage("bake", 12)] * imports})
        held = [len(worker.poll()) for worker in workers]
        load, views = self.server.get("/farm").json, [self.server.job(job) for job in jobs]
        queued = sum(self.chunks(view["id"])[0].count("q") for view in views if not view["paused"])
        self.assertEqual(
            [load["chunks_queued"], load["chunks_running"], load["workers_busy"],
             load["jobs_queued"]],
            [queued, sum(held), sum(map(bool, held)), [v["state"] for v in views].count("queued")])
        for job in jobs:
            self.server.request("DELETE", f"/jobs/{job}")
        load = self.server.get("/farm").json
        self.assertEqual([load[key] for key in load if key.endswith(("queued", "running", "busy"))],
                         [0] * 5)


if __name__ == "__main__":
    unittest.main()
