"""Creating an object or updating it, for the kinds that take new code."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from http import HTTPStatus

from heliostat import _cargo, _owner, _parts
from heliostat._store import Store
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, NotFound
from heliostat.resource import CONFLICT_TRIES, Resource


class Deployable(Resource):
    def _name_to_deploy(self, manifest: Manifest) -> str:
        kind = str(manifest.get("kind"))
        if f"{kind.lower()}s" != self._plural:
            raise Error(f"the manifest's kind is {kind}, and this method is for {self._plural}: use that kind's method")
        return str(_parts.part(manifest, "metadata").get("name", ""))

    def _find(self, name: str) -> Manifest | None:
        try:
            return self._get_to_edit(name)
        except NotFound:
            return None

    def _get_to_edit(self, name: str) -> Manifest:
        found = self.get(name)
        if found["metadata"].get("deletionTimestamp"):
            raise Error(f"{self._plural}/{name} is being deleted: try again once it is gone")
        return found

    def _updated(self, current: Manifest, manifest: Manifest, defaults: bool) -> Manifest:
        """The current object with the manifest's labels, annotations and fields of the spec. Its owner stays."""
        updated = deepcopy(current)
        spec = _parts.part(self._with_defaults(manifest, defaults), "spec")
        updated["spec"].update(_cargo.reuse_variables(Store(self._connection, self._namespace), spec, current["spec"]))

        for marks in ("labels", "annotations"):
            for key, value in _parts.part(manifest, "metadata", marks).items():
                if key != _owner.ANNOTATION:
                    _parts.ensure_part(updated, "metadata", marks)[key] = value
        return updated

    def _despite_conflicts(self, name: str, write: Callable[[], Manifest]) -> Manifest:
        """Repeats a reading and a write while somebody else writes in between."""
        for _ in range(CONFLICT_TRIES):
            try:
                return write()
            except ApiError as refusal:
                if refusal.code != HTTPStatus.CONFLICT:
                    raise
        raise ApiError(f"{self._plural}/{name} keeps changing: try again", HTTPStatus.CONFLICT.value)
