"""Reads the history of the deleted job "train", as a team's user and then as its viewer.

The arguments are the directory for the job's output, and the viewer's kubeconfig.
"""

import os
import sys
import tempfile
from datetime import timedelta

import heliostat
import pytest

directory, viewers_kubeconfig = sys.argv[1:]
ray = heliostat.Client()
assert ray.jobs.list() == []

(run,) = ray.history.list("train.py", mine=True, outcome="Succeeded", since=timedelta(hours=1))
assert ray.history.list(outcome="Failed") == []
assert ray.history.get("train")["id"] == run["id"]
tasks = ray.history.items("train", "tasks", search="on_worker")
assert [(task["name"], task["state"]) for task in tasks] == [("on_worker", "FINISHED")], tasks
assert len(ray.history.logs(run["id"], tail=3).splitlines()) == 3

log = ray.jobs.logs("train")
assert log.count("\nstep ") == 2000
assert list(ray.jobs.follow("train")) == log.splitlines()
assert ray.jobs.wait("train")["status"]["jobStatus"] == "SUCCEEDED"
assert len(ray.jobs.download_output("train", directory)) == 6

os.environ["KUBECONFIG"] = viewers_kubeconfig
viewer = heliostat.Client()
assert viewer.jobs.logs("train") == log
with tempfile.TemporaryDirectory() as scratch:
    assert "gcs_server.out" in [file.name for file in viewer.history.download_logs("train", scratch)]
    with pytest.raises(heliostat.MissingRight):
        viewer.jobs.download_output("train", scratch)
