#!/usr/bin/python3
"""The workers' API, with the test in the worker's place."""
import hashlib
import json
import unittest

from harness import Answer, FarmTest, hashes, stage, version

VERSION = version()


def output(name, data):
    return {"name": name, "sha256": hashlib.sha256(data).hexdigest(), "size": len(data),
            "artifact": True}


class Leases(FarmTest):
    real_baker = True

    def setUp(self):
        super().setUp()
        self.server = self.farm(0, "--lease", 3600)
        self.job = self.server.submit({})

    def open_poll(self, worker="a", leases=(), **more):
        connection = self.server.send("POST", "/work", {
            "version": VERSION, "protocol": 1, "worker": worker, "leases": list(leases), **more})
        self.addCleanup(connection.close)
        return connection

    def poll(self, *arguments, **more):
        return Answer(self.open_poll(*arguments, **more).getresponse())

    def take(self, *arguments, **more):
        return [task["lease"] for task in self.poll(*arguments, **more).json["tasks"]]

    def finish(self, lease, data=b"", **result):
        line = json.dumps({"outputs": [], **result}).encode() + b"\n"
        return self.server.request("POST", f"/leases/{lease}/result", line + data)

    def test_a_lease_that_never_arrived_is_given_again_and_the_old_one_is_dead(self):
        (lost,), (second,) = self.take(), self.take()
        self.assert_problem(self.finish(lost, b"old", outputs=[output("a", b"old")]), 409, lost)
        self.assert_problem(self.server.request("POST", f"/leases/{lost}/progress", {}), 409)
        for status in (204, 409):
            self.assertEqual(self.finish(second, b"new", outputs=[output("a", b"new")]).status,
                             status)
        self.assertEqual(hashes(self.server.job(self.job)), {"a": output("a", b"new")["sha256"]})

    def test_a_lease_reaches_only_its_own_jobs_blobs(self):
        self.server.submit({"other": 1})
        task, = self.poll().json["tasks"]
        own = task["inputs"][0]["sha256"]
        other, = self.server.blobs() - {own}
        path = f"/leases/{task['lease']}/blobs/"
        self.assertEqual(self.server.get(path + own).body, b"{}")
        self.assert_problem(self.server.request("GET", path + other), 404)
        claim = {"name": "a", "sha256": other, "size": 12, "handed_over": True}
        self.assert_problem(self.finish(task["lease"], outputs=[claim]), 400, "handed over")

    def test_a_result_counts_only_if_it_is_whole(self):
        lease, = self.take()
        outputs = [output("a", b"one"), output("b", b""), output("c", b"three")]
        self.assert_problem(self.finish(lease, b"onethre", outputs=outputs), 400, "cut off")
        self.assert_problem(self.finish(lease, b"onethree!", outputs=outputs), 400, "longer")
        self.assert_problem(self.finish(lease, b"onethrEe", outputs=outputs), 500, "c", "damaged")
        self.assert_problem(self.finish(lease, outputs=[{**outputs[1], "sha256": "../x"}]), 400)
        self.assertEqual(len(self.server.blobs()), 1)
        self.assertEqual(self.finish(lease, b"onethree", outputs=outputs).status, 204)
        self.assertEqual(self.server.artifact(self.job, "c"), b"three")

    def test_a_worker_gets_one_chunk_ahead_and_hears_of_a_cancel_at_once(self):
        self.finish(*self.take(), plan=[stage("bake", 5)])
        held = self.take()
        self.assertEqual(len(held), 2)
        waiting = self.open_poll(leases=held, job=self.job)
        self.server.request("POST", f"/jobs/{self.job}/cancel")
        self.assertEqual(Answer(waiting.getresponse()).json,
                         {"tasks": [], "ended": held, "job_ended": True})

    def test_bad_polls(self):
        self.assert_problem(self.poll(version="0.0.0"), 400, "0.0.0", VERSION)
        self.assert_problem(self.poll(""), 400, "worker")
        self.assert_problem(self.server.request("POST", "/work", b"{"), 400, "JSON")
        self.assert_problem(self.server.request("POST", "/work", bytes(2 << 20)), 413)


if __name__ == "__main__":
    unittest.main()
