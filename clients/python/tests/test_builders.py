import shlex

import heliostat
import pytest
from python_client.utils.kuberay_cluster_builder import ClusterBuilder, Director
from python_client.utils.kuberay_cluster_utils import ClusterUtils


def container(group):
    return group["template"]["spec"]["containers"][0]


def test_a_group_takes_each_clusters_image():
    group = heliostat.worker_group("cpu")
    for image in ("a:1", "b:2"):
        spec = heliostat.cluster("c", image=image, workers=[group])["spec"]
        assert container(spec["workerGroupSpecs"][0])["image"] == image
        assert "rayVersion" not in spec


def test_the_words_of_a_command_stay_words():
    words = ["echo", "a b; $(id)", "it's"]
    assert shlex.split(heliostat.job("j", words, cluster="c")["spec"]["entrypoint"]) == words


@pytest.mark.parametrize(
    "size,replicas,cpus,memory", [("small", 1, "2", "2G"), ("medium", 3, "4", "4G"), ("large", 6, "6", "8G")]
)
def test_ready_sizes(size, replicas, cpus, memory):
    (group,) = getattr(Director(), f"build_{size}_cluster")("c")["spec"]["workerGroupSpecs"]
    assert [group[key] for key in ("groupName", "minReplicas", "replicas", "maxReplicas")] == [
        "c-workers",
        0,
        replicas,
        2 * replicas,
    ]
    assert container(group)["resources"]["limits"] == {"cpu": cpus, "memory": memory}


def test_old_edits_say_whether_they_were_made():
    builder = (
        ClusterBuilder().build_meta("c").build_head().build_worker("a", ray_command=["/bin/bash", "-lc"], init_image="busybox")
    )
    cluster = builder.get_cluster()
    edit = ClusterUtils()

    assert edit.duplicate_worker_group(cluster, "a", "b") == (cluster, True)
    assert not edit.duplicate_worker_group(cluster, "a", "b")[1]
    assert edit.update_worker_group_resources(cluster, "b", "3", "3G", "4", "4G")[1]
    assert not edit.update_worker_group_replicas(cluster, "absent", 2, 1, 1)[1]
    assert [container(group)["resources"]["limits"]["cpu"] for group in cluster["spec"]["workerGroupSpecs"]] == ["2", "4"]
    assert edit.delete_worker_group(cluster, "a")[1]
    (left,) = cluster["spec"]["workerGroupSpecs"]
    assert list(left["template"]["spec"]) == ["containers"]
    assert "command" not in container(left)
