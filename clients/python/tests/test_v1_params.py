"""The messages of python_apiserver_client, and their JSON."""

import dataclasses
import inspect
import json
import random
from datetime import datetime
from enum import Enum

import pytest
from python_apiserver_client import params as p

DECODERS = {
    p.Toleration: p.toleration_decoder,
    p.Template: p.template_decoder,
    p.PVCVolume: p.volume_decoder,
    p.HostPathVolume: p.volume_decoder,
    p.EphemeralVolume: p.volume_decoder,
    p.ConfigMapVolume: p.volume_decoder,
    p.SecretVolume: p.volume_decoder,
    p.EmptyDirVolume: p.volume_decoder,
    p.EnvVarFrom: p.env_var_from_decoder,
    p.EnvironmentVariables: p.environment_variables_decoder,
    p.HeadNodeSpec: p.head_node_spec_decoder,
    p.WorkerNodeSpec: p.worker_node_spec_decoder,
    p.AutoscalerOptions: p.autoscaling_decoder,
    p.ClusterSpec: p.cluster_spec_decoder,
    p.ClusterEvent: p.ClusterEvent,
    p.Cluster: p.cluster_decoder,
    p.RayJobRequest: p.job_request_decoder,
    p.RayJobInfo: p.RayJobInfo,
}


def random_message(rng, kind):
    """Fills every field by its annotation, so a field that `to_dict` or the decoder forgets is found."""
    message = object.__new__(kind)
    for field in dataclasses.fields(kind):
        setattr(message, field.name, random_value(rng, field.type))
    return message


def random_value(rng, annotation):
    if annotation == "float | None":
        return rng.choice([-1.0, 0.5, 2.0])
    if annotation.endswith(" | None") and rng.random() < 0.3:
        return None
    annotation = annotation.removesuffix(" | None").removesuffix(" | str")

    if annotation.startswith("list["):
        return [random_value(rng, annotation[len("list[") : -1]) for _ in range(rng.randrange(3))]
    if annotation.startswith(("dict[", "Mapping[")):
        item = annotation[:-1].split(", ")[1].removesuffix(" | float")
        return {random_value(rng, "str"): random_value(rng, item) for _ in range(rng.randrange(3))}
    if annotation == "str":
        return "".join(rng.choices('abé "/', k=rng.randrange(6)))
    if annotation == "int":
        return rng.randrange(5)
    if annotation == "bool":
        return rng.random() < 0.5
    if annotation == "datetime":
        return datetime.fromtimestamp(rng.randrange(10**12, 2 * 10**12) / 1000)

    kind = getattr(p, annotation)
    if issubclass(kind, Enum):
        return rng.choice(list(kind))
    return random_message(rng, rng.choice(kind.__subclasses__() or [kind]))


def test_every_class_has_a_decoder():
    classes = {value for value in vars(p).values() if dataclasses.is_dataclass(value) and not inspect.isabstract(value)}
    assert classes == set(DECODERS)


@pytest.mark.parametrize("kind", DECODERS)
def test_round_trip(kind):
    for seed in range(100):
        message = random_message(random.Random(seed), kind)
        decoded = DECODERS[kind](json.loads(json.dumps(message.to_dict())))
        assert decoded == message, f"seed {seed}"
        assert decoded.to_string() == message.to_string()


@pytest.mark.parametrize("kind", DECODERS)
def test_every_field_may_be_absent(kind):
    only_the_type = {"volumeType": kind.volume_type.value} if issubclass(kind, p.BaseVolume) else {}
    assert type(DECODERS[kind](only_the_type)) is kind


def test_absent_fields_are_zero_and_not_the_constructors_defaults():
    assert p.volume_decoder({"name": "data", "source": "claim"}) == p.PVCVolume("data", "", "claim")
    assert p.worker_node_spec_decoder({"maxReplicas": 3}) == p.WorkerNodeSpec("", "", "", 3, replicas=0, ray_start_params={})
    assert p.env_var_from_decoder({}).source is p.EnvVarSource.CONFIGMAP
    assert p.cluster_decoder({}).environment is p.Environment.DEV
    assert p.cluster_spec_decoder({"enableInTreeAutoscaling": True}).autoscaling_options == p.AutoscalerOptions()
    assert p.cluster_spec_decoder({"autoscalerOptions": {"image": "ray"}}).autoscaling_options is None


def test_enums_are_read_from_names_too():
    volume = p.volume_decoder({"volumeType": "EPHEMERAL", "accessMode": "RWX", "mountPropagationMode": "BIDIRECTIONAL"})
    assert volume == p.EphemeralVolume("", "", "", None, p.AccessMode.RWX, p.MountPropagationMode.BIDIRECTIONAL)
    assert p.env_var_from_decoder({"source": "RESOURCEFIELD"}).source is p.EnvVarSource.RESOURCE_FIELD
    assert p.cluster_decoder({"environment": "STAGING"}).environment is p.Environment.STAGING


def test_free_text_is_read():
    assert p.head_node_spec_decoder({"serviceType": ""}).service_type is p.ServiceType.ClusterIP
    assert p.head_node_spec_decoder({"serviceType": "ExternalName"}).to_dict()["serviceType"] == "ExternalName"
    assert p.autoscaling_decoder({"upscalingMode": ""}).upscaling_mode is p.UpscalingMode.Default
    toleration = p.toleration_decoder({"key": "gpu", "operator": "is", "effect": "any"})
    assert toleration == p.Toleration("gpu", p.TolerationOperation.Equal, p.TolerationEffect.PreferNoSchedule)


def test_specs_do_not_share_their_default_start_parameters():
    p.HeadNodeSpec("small", "ray").ray_start_params["num-cpus"] = "4"
    p.WorkerNodeSpec("cpu", "small", "ray", 1).ray_start_params.clear()
    assert p.DEFAULT_HEAD_START_PARAMS == {"dashboard-host": "0.0.0.0", "metrics-export-port": "8080", "num-cpus": "0"}
    assert p.DEFAULT_WORKER_START_PARAMS == {"node-ip-address": "$MY_POD_IP"}
    assert p.HeadNodeSpec("small", "ray").ray_start_params == p.DEFAULT_HEAD_START_PARAMS
    assert p.WorkerNodeSpec("cpu", "small", "ray", 1).ray_start_params == p.DEFAULT_WORKER_START_PARAMS


def test_template_has_the_apis_field_names():
    toleration = p.Toleration("gpu", p.TolerationOperation.Equal, p.TolerationEffect.NoExecute, "yes")
    assert p.Template("big", "ml", 2, 512, 1, "amd.com/gpu", {"example.com/nic": 4}, [toleration], "Mi").to_dict() == {
        "name": "big",
        "namespace": "ml",
        "cpu": 2,
        "memory": 512,
        "gpu": 1,
        "gpuAccelerator": "amd.com/gpu",
        "extendedResources": {"example.com/nic": 4},
        "tolerations": [{"key": "gpu", "operator": "Equal", "effect": "NoExecute", "value": "yes"}],
        "memoryUnit": "Mi",
    }


def test_job_request_has_the_apis_field_names():
    assert p.RayJobRequest("true").to_dict() == {"entrypoint": "true"}
    assert p.RayJobRequest("true", "one", "pip: [a]", {"team": "ml"}, 0.5, 1, {"disk": 2, "nic": "0.5"}).to_dict() == {
        "entrypoint": "true",
        "submissionId": "one",
        "runtimeEnv": "pip: [a]",
        "metadata": {"team": "ml"},
        "entrypointNumCpus": 0.5,
        "entrypointNumGpus": 1,
        "entrypointResources": {"disk": "2", "nic": "0.5"},
    }


@pytest.mark.parametrize(
    "volume, fields",
    [
        (p.PVCVolume("v", "/v", "claim", True), {"volumeType": 0, "source": "claim", "readOnly": True}),
        (
            p.HostPathVolume("v", "/v", "/host", p.HostPath.FILE, p.MountPropagationMode.HOSTTOCONTAINER),
            {"volumeType": 1, "source": "/host", "hostPathType": 1, "mountPropagationMode": 1},
        ),
        (
            p.EphemeralVolume("v", "/v", "5Gi", "fast", p.AccessMode.ROX),
            {"volumeType": 2, "storage": "5Gi", "storageClassName": "fast", "accessMode": 1},
        ),
        (p.ConfigMapVolume("v", "/v", "code", {"a": "a.py"}), {"volumeType": 3, "source": "code", "items": {"a": "a.py"}}),
        (p.SecretVolume("v", "/v", "keys"), {"volumeType": 4, "source": "keys"}),
        (p.EmptyDirVolume("v", "/v", "1Gi"), {"volumeType": 5, "storage": "1Gi"}),
    ],
)
def test_volume_has_the_apis_field_names(volume, fields):
    assert volume.to_dict() == {"name": "v", "mountPath": "/v", **fields}


def test_cluster_has_the_apis_field_names():
    variables = p.EnvironmentVariables({"A": "1"}, {"B": p.EnvVarFrom(p.EnvVarSource.SECRET, "keys", "b")})
    variables_json = {"values": {"A": "1"}, "valuesFrom": {"B": {"source": 1, "name": "keys", "key": "b"}}}
    pod = [[], "account", "registry", variables, {"note": "n"}, {"label": "l"}, "Always"]
    pod_json = {
        "computeTemplate": "small",
        "image": "ray",
        "rayStartParams": {"num-cpus": "1"},
        "volumes": [],
        "serviceAccount": "account",
        "imagePullSecret": "registry",
        "environment": variables_json,
        "annotations": {"note": "n"},
        "labels": {"label": "l"},
        "imagePullPolicy": "Always",
    }
    spec = p.ClusterSpec(
        p.HeadNodeSpec("small", "ray", {"num-cpus": "1"}, p.ServiceType.NodePort, True, *pod),
        [p.WorkerNodeSpec("cpu", "small", "ray", 3, 2, 1, {"num-cpus": "1"}, *pod)],
        p.AutoscalerOptions(p.UpscalingMode.Conservative, 30, "scaler", "Always", "500m", "1Gi", variables, []),
    )

    assert p.Cluster("dev", "ml", "alice", "2.9.3", spec, p.Environment.PRODUCTION, {"a": "b"}, variables).to_dict() == {
        "name": "dev",
        "namespace": "ml",
        "user": "alice",
        "version": "2.9.3",
        "environment": 3,
        "annotations": {"a": "b"},
        "envs": variables_json,
        "clusterSpec": {
            "headGroupSpec": {**pod_json, "serviceType": "NodePort", "enableIngress": True},
            "workerGroupSpec": [{**pod_json, "groupName": "cpu", "maxReplicas": 3, "replicas": 2, "minReplicas": 1}],
            "enableInTreeAutoscaling": True,
            "autoscalerOptions": {
                "upscalingMode": "Conservative",
                "idleTimeoutSeconds": 30,
                "image": "scaler",
                "imagePullPolicy": "Always",
                "cpu": "500m",
                "memory": "1Gi",
                "envs": variables_json,
                "volumes": [],
            },
        },
    }


def test_what_the_server_sets_is_read():
    times = ["2024-01-01T00:00:01Z", "2024-01-01T00:00:02Z", "2024-01-01T00:00:03Z"]
    sent = {"id": "e", "reason": "Created", "createdAt": times[0], "firstTimestamp": times[1], "lastTimestamp": times[2]}
    cluster = p.cluster_decoder({"createdAt": times[0], "clusterState": "ready", "events": [sent]})
    assert (cluster.created_at, cluster.cluster_status) == (times[0], "ready")
    [event] = cluster.events
    assert (event.id, event.reason, event.count) == ("e", "Created", 1)
    assert [event.created_at, event.first_timestamp, event.last_timestamp] == times

    job = p.RayJobInfo({"errorType": "OOM", "startTime": "1000", "endTime": "3500", "runtimeEnv": {"pip": "[a]"}})
    assert (job.error_type, job.runtime_env) == ("OOM", {"pip": "[a]"})
    assert (job.end_time - job.start_time).total_seconds() == 2.5
