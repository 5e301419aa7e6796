"""Jobs that go straight to a cluster's Ray, with no RayJob."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from python_apiserver_client.params import _wire

_UNSET = -1.0


@dataclass
class RayJobRequest(_wire.Message):
    """`runtime_env` is YAML or JSON text. `num_cpu`, `num_gpu` and `resources` are reserved for the entrypoint."""

    entrypoint: str
    submission_id: str | None = None
    runtime_env: str | None = None
    metadata: dict[str, str] | None = None
    num_cpu: float | None = _UNSET
    num_gpu: float | None = _UNSET
    resources: Mapping[str, str | float] | None = None

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            entrypoint=self.entrypoint,
            submissionId=self.submission_id,
            runtimeEnv=self.runtime_env,
            metadata=self.metadata,
            entrypointNumCpus=_if_positive(self.num_cpu),
            entrypointNumGpus=_if_positive(self.num_gpu),
            entrypointResources=_amounts_as_text(self.resources),
        )


@dataclass(init=False)
class RayJobInfo(_wire.Message):
    """What Ray knows about a job, read from the API's JSON object. Times are local, like `datetime.now()`."""

    entrypoint: str
    job_id: str
    submission_id: str
    status: str
    message: str
    error_type: str
    start_time: datetime | None
    end_time: datetime | None
    metadata: dict[str, str]
    runtime_env: dict[str, str]

    def __init__(self, dst: _wire.Json) -> None:
        self.entrypoint = dst.get("entrypoint", "")
        self.job_id = dst.get("jobId", "")
        self.submission_id = dst.get("submissionId", "")
        self.status = dst.get("status", "")
        self.message = dst.get("message", "")
        self.error_type = dst.get("errorType", "")
        self.start_time = _decode_time(dst.get("startTime"))
        self.end_time = _decode_time(dst.get("endTime"))
        self.metadata = dst.get("metadata") or {}
        self.runtime_env = dst.get("runtimeEnv") or {}

    def to_dict(self) -> _wire.Json:
        return _wire.encode(
            entrypoint=self.entrypoint,
            jobId=self.job_id,
            submissionId=self.submission_id,
            status=self.status,
            message=self.message,
            errorType=self.error_type,
            startTime=_encode_time(self.start_time),
            endTime=_encode_time(self.end_time),
            metadata=self.metadata,
            runtimeEnv=self.runtime_env,
        )


def job_request_decoder(dst: _wire.Json) -> RayJobRequest:
    return RayJobRequest(
        entrypoint=dst.get("entrypoint", ""),
        submission_id=dst.get("submissionId"),
        runtime_env=dst.get("runtimeEnv"),
        metadata=dst.get("metadata"),
        num_cpu=float(dst.get("entrypointNumCpus", _UNSET)),
        num_gpu=float(dst.get("entrypointNumGpus", _UNSET)),
        resources=dst.get("entrypointResources"),
    )


def _if_positive(amount: float | None) -> float | None:
    return amount if amount is not None and amount > 0 else None


def _amounts_as_text(amounts: Mapping[str, str | float] | None) -> dict[str, str] | None:
    return None if amounts is None else {name: str(amount) for name, amount in amounts.items()}


def _decode_time(value: str | int | None) -> datetime | None:
    """A time is Unix milliseconds. Like every 64-bit number, it travels as text."""
    milliseconds = int(value or 0)
    return datetime.fromtimestamp(milliseconds / 1000) if milliseconds else None


def _encode_time(time: datetime | None) -> str | None:
    return None if time is None else str(round(time.timestamp() * 1000))
