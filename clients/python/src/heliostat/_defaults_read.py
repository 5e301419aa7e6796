"""Reads a team's defaults from its namespace. The rules are those of the Go package internal/teamdefaults."""

from __future__ import annotations

import warnings
from collections import Counter
from http import HTTPStatus
from typing import Any

import yaml
from kubernetes import client

from heliostat._defaults_check import Checker
from heliostat._timeouts import CALL_SECONDS
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, translated

_CONFIG_MAP = "ray-defaults"
_KEY = "defaults.yaml"


def read(connection: client.ApiClient, namespace: str) -> Manifest | None:
    """The defaults, or None if there is no ConfigMap or no right to read it."""
    source = f"the team's defaults (ConfigMap {_CONFIG_MAP} in namespace {namespace})"
    try:
        with translated():
            stored = client.CoreV1Api(connection).read_namespaced_config_map(
                _CONFIG_MAP, namespace, _request_timeout=CALL_SECONDS
            )
    except ApiError as refusal:
        if refusal.code in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
            return None
        raise ApiError(f"reading {source}: {refusal}", refusal.code) from None

    text = (stored.data or {}).get(_KEY)
    if text is None:
        raise Error(f"{source}: data has no key {_KEY}: put the defaults under that key")
    return parse(text, source)


def parse(text: str, source: str) -> Manifest:
    """The known fields of defaults.yaml. An unknown one is only a warning, since it may be a newer chart's."""
    try:
        document = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise Error(f"{source}: {_KEY} is not valid YAML: correct it: {error}") from None

    checker = Checker()
    defaults = checker.defaults({} if document is None else document)
    if checker.faults:
        raise Error(f"{source}: {'; '.join(checker.faults)}")
    for field in checker.unknown:
        warnings.warn(f'{source}: unknown field "{field}" is ignored', stacklevel=4)
    return defaults


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    """Refuses a repeated key, of which PyYAML would keep the last without a word."""

    def compose_mapping_node(self, anchor: str | None) -> Any:
        node = super().compose_mapping_node(anchor)
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        for key, count in Counter(keys).items():
            if count > 1:
                raise yaml.YAMLError(f'the key "{key}" is repeated')
        return node
