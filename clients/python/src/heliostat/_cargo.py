"""Makes sure that a namespace has what a manifest names, before the manifest is written."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kubernetes import client

from heliostat import _parts, _rights, _stored
from heliostat._marks import Carrier, Reference, cargo_in
from heliostat._store import Store
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, MissingRight, NotFound, translated


def unload(connection: client.ApiClient, namespace: str, body: Manifest, dry_run: Callable[[Manifest], object]) -> None:
    """Stores nothing unless every check passes. It makes no call for a manifest that names nothing."""
    cargo = cargo_in(body)
    packages = [item for item in cargo if isinstance(item, _stored.Package)]
    variables = [item for item in cargo if isinstance(item, _stored.Variables)]
    store = Store(connection, namespace)

    if packages or variables:
        _rights.require_to_store(connection, namespace)
        _check_accepted(_parts.copied(connection, body), dry_run)
    for item in cargo:
        if isinstance(item, Reference):
            _check_exists(connection, namespace, item)

    spec = connection.sanitize_for_serialization(body).get("spec") if isinstance(body, dict) else None
    brought = " ".join([*(package.uri for package in packages), *(each.name for each in variables)])
    _keep_others(store, json.dumps(spec), brought)

    for package in packages:
        store.put_package(package)
    for each in variables:
        store.put_variables(each)


def reuse_variables(store: Store, wanted: Any, current: Manifest) -> Any:
    """A copy of a spec that names the current spec's env Secrets where they hold the same. A new name would change the pods."""
    if not any(isinstance(item, _stored.Variables) for item in cargo_in(wanted)):
        return wanted
    stored = {name: store.variables(name) for name in _stored.ENV_NAME.findall(json.dumps(current))}

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        if isinstance(value, list):
            return [renamed(each) for each in value]
        if isinstance(value, Carrier) and isinstance(value.cargo[0], _stored.Variables):
            return next((name for name in stored if stored[name] == value.cargo[0].values), value)
        return value

    return renamed(wanted)


def _check_accepted(trial: Manifest, dry_run: Callable[[Manifest], object]) -> None:
    # The field envSecret came with stored code, so a CRD that has it stands for an operator that can use both.
    spec = _parts.part(trial, "spec")
    job = spec.get("jobTemplate") or spec
    if job.get("submissionMode") == "HTTPMode":
        job.setdefault("envSecret", _stored.new_variables({}).name)

    try:
        dry_run(trial)
    except ApiError as refusal:
        if "unknown field" in str(refusal) and '.envSecret"' in str(refusal):
            raise Error("the operator is too old for stored code: have it and its CRDs upgraded") from None
        raise


def _keep_others(store: Store, spec: str, brought: str) -> None:
    """Keeps what was stored earlier. For a caller who may not read Secrets, the operator reports what is missing."""
    uris = " ".join(_stored.PACKAGE_URI.findall(spec))
    try:
        with suppress(MissingRight):
            for digest in sorted(set(_stored.DIGEST.findall(uris))):
                if digest not in brought:
                    store.keep_package(digest)
            for name in sorted(set(_stored.ENV_NAME.findall(spec))):
                if name not in brought:
                    store.keep_secret(name)
    except NotFound as missing:
        cure = "build the manifest again from its working_dir and secret_env"
        raise Error(f"the code or the variables that the spec names are not stored here ({missing}): {cure}") from None


def _check_exists(connection: client.ApiClient, namespace: str, wanted: Reference) -> None:
    """Passes over what the caller may not read."""
    core = client.CoreV1Api(connection)
    read = {
        "Secret": core.read_namespaced_secret,
        "ConfigMap": core.read_namespaced_config_map,
        "PersistentVolumeClaim": core.read_namespaced_persistent_volume_claim,
    }[wanted.kind]

    absence = f"there is no {wanted.kind} {wanted.name} in namespace {namespace}"
    try:
        with translated():
            found = read(wanted.name, namespace, _request_timeout=CALL_SECONDS)
    except MissingRight:
        return
    except NotFound:
        if wanted.kind != "PersistentVolumeClaim":
            raise Error(f"{absence}: check the name, or have it created") from None
        warnings.warn(f"{absence}: the pods wait until it is created", stacklevel=5)
        return

    if wanted.key and wanted.key not in (found.data or {}):
        raise Error(f"the Secret {wanted.name} has no key {wanted.key}: add it, or use one of {sorted(found.data or {})}")
