"""Who made an object."""

from __future__ import annotations

import urllib3
from kubernetes import client

from heliostat._parts import ensure_part, part
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, translated

ANNOTATION = "heliostat.ray.io/owner"


def owner_of(found: Manifest) -> str:
    """The Kubernetes user name of whoever made an object. It is empty if the object does not say."""
    return str(part(found, "metadata", "annotations").get(ANNOTATION, ""))


def caller(connection: client.ApiClient) -> str:
    """The user name behind a connection's credentials."""
    with translated():
        review = client.AuthenticationV1Api(connection).create_self_subject_review({}, _request_timeout=CALL_SECONDS)
    user = review.status and review.status.user_info
    if not user or not user.username:
        raise ApiError("the credentials have no user name")
    return str(user.username)


def stamp(connection: client.ApiClient, manifest: Manifest) -> None:
    """Makes the caller the owner of an object that is about to be created, in place."""
    try:
        name = caller(connection)
    except (ApiError, urllib3.exceptions.HTTPError):
        # A name that came with the manifest may be somebody else's.
        part(manifest, "metadata", "annotations").pop(ANNOTATION, None)
        return
    ensure_part(manifest, "metadata", "annotations")[ANNOTATION] = name


def chosen(connection: client.ApiClient, owner: str | None, mine: bool) -> str | None:
    """The owner that a list's two arguments choose, or None for any."""
    if not mine:
        return owner
    if owner is not None:
        raise Error("owner and mine both choose an owner: pass only one of them")
    try:
        return caller(connection)
    except ApiError as refusal:
        raise ApiError(f"Kubernetes does not say who you are ({refusal}): pass owner instead of mine", refusal.code) from None
