#!/usr/bin/python3
"""deploy/slurm and deploy/kubernetes against the real programs, which listen on loopback alone."""
import getpass
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import unittest

from harness import BUILD, SOURCE, TIMEOUT, FarmTest, environment, hashes, wait_until

ROOM = SOURCE / "examples/room.glb"
JOB = {"quality": "draft", "lightmap.size": 400, "outputs": "lightmap,probes", "probes.density": 8}
PATH = os.pathsep.join([str(BUILD), os.environ["PATH"], "/usr/sbin"])

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=main Nodes=localhost Default=YES State=UP
"""


def needs(*programs):
    found = all(shutil.which(name, path=PATH) for name in programs)
    return unittest.skipUnless(os.environ.get("BAKEFARM_FULL") and found,
                               f"needs BAKEFARM_FULL=1 and {', '.join(programs)}")


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class ClusterTest(FarmTest):
    real_baker = True

    def setUp(self):
        super().setUp()
        self.env = environment(PATH=PATH, HOME=self.folder)

    def attempt(self, *command, **more):
        return subprocess.run(list(map(str, command)), env=self.env, cwd=self.folder, text=True,
                              capture_output=True, timeout=TIMEOUT, **more)

    def output(self, *command, **more):
        done = self.attempt(*command, **more)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def daemon(self, *command):
        with (self.folder / f"{command[0]}.log").open("w") as log:
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log,
                                       stderr=log)
        self.addCleanup(process.wait, TIMEOUT)
        self.addCleanup(process.terminate)


@needs("munged", "mungekey", "slurmctld", "slurmd", "sbatch")
class Slurm(ClusterTest):
    def start_slurm(self):
        folder = self.folder
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(folder=folder, user=getpass.getuser(), ports=free_ports(2)))
        for name in ("state", "spool"):
            (folder / name).mkdir()
        self.output("mungekey", "--create", f"--keyfile={folder}/munge.key")
        self.daemon("munged", "--foreground", "--force", f"--socket={folder}/munge.sock",
                    *(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")))
        wait_until((folder / "munge.sock").exists, "munged listens")
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D", "-N", "localhost")
        wait_until(lambda: self.attempt("sinfo", "-ho", "%t").stdout == "idle\n", "the node is up")
        self.addCleanup(wait_until, lambda: not self.output("squeue", "-h"), "the queue is empty")
        self.addCleanup(self.attempt, "scancel", "--name=bakefarm")

    def sbatch(self, *options, worker=()):
        return self.output("sbatch", "--parsable", "--cpus-per-task=1", "--mem=1000M", *options,
                           SOURCE / "deploy/slurm/workers.sbatch", *worker).strip()

    def test_an_array_of_workers_bakes_drains_and_leaves(self):
        self.start_slurm()
        expected, farm = hashes(self.farm().bake(ROOM, **JOB)), self.farm(0)
        token = self.folder / ".config/bakefarm/worker.token"
        token.parent.mkdir(parents=True)
        token.write_text(
            farm.request("POST", "/tokens", {"name": "slurm", "role": "worker"}).json["token"])
        self.env.update(BAKEFARM_SERVER=farm.url, TMPDIR=str(farm.temporary))

        def workers():
            return farm.get("/workers").json["workers"]
        array = self.sbatch("--array=1-2")
        wait_until(lambda: len(workers()) == 2, "both workers join")
        self.assertEqual([(each["threads"], each["memory"]) for each in workers()],
                         [(1, 900 << 20)] * 2)
        self.assertEqual(hashes(farm.bake(ROOM, **JOB)), expected)
        self.output("scancel", array)
        wait_until(lambda: not self.output("squeue", "-h"), "both workers have drained")

        job = farm.submit(ROOM, **JOB, reuse="false")
        self.sbatch("--array=1", "--wait", worker=("--exit-when-idle", 2))
        self.assertEqual(hashes(farm.job(job)), expected)


@needs("etcd", "kube-apiserver", "kubectl", "openssl")
class Kubernetes(ClusterTest):
    def start_api_server(self):
        client, peer, port = free_ports(3)
        store, token = f"http://127.0.0.1:{client}", secrets.token_hex()
        (self.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        self.output("openssl", "genrsa", "-out", "accounts.key", 2048)
        self.daemon("etcd", "--data-dir=etcd", f"--listen-client-urls={store}",
                    f"--advertise-client-urls={store}",
                    f"--listen-peer-urls=http://127.0.0.1:{peer}")
        self.daemon("kube-apiserver", f"--etcd-servers={store}", "--bind-address=127.0.0.1",
                    f"--secure-port={port}", "--advertise-address=127.0.0.1",
                    "--endpoint-reconciler-type=none", "--cert-dir=certs",
                    "--service-account-key-file=accounts.key",
                    "--service-account-signing-key-file=accounts.key",
                    "--service-account-issuer=test", "--service-cluster-ip-range=10.0.0.0/24",
                    "--authorization-mode=RBAC", "--token-auth-file=tokens.csv")
        self.kubectl = ("kubectl", f"--server=https://127.0.0.1:{port}", f"--token={token}",
                        "--certificate-authority=certs/apiserver.crt")
        wait_until(lambda: self.attempt(*self.kubectl, "get", "--raw=/readyz").stdout == "ok",
                   "the API server is ready")

    def test_the_manifests_pass_a_strict_dry_run(self):
        self.start_api_server()
        folder = SOURCE / "deploy/kubernetes"
        manifests = self.output("kubectl", "kustomize", folder)
        # A dry run makes no namespace for the rest to go into.
        self.output(*self.kubectl, "apply", "-f", folder / "namespace.yaml")
        # Breaches of the namespace's security standard come as warnings.
        dry_run = (*self.kubectl, "apply", "--dry-run=server", "--validate=strict",
                   "--warnings-as-errors", "-o", "json", "-f", "-")
        items = json.loads(self.output(*dry_run, input=manifests))["items"]
        self.assertLessEqual({"StatefulSet", "Service", "Deployment", "HorizontalPodAutoscaler"},
                             {item["kind"] for item in items})
        for right, wrong in (("minReplicas", "minReplica"), ("Root: true", "Root: false")):
            spoilt = manifests.replace(right, wrong)
            self.assertNotEqual(self.attempt(*dry_run, input=spoilt).returncode, 0)


class Names(ClusterTest):
    def test_the_manifests_name_real_options_and_metrics(self):
        text = "".join(path.read_text() for path in (SOURCE / "deploy/kubernetes").iterdir())
        commands = re.findall(r"command: \[([\w-]+)(.*)\]", text)
        self.assertEqual(len(commands), 2)
        for program, rest in commands:
            for option in re.findall(r"--[\w-]+", rest):
                self.assertIn(f"  {option} ", self.output(program, "--help"))
        farm = self.farm(0)
        connection = farm.connect()
        self.addCleanup(connection.close)
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {farm.token}"})
        metric, = re.findall(r"metric: {name: (\w+)}", text)
        self.assertIn(f"\n{metric} ", connection.getresponse().read().decode())


if __name__ == "__main__":
    unittest.main()
