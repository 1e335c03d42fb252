#!/usr/bin/python3 -IS
"""Stands in for bakefarm-baker. The scene is a JSON script for the import, and each planned
stage's params are its script. In a stage of several chunks, "{chunk}" is the chunk's number.

    outputs        [{name, artifact?, size?}]: each describes its task, padded to `size` bytes
    plan, warnings, missing_files, error    passed on in the result
    wants          files to report missing unless uploaded; they may be scripts that want more
    units          how many a chunk does; it reports half of them before its gate
    gate           a folder: leave STAGE.CHUNK.PID there, and wait until it holds "open" or
                   "open.CHUNK"
    crashes        {count, folder}: crash the first `count` times
    say            a line to print first
    hoard          bytes of memory to take
    seconds        how long a chunk takes

Farm.start_worker may give its baker a FAKE_VERSION, FAKE_FEATURES, a FAKE_SLOWNESS by which
`seconds` is multiplied, or a FAKE_FAULT with which every chunk fails.
"""
import hashlib
import json
import os
import signal
import sys
import time
import unicodedata


def say(message):
    print(json.dumps(message), flush=True)


def read(path):
    with open(path, "rb") as file:
        return file.read()


def base_name(path):
    return unicodedata.normalize("NFC", path.replace("\\", "/").rsplit("/", 1)[-1].casefold())


def find_missing(wants, inputs):
    paths = {base_name(item["name"]): item["path"] for item in inputs}
    missing = []
    for name in wants:
        if base_name(name) not in paths:
            missing.append(name)
        elif (text := read(paths[base_name(name)])).startswith(b"{"):
            missing += find_missing(json.loads(text)["wants"], inputs)
    return missing


def leave_mark(folder, task):
    open(f"{folder}/{task['stage']}.{task['chunk']}.{os.getpid()}", "w").close()


def wait_at_gate(folder, task, units):
    leave_mark(folder, task)
    while not {"open", f"open.{task['chunk']}"} & set(os.listdir(folder)):
        say({"units": units // 2})
        time.sleep(0.01)


def write_output(task, index, output):
    description = {
        "stage": task["stage"], "chunk": task["chunk"], "params": task["params"],
        "settings": task["settings"], "has_token": "BAKEFARM_TOKEN" in os.environ,
        "inputs": [[item["stage"], item["chunk"], item["name"],
                    hashlib.sha256(read(item["path"])).hexdigest()] for item in task["inputs"]]}
    path = f"{task['folder']}/{task['stage']}.{task['chunk']}.{index}"
    size = output.get("size")
    with open(path, "xb") as file:
        file.write(b"" if size == 0 else json.dumps(description).encode().ljust(size or 0))
    return {"name": output["name"], "path": output.get("path", path),
            "artifact": output.get("artifact", False)}


def read_script(task):
    if task["kind"] == "import":
        scene = next(item for item in task["inputs"] if item["name"].startswith("scene/"))
        return json.loads(read(scene["path"]))
    text = json.dumps(task["params"])
    return json.loads(text.replace("{chunk}", str(task["chunk"])) if task["chunks"] > 1 else text)


def run(task):
    script = read_script(task)
    if "say" in script:
        print(script["say"], flush=True)
    if fault := os.environ.get("BAKEFARM_FAKE_FAULT"):
        return {"error": {"code": "io", "message": fault}}
    time.sleep(script.get("seconds", 0) * float(os.environ.get("BAKEFARM_FAKE_SLOWNESS", 1)))
    script["hoard"] = b"x" * script.get("hoard", 0)
    if "gate" in script:
        wait_at_gate(script["gate"], task, script.get("units", 0))
    if crashes := script.get("crashes"):
        leave_mark(crashes["folder"], task)
        if len(os.listdir(crashes["folder"])) <= crashes["count"]:
            os.kill(os.getpid(), signal.SIGUSR1)
    result = {key: script[key] for key in ("units", "warnings", "plan", "error") if key in script}
    result["missing_files"] = (script.get("missing_files", [])
                               + find_missing(script.get("wants", []), task["inputs"]))
    if "error" not in script:
        result["outputs"] = [write_output(task, *item)
                             for item in enumerate(script.get("outputs", []))]
    return result


say({"version": os.environ.get("BAKEFARM_FAKE_VERSION", "@VERSION@"),
     "features": os.environ.get("BAKEFARM_FAKE_FEATURES", "").split()})
for line in sys.stdin:
    say({"result": run(json.loads(line))})
