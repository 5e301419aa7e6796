"""Puts local code and a caller's environment into the spec of a job or a service."""

from __future__ import annotations

import datetime
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from heliostat._environment import Environment, env_secret_name, for_ray
from heliostat._local_code import LocalCode, parse_mapping
from heliostat._marks import carrying
from heliostat._pooled import pool_of
from heliostat.errors import Error

# A Serve config in YAML or JSON has a space or a brace.
_ONE_WORD = re.compile(r"[^\s{]+")
_IMPORT_PATH = re.compile(r"[\w-]+(\.[\w-]+)*[:.]\w+")


def fill_job(spec: dict[str, Any], runtime_env: Mapping[str, Any] | None, code: LocalCode, environment: Environment) -> None:
    if "runtimeEnvYAML" in spec and (code.working_dir or environment.plain):
        raise Error("runtimeEnvYAML is taken as it is written, so working_dir and env cannot go with it: pass it as runtime_env")

    env = _plain_copy(runtime_env or {})
    if code.working_dir:
        env["working_dir"] = code.working_dir
    # In another mode, the paths are those of whoever submits.
    if code.working_dir or spec["submissionMode"] == "HTTPMode":
        code.pack(env)
    environment.remove_from(env)
    if environment.plain:
        env["env_vars"] = {**(env.get("env_vars") or {}), **for_ray(environment.plain)}
    if env and "runtimeEnvYAML" not in spec:
        spec["runtimeEnvYAML"] = carrying(_as_json(env), *code.packages)

    hidden = dict(code.credentials)
    if spec.get("rayClusterSpec"):
        environment.add_references(spec["rayClusterSpec"])
    elif environment.needs_pods() and pool_of(spec):
        raise Error("a job cannot add secrets or volumes to the pods of a pool, which are running: give them to its cluster(…)")
    elif environment.needs_pods():
        raise Error("a job cannot add secrets or volumes to the pods of an existing cluster: give them to cluster(…)")
    else:
        hidden.update(for_ray(environment.hidden))

    if hidden and "envSecret" in spec:
        raise Error("a job can have only one envSecret: leave it out, or give no secret variables")
    if hidden:
        spec["envSecret"] = env_secret_name(hidden)

    modes = ["HTTPMode"] if hidden else ["HTTPMode", "K8sJobMode"]
    if (hidden or code.packages) and spec["submissionMode"] not in modes:
        raise Error(f"a job in {spec['submissionMode']} cannot be given what is stored for it: leave out submissionMode")


def serve_config(
    given: str | Mapping[str, Any], runtime_env: Mapping[str, Any] | None, code: LocalCode, environment: Environment
) -> str:
    """The text of a Serve config. It adds the credentials of the requirements to the environment."""
    if not isinstance(given, str):
        config = _plain_copy(given)
    elif _ONE_WORD.fullmatch(given):
        config = _config_of_one_application(given)
    elif code.working_dir or runtime_env:
        config = _plain_copy(parse_mapping(given, "serve_config"))
    else:
        return given

    for application in _mappings_in(config, "applications"):
        shared = {"working_dir": code.working_dir} if code.working_dir else {}
        env = {**_plain_copy(runtime_env or {}), **shared, **_runtime_env_of(application)}
        if env:
            application["runtime_env"] = env

        options = [deployment.get("ray_actor_options") or {} for deployment in _mappings_in(application, "deployments")]
        for each in [env, *map(_runtime_env_of, options)]:
            code.pack(each)
            environment.remove_from(each)

    environment.hidden.update(code.credentials)
    return carrying(_as_json(config), *code.packages)


def _config_of_one_application(import_path: str) -> dict[str, Any]:
    names_a_file = import_path.partition(":")[0].endswith((".py", ".yaml", ".yml", ".json"))
    if names_a_file or not _IMPORT_PATH.fullmatch(import_path):
        cure = "for the variable app in src/main.py, write src.main:app, and for a Serve config pass the file's text"
        raise Error(f"{import_path!r} is not an import path: {cure}")
    return {"applications": [{"name": "default", "route_prefix": "/", "import_path": import_path}]}


def _runtime_env_of(parent: dict[str, Any]) -> dict[str, Any]:
    env = parent.get("runtime_env") or {}
    if not isinstance(env, dict):
        raise Error('a runtime_env in serve_config is not a mapping: write it as in {"working_dir": "src"}')
    return env


def _mappings_in(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Any other entry is for Serve to refuse."""
    entries = parent.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _plain_copy(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with lists for tuples and text for paths, in which no part is shared."""
    return dict(json.loads(_as_json(dict(mapping))))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_as_text)


def _as_text(value: object) -> str:
    # PyYAML makes a date of 2027-01-01.
    if isinstance(value, (os.PathLike, datetime.date)):
        return str(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
