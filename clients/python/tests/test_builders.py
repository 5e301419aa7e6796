import shlex

import heliostat
import pytest
from python_client.utils.kuberay_cluster_builder import ClusterBuilder, Director, IClusterBuilder
from python_client.utils.kuberay_cluster_utils import ClusterUtils


def container(group):
    return group["template"]["spec"]["containers"][0]


def test_a_group_takes_each_clusters_image():
    group = heliostat.worker_group("cpu")
    for image in ("a:1", "b:2"):
        spec = heliostat.cluster("c", image=image, workers=[group])["spec"]
        assert container(spec["workerGroupSpecs"][0])["image"] == image
        assert "rayVersion" not in spec


def test_each_group_has_start_params():
    groups = [heliostat.worker_group("a"), heliostat.worker_group("b", rayStartParams={"num-cpus": "1"})]
    spec = heliostat.cluster("c", workers=groups)["spec"]
    params = [group["rayStartParams"] for group in [spec["headGroupSpec"], *spec["workerGroupSpecs"]]]
    assert params == [{}, {}, {"num-cpus": "1"}]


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
    assert list(left["template"]["spec"]) == ["containers", "volumes"]
    assert "command" not in container(left)


def worker(**arguments):
    return ClusterBuilder().build_meta("c").build_head().build_worker("a", **arguments).get_cluster()


def test_an_old_group_has_the_old_defaults():
    (group,) = worker(replicas=3)["spec"]["workerGroupSpecs"]
    assert (group["minReplicas"], group["maxReplicas"]) == (2, 9)
    assert group["template"]["spec"]["volumes"] == [{"name": "ray-logs", "emptyDir": {}}]
    assert container(group)["volumeMounts"] == [{"name": "ray-logs", "mountPath": "/tmp/ray"}]
    assert container(group)["lifecycle"]["preStop"]["exec"]["command"][-1] == "ray stop"


def test_a_directors_clusters_share_nothing():
    director = Director()
    small = director.build_small_cluster("small")
    assert isinstance(director.cluster_builder, IClusterBuilder)
    assert director.cluster_builder.get_cluster() == small

    director.cluster_builder.build_worker("more")
    assert len(small["spec"]["workerGroupSpecs"]) == 1
    assert "workerGroupSpecs" not in director.build_basic_cluster("basic")["spec"]


@pytest.mark.parametrize("name,resized", [("all_containers", [1, 1]), ("unspecified", [1, 0]), ("logs", [0, 1]), ("x", [0, 0])])
def test_which_containers_are_resized(name, resized):
    cluster = worker()
    containers = cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"]
    containers.append({"name": "logs"})

    assert ClusterUtils().update_worker_group_resources(cluster, "a", "7", "7G", "7", "7G", name)[1] == any(resized)
    assert [each.get("resources", {}).get("limits", {}).get("cpu") == "7" for each in containers] == resized


@pytest.mark.parametrize("caught", [AssertionError, ValueError])
def test_bad_input_raises(caught):
    with pytest.raises(caught, match="^name: 'C'"):
        ClusterBuilder().build_meta("C")
    with pytest.raises(caught, match="^group_name"):
        ClusterBuilder().build_meta("c").build_worker("A")
    with pytest.raises(caught, match="^min_replicas"):
        worker(min_replicas=3, max_replicas=2)
    with pytest.raises(caught, match="^min_replicas"):
        ClusterUtils().update_worker_group_replicas(worker(), "a", 1, 2, 1)
