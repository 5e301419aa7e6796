"""Fills a team's defaults into the spec of one Ray pod, in place."""

from __future__ import annotations

from kubernetes.utils import parse_quantity

from heliostat._defaults_check import same_path
from heliostat._marks import BuiltIn, Carrier, is_unset, takes
from heliostat._parts import ensure_part, part, parts
from heliostat.builders import Manifest


def ray_container(pod: Manifest) -> Manifest:
    containers = parts(pod, "containers")
    return containers[0] if containers else {}


def fill_pod(defaults: Manifest, pod: Manifest, role: str) -> None:
    """`role` is "head" or "worker"."""
    if not parts(pod, "containers"):
        return  # the validator says what is missing

    container = ray_container(pod)
    if defaults.get("image") and is_unset(container.get("image")):
        container["image"] = defaults["image"]
    _fill_size(defaults.get(role, {}), container)

    names_an_account = pod.get("serviceAccountName") or pod.get("serviceAccount")
    if defaults.get("serviceAccount") and not names_an_account:
        pod["serviceAccountName"] = defaults["serviceAccount"]
    for volume in defaults.get("volumes", []):
        _mount(volume, pod)


def _fill_size(size: Manifest, container: Manifest) -> None:
    if _takes_gpus(part(container, "resources")):
        _fill_amount(container, "nvidia.com/gpu", size.get("gpu"))
    _fill_amount(container, "cpu", size.get("cpu"))
    _fill_amount(container, "memory", size.get("memory"))


def _takes_gpus(resources: Manifest) -> bool:
    limits = part(resources, "limits")
    stated = {*limits, *part(resources, "requests")}
    # A hand-written container can ask for no GPU only by leaving it out, so one that states its resources gets none.
    is_left_open = takes(limits, "gpu", if_unmarked=not stated)
    may_have_another_device = stated - {"cpu", "memory", "ephemeral-storage"}
    return is_left_open and not may_have_another_device


def _fill_amount(container: Manifest, name: str, amount: float | str | None) -> None:
    if not amount or parse_quantity(amount) == 0:
        return

    limit = part(container, "resources", "limits").get(name)
    is_limited = limit is not None and not isinstance(limit, BuiltIn)
    if is_limited or name in part(container, "resources", "requests"):
        return
    ensure_part(container, "resources", "requests")[name] = str(amount)
    ensure_part(container, "resources", "limits")[name] = str(amount)


def _mount(volume: Manifest, pod: Manifest) -> None:
    """Leaves a pod alone that has a volume of that name, or something else at that path."""
    container = ray_container(pod)
    volumes = parts(pod, "volumes")
    mounts = parts(container, "volumeMounts")
    if any(own.get("name") == volume["name"] for own in volumes) or any(same_path(own, volume) for own in mounts):
        return

    mount = {key: volume[key] for key in ("name", "mountPath", "readOnly") if key in volume}
    container["volumeMounts"] = [*mounts, mount]

    # The kubelet can hang on a pod that has one claim as two volumes, so the one from a builder's `volumes` is shared.
    claim = part(volume["source"], "persistentVolumeClaim")
    for own in volumes:
        own_claim = part(own, "persistentVolumeClaim").get("claimName")
        if isinstance(own_claim, Carrier) and own_claim == claim.get("claimName"):
            mount["name"] = own["name"]
            if claim.get("readOnly"):
                mount["readOnly"] = True
            return
    pod["volumes"] = [*volumes, {"name": volume["name"], **volume["source"]}]
