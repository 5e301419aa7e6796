"""What a caller adds to the environment of Ray's processes. The rules are those of the Go package internal/userenv."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from heliostat import _stored, _volumes
from heliostat._marks import Reference, carrying
from heliostat._parts import part, parts
from heliostat.errors import Error

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_.-]{0,252}"
_SECRET = re.compile(
    rf"(?P<whole>{_volumes.OBJECT_NAME})|(?P<variable>{_VARIABLE})=(?P<name>{_volumes.OBJECT_NAME})/(?P<key>[A-Za-z0-9_.-]+)"
)
# A process cannot be given a NUL, and a lone surrogate has no UTF-8.
_UNFIT_CHARACTER = re.compile("[\0\ud800-\udfff]")
_EXPANDED_BY_RAY = re.compile(r"\$(?=[\w{])", re.ASCII)


class Environment:
    """Variables, Secrets and volumes. No error quotes a value, or a malformed name, which may be part of one."""

    def __init__(
        self,
        env: Mapping[str, str] | None,
        secret_env: Mapping[str, str] | None,
        secrets: Sequence[str],
        volumes: Sequence[str],
    ) -> None:
        # An object may hold the plain variables, and may not hold the hidden ones.
        self.plain = _checked_variables("env", env)
        self.hidden = _checked_variables("secret_env", secret_env)
        self.keys: dict[str, Reference] = {}
        self.whole_secrets: list[Reference] = []
        self.volumes = [_volumes.parse(text) for text in _checked_list("volumes", volumes)]
        for text in _checked_list("secrets", secrets):
            self._add_secret(text)

        names = [*self.plain, *self.hidden, *self.keys]
        repeated = sorted({name for name in names if names.count(name) > 1})
        if repeated:
            raise Error(f"{', '.join(repeated)} is in more than one of env, secret_env and secrets: give it once")

    def _add_secret(self, text: str) -> None:
        form = _SECRET.fullmatch(text)
        if not form:
            cure = "write NAME for all its keys, or VARIABLE=NAME/KEY for one. Values of your own go in secret_env"
            raise Error(f"an entry of secrets does not name a Secret: {cure}")
        if form["whole"]:
            self.whole_secrets.append(Reference("Secret", form["whole"]))
        else:
            self.keys[form["variable"]] = Reference("Secret", form["name"], form["key"])

    def needs_pods(self) -> bool:
        return bool(self.keys or self.whole_secrets or self.volumes)

    def add_to_cluster(self, cluster: dict[str, Any]) -> None:
        """Gives everything to each pod."""
        self.add_references(cluster)
        for name, value in sorted(self.plain.items()):
            for pod in pods_of(cluster):
                # Kubernetes would expand $(NAME), and reads $$ as $.
                _set_variable(pod["containers"][0], {"name": name, "value": value.replace("$", "$$")})

    def add_references(self, cluster: dict[str, Any]) -> None:
        """Gives each pod all but the plain variables."""
        if not self.hidden and not self.needs_pods():
            return

        names = [carrying(secret.name, secret) for secret in self.whole_secrets]
        if self.hidden:
            names.append(env_secret_name(self.hidden))

        for pod in pods_of(cluster):
            container = pod["containers"][0]
            for name in names:
                _volumes.put(container.setdefault("envFrom", []), "secretRef", {"secretRef": {"name": name}})
            if container.get("env"):
                # A variable in env would win over the Secret's.
                container["env"] = [own for own in container["env"] if own.get("name") not in self.hidden]

            for variable, entry in sorted(self.keys.items()):
                source = {"secretKeyRef": {"name": carrying(entry.name, entry), "key": entry.key}}
                _set_variable(container, {"name": variable, "valueFrom": source})
            for volume in self.volumes:
                volume.mount_in(pod)

    def remove_from(self, runtime_env: dict[str, Any]) -> None:
        """Takes these variables out of env_vars, which would win over a pod's."""
        own = runtime_env.get("env_vars")
        if isinstance(own, dict):
            for name in (*self.plain, *self.hidden, *self.keys):
                own.pop(name, None)


def env_secret_name(values: Mapping[str, str]) -> str:
    """The name of a new env Secret, which is stored with the object that names it."""
    variables = _stored.new_variables(values)
    return carrying(variables.name, variables)


def take_env_secrets(cluster: dict[str, Any]) -> list[str]:
    """Takes the stored env Secrets out of a cluster's pods, and returns their names."""
    names = []
    for pod in pods_of(cluster):
        sources = pod["containers"][0].get("envFrom", [])
        for source in list(sources):
            name = source.get("secretRef", {}).get("name", "")
            if _stored.ENV_NAME.fullmatch(name):
                sources.remove(source)
                names.append(name)
    return list(dict.fromkeys(names))


def for_ray(variables: Mapping[str, str]) -> dict[str, str]:
    """Keeps values as they are through Ray's expansion of env_vars, which has no escape.

    Ray removes a ${NAME} that is not set, and does not look at the result again, so one of those after each $ hides it.
    """
    return {name: _EXPANDED_BY_RAY.sub("$${HELIOSTAT_UNSET}", value) for name, value in variables.items()}


def templates_of(cluster: dict[str, Any]) -> list[dict[str, Any]]:
    groups = [part(cluster, "headGroupSpec"), *parts(cluster, "workerGroupSpecs")]
    return [part(group, "template") for group in groups if group.get("template")]


def pods_of(cluster: dict[str, Any]) -> list[dict[str, Any]]:
    """The head's comes first. A group with no container is left out, for the validator to refuse."""
    pods = [part(template, "spec") for template in templates_of(cluster)]
    return [pod for pod in pods if parts(pod, "containers")]


def _set_variable(container: dict[str, Any], variable: dict[str, Any]) -> None:
    _volumes.put(container.setdefault("env", []), "name", variable)


def _checked_variables(argument: str, variables: Mapping[str, str] | None) -> dict[str, str]:
    if variables is None:
        return {}
    if not isinstance(variables, Mapping):
        raise Error(f'{argument} is not a dict: write it as in {{"NAME": "value"}}')

    for name, value in variables.items():
        if not isinstance(name, str) or not re.fullmatch(_VARIABLE, name):
            raise Error(f"{argument} has a name that is not valid: use letters, digits and '_', and start with a letter")
        if not isinstance(value, str):
            raise Error(f"{argument}[{name!r}] is a {type(value).__name__}: give a string")
        if _UNFIT_CHARACTER.search(value):
            raise Error(f"{argument}[{name!r}] is not text: encode it, as with base64")
    return dict(variables)


def _checked_list(argument: str, entries: Sequence[str]) -> Sequence[str]:
    if not isinstance(entries, (list, tuple)) or not all(isinstance(entry, str) for entry in entries):
        raise Error(f'{argument} is not a list of strings: write it as in ["..."]')
    return entries
