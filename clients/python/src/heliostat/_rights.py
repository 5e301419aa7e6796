"""Asks Kubernetes about the caller's rights, so that a method of several calls does not stop half-way."""

from __future__ import annotations

from collections.abc import Sequence

import urllib3
from kubernetes import client

from heliostat._timeouts import CALL_SECONDS
from heliostat.errors import MissingRight


def require(connection: client.ApiClient, namespace: str, group: str, plural: str, name: str, verbs: Sequence[str]) -> None:
    """Raises MissingRight with all the verbs that the caller may not use on a Ray object."""
    _require(connection, {"group": group, "resource": plural, "namespace": namespace, "name": name}, verbs)


def require_to_store(connection: client.ApiClient, namespace: str) -> None:
    """The patch calls off the deletion of what was stored earlier."""
    _require(connection, {"resource": "secrets", "namespace": namespace}, ["get", "create", "patch"])


def require_to_exec(connection: client.ApiClient, namespace: str) -> None:
    _require(connection, {"resource": "pods", "subresource": "exec", "namespace": namespace}, ["get"])


def _require(connection: client.ApiClient, target: dict[str, str], verbs: Sequence[str]) -> None:
    resource = "/".join(target[key] for key in ("resource", "subresource") if key in target)
    missing = [f"{verb} {resource}" for verb in verbs if _is_denied(connection, {**target, "verb": verb})]
    if missing:
        raise MissingRight._of(missing, target["namespace"])


def _is_denied(connection: client.ApiClient, attributes: dict[str, str]) -> bool:
    question = {"spec": {"resourceAttributes": attributes}}
    try:
        review = client.AuthorizationV1Api(connection).create_self_subject_access_review(question, _request_timeout=CALL_SECONDS)
    except (client.ApiException, urllib3.exceptions.HTTPError):
        # An unanswered question is no refusal. The call itself is still checked.
        return False
    return not review.status.allowed
