"""Uses the v1 API as a pipeline does: makes a cluster, runs jobs on it, and cleans up.

It reads V1_URL, V1_NAMESPACE, V1_IMAGE and V1_CLUSTER, and V1_TOKEN and V1_CA_FILE if they are set.
"""

import json
import os
import shlex
import time

from python_apiserver_client import KubeRayAPIs
from python_apiserver_client.params import (
    DEFAULT_HEAD_START_PARAMS,
    DEFAULT_WORKER_START_PARAMS,
    Cluster,
    ClusterSpec,
    HeadNodeSpec,
    RayJobRequest,
    Template,
    WorkerNodeSpec,
)

NAMESPACE = os.environ["V1_NAMESPACE"]
IMAGE = os.environ["V1_IMAGE"]
CLUSTER = os.environ["V1_CLUSTER"]
HEAD_TEMPLATE = Template(name=f"{CLUSTER}-head-template", namespace=NAMESPACE, cpu=1, memory=2)
WORKER_TEMPLATE = Template(name=f"{CLUSTER}-worker-template", namespace=NAMESPACE, cpu=1, memory=1)
PATIENCE_SECONDS = 240
ENDED = ("SUCCEEDED", "FAILED", "STOPPED")

# The head has no CPUs for tasks, and the server gives only workers the variable TYPE.
PROGRAM = """
import os, time, ray

@ray.remote(num_cpus=1)
def square(number):
    return f"{number * number} from a {os.environ.get('TYPE')} with {os.environ['WORD']}"

print("result:", ray.get(square.remote(7)), flush=True)
for tick in range(8):
    print("tick", tick, flush=True)
    time.sleep(1)
"""

api = KubeRayAPIs(os.environ["V1_URL"], token=os.environ.get("V1_TOKEN"), ca_file=os.environ.get("V1_CA_FILE"))


def ok(answer):
    """Requires a success, and gives the call's result if it has one."""
    status, message, *result = answer
    assert (status, message) == (200, None), answer
    return result[0] if result else None


def polls(what):
    """Yields once a second, and fails if the caller has not left its loop in time."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(1)
    raise AssertionError(f"gave up waiting for {what}")


def submission_ids():
    # The list also has drivers that were not submitted.
    return {job.submission_id for job in ok(api.list_job_info(NAMESPACE, CLUSTER)) if job.submission_id}


def own_template_names():
    templates = ok(api.list_compute_templates_namespace(NAMESPACE))
    return {template.name for template in templates if template.name.startswith(CLUSTER)}


def await_job_status(sid, wanted):
    for _ in polls(f"job {sid} to be {wanted}"):
        job = ok(api.get_job_info(NAMESPACE, CLUSTER, sid))
        if job.status == wanted:
            return
        assert job.status not in ENDED, job


def follow(sid):
    """Gives the details of the job once it has ended, and each new state of its log."""
    logs = [""]
    for _ in polls(f"job {sid} to end"):
        job = ok(api.get_job_info(NAMESPACE, CLUSTER, sid))
        log = ok(api.get_job_log(NAMESPACE, CLUSTER, sid))
        assert log.startswith(logs[-1]), (logs[-1], log)
        if log != logs[-1]:
            logs.append(log)
        if job.status in ENDED:
            return job, logs


def replace_templates():
    for template in (HEAD_TEMPLATE, WORKER_TEMPLATE):
        status, message = api.delete_compute_template(NAMESPACE, template.name)
        assert status in (200, 404), (status, message)
        ok(api.create_compute_template(template))
        stored = ok(api.get_compute_template(NAMESPACE, template.name))
        assert (stored.cpu, stored.memory) == (template.cpu, template.memory), stored
    print("created the templates", flush=True)


def create_cluster():
    head = HeadNodeSpec(compute_template=HEAD_TEMPLATE.name, image=IMAGE, ray_start_params=DEFAULT_HEAD_START_PARAMS)
    workers = WorkerNodeSpec(
        group_name="small",
        compute_template=WORKER_TEMPLATE.name,
        image=IMAGE,
        replicas=1,
        min_replicas=1,
        max_replicas=1,
        ray_start_params=DEFAULT_WORKER_START_PARAMS,
    )
    spec = ClusterSpec(head_node=head, worker_groups=[workers])
    # Pipelines send this version whatever the image has.
    ok(api.create_cluster(Cluster(name=CLUSTER, namespace=NAMESPACE, user="pipeline", version="2.9.3", cluster_spec=spec)))
    print(f"created the cluster {CLUSTER}", flush=True)


def await_cluster():
    ok(api.wait_cluster_ready(NAMESPACE, CLUSTER, wait=PATIENCE_SECONDS))
    cluster = ok(api.get_cluster(NAMESPACE, CLUSTER))
    assert (cluster.cluster_status, cluster.user, cluster.version) == ("ready", "pipeline", "2.9.3"), cluster
    assert [group.replicas for group in cluster.cluster_spec.worker_groups] == [1], cluster
    assert CLUSTER in [listed.name for listed in ok(api.list_clusters_namespace(NAMESPACE))]

    endpoint = ok(api.get_cluster_endpoints(NAMESPACE, CLUSTER, wait=PATIENCE_SECONDS))
    assert endpoint == f"{CLUSTER}-head-svc.{NAMESPACE}.svc.cluster.local:8265", endpoint
    print(f"the cluster is ready at {endpoint}", flush=True)


def run_job():
    assert submission_ids() == set()
    request = RayJobRequest(
        entrypoint=shlex.join(["python", "-c", PROGRAM]),
        runtime_env=json.dumps({"env_vars": {"WORD": "sunlight"}}),
        metadata={"step": "square"},
    )
    sid = ok(api.submit_job(NAMESPACE, CLUSTER, request))
    assert submission_ids() == {sid}

    job, logs = follow(sid)
    assert job.status == "SUCCEEDED", (job, logs[-1])
    assert (job.submission_id, job.entrypoint, job.metadata) == (sid, request.entrypoint, request.metadata), job
    assert "sunlight" in job.runtime_env["env_vars"], job
    assert job.start_time < job.end_time, job
    assert "result: 49 from a worker with sunlight\n" in logs[-1], logs[-1]
    assert "tick 7\n" in logs[-1], logs[-1]
    assert any("tick 0\n" in log and "tick 7\n" not in log for log in logs), f"the log came only at the end: {logs}"
    print(f"the job {sid} succeeded, and its log grew {len(logs) - 1} times", flush=True)


def stop_and_delete_job():
    sid = ok(api.submit_job(NAMESPACE, CLUSTER, RayJobRequest(entrypoint="sleep 3600", submission_id="long")))
    assert sid == "long", sid
    await_job_status(sid, "RUNNING")
    ok(api.stop_ray_job(NAMESPACE, CLUSTER, sid))
    await_job_status(sid, "STOPPED")
    ok(api.delete_ray_job(NAMESPACE, CLUSTER, sid))
    assert sid not in submission_ids()
    print(f"stopped and deleted the job {sid}", flush=True)


def delete_cluster():
    ok(api.delete_cluster(NAMESPACE, CLUSTER))
    for _ in polls("the cluster to go"):
        status, message, _ = api.get_cluster(NAMESPACE, CLUSTER)
        if status == 404:
            break
        assert status == 200, (status, message)
    print("deleted the cluster", flush=True)


def delete_templates():
    names = own_template_names()
    assert names >= {HEAD_TEMPLATE.name, WORKER_TEMPLATE.name}, names
    for name in names:
        ok(api.delete_compute_template(NAMESPACE, name))
    assert own_template_names() == set()
    print("deleted the templates", flush=True)


replace_templates()
create_cluster()
await_cluster()
run_job()
stop_and_delete_job()
delete_cluster()
delete_templates()
