"""Uses the installed wheel against the lab: python_client_use.py NAMESPACE."""

import sys

import heliostat
import pytest
from kubernetes import client
from python_client import kuberay_cluster_api, kuberay_job_api
from python_client.utils import kuberay_cluster_builder

namespace = sys.argv[1]
assert "site-packages" in heliostat.__file__
ray = heliostat.Client(namespace)
me = client.AuthenticationV1Api(ray.api_client).create_self_subject_review({}).status.user_info.username

ray.clusters.create(heliostat.cluster("dev", workers=[heliostat.worker_group("cpu", 0, cpu=1, max_replicas=2)], tls=True))
ray.clusters.scale("dev", "cpu", 1)
assert ray.clusters.wait("dev", 240)["status"]["readyWorkerReplicas"] == 1
ray.jobs.create(
    heliostat.job("square", ["python", "-c", "import ray; print(ray.get(ray.remote(lambda: 7 * 7).remote()))"], cluster="dev")
)
ray.jobs.create(heliostat.job("broken", "echo $WORD; exit 3", cluster="dev", runtime_env={"env_vars": {"WORD": "né"}}))
ray.jobs.wait("square", 240)
assert "\n49\n" in ray.job_log("square")
with pytest.raises(heliostat.Failed, match="exit code 3"):
    ray.jobs.wait("broken", 240)
assert "\nné\n" in "\n" + ray.job_log("broken")
with pytest.raises(heliostat.ApiError, match="backofLimit"):
    ray.jobs.create(heliostat.job("misspelt", "true", cluster="dev", backofLimit=1))

clusters, jobs = kuberay_cluster_api.RayClusterApi(), kuberay_job_api.RayjobApi()
assert clusters.wait_until_ray_cluster_running("dev", namespace) is True
assert jobs.submit_job(k8s_namespace=namespace, job=heliostat.job("old", "true", cluster="dev"))
assert jobs.wait_until_job_finished("old", namespace) is True
assert jobs.get_job_status("old", namespace)["jobStatus"] == "SUCCEEDED"
assert jobs.get_job("absent", namespace) is None and jobs.delete_job("absent", namespace) is False
assert heliostat.owner_of(ray.clusters.get("dev")) == me
assert [job["metadata"]["name"] for job in ray.jobs.list(mine=True)] == ["broken", "old", "square"]
assert ray.jobs.list(owner="somebody-else") == []
for job in jobs.list_jobs(namespace)["items"]:
    ray.jobs.delete(job["metadata"]["name"], wait=True, timeout=120)
ray.clusters.delete("dev", wait=True, timeout=120)
assert ray.jobs.list() == [] == ray.clusters.list()

assert clusters.create_ray_cluster(kuberay_cluster_builder.Director().build_small_cluster("small", namespace), namespace)
assert clusters.wait_until_ray_cluster_running("small", namespace, timeout=240)
assert clusters.patch_ray_cluster("small", {"spec": {"suspend": True}}, namespace) is True
assert heliostat.owner_of(clusters.get_ray_cluster("small", namespace)) == me
assert clusters.core_v1_api.list_namespaced_service(namespace).items
assert clusters.delete_ray_cluster("small", namespace)["status"] == "Success"
assert clusters.delete_ray_cluster("absent", namespace) is None

shape = heliostat.cluster(workers=[heliostat.worker_group("gpu", gpus=1)], memory="900Gi")
ray.cron_jobs.create(heliostat.cron_job("nightly", "0 3 1 1 *", job=heliostat.job("", "true", cluster=shape)))
ray.cron_jobs.wait("nightly", 60)
assert ray.cron_jobs.scale("nightly", "gpu", 4)["spec"]["jobTemplate"]["rayClusterSpec"]["workerGroupSpecs"][0]["replicas"] == 4
ray.services.create(heliostat.service("big", {"applications": [{"import_path": "app:main"}]}, cluster=shape))
with pytest.raises(heliostat.Timeout, match="Unschedulable"):
    ray.services.wait("big", 8)
assert len(ray.cron_jobs.list(mine=True)) == 1 == len(ray.services.list(owner=me))
ray.services.suspend("big")
ray.services.wait("big", 60, until=lambda found: found["status"]["reason"] == "SuspendComplete")
