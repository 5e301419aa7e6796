import heliostat
import pytest
from heliostat import _groups


def cluster():
    return heliostat.cluster("c", workers=[heliostat.worker_group("cpu", 1, max_replicas=4)])


def test_a_group_is_resized_in_every_kind():
    job = heliostat.job("j", "true", cluster=cluster())
    cron_job = heliostat.cron_job("n", "@daily", job=job)
    service = heliostat.service("s", {}, cluster=cluster())
    alone = cluster()

    for found, spec in [
        (alone, alone["spec"]),
        (job, job["spec"]["rayClusterSpec"]),
        (cron_job, cron_job["spec"]["jobTemplate"]["rayClusterSpec"]),
        (service, service["spec"]["rayClusterConfig"]),
    ]:
        _groups.resize(found, "cpu", {"replicas": 3})
        assert spec["workerGroupSpecs"][0]["replicas"] == 3


def test_a_size_outside_the_bounds_is_refused():
    with pytest.raises(heliostat.Error, match=r"max_replicas \(4\)"):
        _groups.resize(cluster(), "cpu", {"replicas": 5})


def test_an_unknown_group_names_the_known_ones():
    with pytest.raises(heliostat.Error, match=r"choose from \['cpu'\]"):
        _groups.resize(cluster(), "gpu", {"replicas": 1})
