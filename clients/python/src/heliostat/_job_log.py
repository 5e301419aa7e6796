"""A job's log: from Ray while its cluster answers, and then from the history or the saved result."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from http import HTTPStatus
from typing import Any

import websocket
from kubernetes import client

from heliostat import _channel, _job_history, _saved_log, states
from heliostat._dashboard import JobInRay, id_of
from heliostat._job_copies import CRON_JOB_LABEL, LOG_WANTED
from heliostat._job_history import JobHistory
from heliostat._parts import part
from heliostat._past_run import RecordedLog
from heliostat._pooled import pool_of
from heliostat.builders import Manifest
from heliostat.errors import ApiError, Error, MissingRight, NotFound, Timeout
from heliostat.resource import Resource

POLL_SECONDS = 1.0
# The stream of an attempt that is over may be silent for this long. Ray's own pauses are shorter.
_DRAIN_SECONDS = 10
# The log of an attempt that is over is asked for this often, before the saved one has to do.
_LAST_TRIES = 2
_MAX_LINE = 1 << 20

_UNREACHABLE: tuple[type[Exception], ...] = (ApiError, *_channel.BROKEN)
_ONLY_THE_END = "the saved log has only the last 500 lines or 64 KiB"
_SAVED_INSTEAD = "the saved log has to do, since the recorded one cannot be read"
LACKS_END = "the log may lack its end: the job had not been seen to end when it was last read"


def read(connection: client.ApiClient, history: JobHistory, job: Manifest) -> str:
    """It is empty for a job that Ray does not have yet."""
    status = part(job, "status")
    failure = None
    if status.get("jobStatus") and status.get("rayClusterName"):
        try:
            return JobInRay(connection, job).log()
        except _UNREACHABLE as error:
            failure = error

    saved = _saved_log.read(connection, job)
    recorded = history.latest_log(job)
    if recorded and not _saved_is_better(job, saved, recorded):
        try:
            text = recorded.text()
        except Error as error:
            if saved is None:
                raise
            _warn(job, f"{_SAVED_INSTEAD}: {error}")
        else:
            _job_history.announce_log(recorded)
            cursor = _saved_log.Cursor()
            return cursor.take(text) + _beyond_recorded(job, recorded, saved, cursor)

    if saved is None and isinstance(failure, MissingRight):
        raise failure
    if saved is None and failure:
        raise Error(f"rayjobs/{job['metadata']['name']} has no saved log, and the live one cannot be read: {failure}")
    if saved is None:
        return ""

    if saved.cluster != status.get("rayClusterName"):
        _warn(job, "this is the saved log of an earlier attempt")
    if saved.may_lack_start():
        _warn(job, _ONLY_THE_END)
    if saved.lacks_end:
        _warn(job, LACKS_END)
    return saved.text


def _saved_is_better(job: Manifest, saved: _saved_log.SavedLog | None, recorded: RecordedLog) -> bool:
    """The recorder may be behind the operator, or have missed the attempt."""
    if saved is None or saved.cluster != part(job, "status").get("rayClusterName"):
        return False
    is_whole = not saved.lacks_end and not saved.may_lack_start()
    return saved.cluster != recorded.attempt.get("cluster") or (is_whole and recorded.may_lack_end())


def _beyond_recorded(job: Manifest, recorded: RecordedLog, saved: _saved_log.SavedLog | None, cursor: _saved_log.Cursor) -> str:
    """What the saved log adds to a recorded one, which has gone through the cursor."""
    if not recorded.may_lack_end():
        return ""
    if saved is None or saved.cluster != recorded.attempt.get("cluster"):
        _warn(job, LACKS_END)
        return ""
    return _rest_of_saved(job, saved, cursor)


def _rest_of_saved(job: Manifest, saved: _saved_log.SavedLog, cursor: _saved_log.Cursor) -> str:
    if saved.lacks_end:
        _warn(job, LACKS_END)
    rest = cursor.rest_of(saved)
    if rest is not None:
        return rest
    # An early copy may be older than what was passed on.
    if saved.lacks_end and cursor.has_begun():
        return ""
    _warn(job, f"lines may be missing, since {_ONLY_THE_END}")
    line_end = "\n" if cursor.is_within_a_line() else ""
    return line_end + _saved_log.with_plain_line_ends(saved.text)


class Follower:
    """Stays with a job through its attempts and suspensions, until it has ended."""

    def __init__(
        self, connection: client.ApiClient, jobs: Resource, history: JobHistory, job: Manifest, timeout: float | None
    ) -> None:
        self._connection = connection
        self._jobs = jobs
        self._history = history
        self._job = job
        self._name = job["metadata"]["name"]
        self._timeout = timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._holds = _cluster_may_go(job) and not self._status().get("endTime")
        self._may_ask_ray = True
        # This is the number of the latest attempt whose log is done with.
        self._read = _attempt_of(job) - 1
        # This tells that Ray has given all of that log, and no attempt has begun since.
        self._saw_the_end = False

    def lines(self) -> Generator[str, None, None]:
        try:
            self._hold(str(self._read + 1))
            while True:
                if self._has_unread_attempt():
                    yield from self._lines_of_attempt()
                elif self._status().get("endTime"):
                    return
                else:
                    self._raise_if_invalid()
                    self._pause()
        except NotFound:
            # A job can delete itself as it ends.
            self._holds = False
            if not self._saw_the_end and not self._status().get("endTime"):
                raise
        finally:
            self._hold(None)

    def _status(self) -> Manifest:
        return part(self._job, "status")

    def _hold(self, first_unread: str | None) -> None:
        """Asks the operator to keep the cluster of each unread attempt a little. The log can be followed without that."""
        if self._holds:
            with suppress(*_UNREACHABLE):
                self._jobs.patch(self._name, {"metadata": {"annotations": {LOG_WANTED: first_unread}}})

    def _has_unread_attempt(self) -> bool:
        status = self._status()
        may_be_in_ray = status.get("jobDeploymentStatus") != "Initializing" and status.get("rayClusterName") and id_of(self._job)
        return _attempt_of(self._job) > self._read and bool(may_be_in_ray)

    def _raise_if_invalid(self) -> None:
        if self._status().get("jobDeploymentStatus") == "ValidationFailed":
            states.succeeded(self._job)

    def _pause(self) -> None:
        time.sleep(POLL_SECONDS)
        self._refresh()

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise Timeout(f"following rayjobs/{self._name} timed out after {self._timeout} s: {states.cause(self._job)}")

    def _refresh(self) -> None:
        """It outlasts a restart of the API server."""
        self._check_time()
        try:
            fresh = self._jobs.get(self._name)
        except _UNREACHABLE as error:
            if isinstance(error, ApiError) and error.code in (
                HTTPStatus.UNAUTHORIZED,
                HTTPStatus.FORBIDDEN,
                HTTPStatus.NOT_FOUND,
            ):
                raise
            return
        if fresh["metadata"]["uid"] != self._job["metadata"]["uid"]:
            raise NotFound(f"rayjobs/{self._name} was deleted, and another job has its name", HTTPStatus.NOT_FOUND.value)
        self._job = fresh

    def _lines_of_attempt(self) -> Iterator[str]:
        number = _attempt_of(self._job)
        for failed in self._status().get("failedAttempts", []):
            if self._read < failed["attempt"] < number and "exitCode" in failed:
                _warn(self._job, f"the log of attempt {failed['attempt']} is missing: its cluster had gone before it was read")

        self._saw_the_end = False
        with closing(self._text_of_attempt()) as text:
            yield from split_into_lines(text)
        self._read = number
        self._hold(str(number + 1))

    def _text_of_attempt(self) -> Generator[str, None, None]:
        attempt = self._job
        cursor = _saved_log.Cursor()
        tries_left = _LAST_TRIES
        while _is_same_attempt(self._job, attempt):
            attempt = self._job
            is_over = not _is_running(attempt)
            ray_has_it = self._status().get("jobStatus") or attempt["spec"].get("submissionMode") == "InteractiveMode"

            if ray_has_it and self._may_ask_ray and tries_left > 0:
                if is_over:
                    tries_left -= 1
                self._saw_the_end = yield from self._stream(attempt, cursor)
                if self._saw_the_end:
                    return
            elif is_over and not self._status().get("savingResult"):
                break
            self._pause()
        yield from self._rest_without_ray(attempt, cursor)

    def _stream(self, attempt: Manifest, cursor: _saved_log.Cursor) -> Generator[str, None, bool]:
        """Yields what is new in Ray's log, and returns whether that was all of it."""
        try:
            in_ray = JobInRay(self._connection, attempt)
            socket = in_ray.open_log()
            try:
                cursor.restart()
                was_closed = yield from self._copy(socket, attempt, cursor)
            finally:
                socket.shutdown()
            # A head that is being deleted closes the stream as if it were whole.
            return was_closed and in_ray.has_ended() and in_ray.cluster_stays()
        except Timeout:
            raise
        except _UNREACHABLE as error:
            if isinstance(error, ApiError) and error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                _warn(attempt, f"only the end of the log follows, once an attempt has ended, since {error}")
                self._may_ask_ray = False
            return False

    def _copy(self, socket: Any, attempt: Manifest, cursor: _saved_log.Cursor) -> Generator[str, None, bool]:
        """Returns whether Ray closed the stream. That of a lost head only falls silent."""
        socket.settimeout(2 * POLL_SECONDS)
        last_heard = time.monotonic()
        while True:
            self._check_time()
            try:
                message = _channel.receive(socket)
            except websocket.WebSocketTimeoutException:
                self._refresh()
                is_over = not _is_same_attempt(self._job, attempt) or not _is_running(self._job)
                if is_over and time.monotonic() - last_heard > _DRAIN_SECONDS:
                    return False
                continue

            if message is None:
                return True
            yield cursor.take(message.decode(errors="replace"))
            last_heard = time.monotonic()

    def _rest_without_ray(self, attempt: Manifest, cursor: _saved_log.Cursor) -> Iterator[str]:
        saved = _saved_log.read(self._connection, attempt)
        if saved and saved.cluster != attempt["status"]["rayClusterName"]:
            saved = None

        saved_will_do = saved and not saved.lacks_end and cursor.rest_of(saved) is not None
        recorded = None if saved_will_do else self._history.log_of_attempt(attempt)
        if recorded and _can_go_on_with(cursor, recorded):
            _job_history.announce_log(recorded)
            try:
                yield from cursor.take_by_lines(recorded.pieces())
            except ApiError as error:
                if saved is None:
                    raise
                _warn(attempt, f"{_SAVED_INSTEAD}: {error}")
                yield _rest_of_saved(attempt, saved, cursor)
            else:
                yield _beyond_recorded(attempt, recorded, saved, cursor)
        elif saved:
            yield _rest_of_saved(attempt, saved, cursor)
        elif attempt["status"].get("jobStatus"):
            _warn(attempt, "the log may be incomplete, since its cluster cannot be reached and none was saved")


def _can_go_on_with(cursor: _saved_log.Cursor, recorded: RecordedLog) -> bool:
    """The two are joined by their count of lines, which masking does not change and a gap does."""
    is_whole = not recorded.may_lack_end() and not recorded.file.get("omitted")
    return is_whole or not cursor.has_begun()


def split_into_lines(texts: Iterable[str]) -> Generator[str, None, None]:
    unfinished = ""
    for text in texts:
        *lines, unfinished = (unfinished + text).split("\n")
        yield from lines
        if len(unfinished) > _MAX_LINE:
            yield unfinished
            unfinished = ""
    if unfinished:
        yield unfinished


def _attempt_of(job: Manifest) -> int:
    status = part(job, "status")
    return int(status.get("attempt") or status.get("failed", 0) + 1)


def _is_same_attempt(job: Manifest, other: Manifest) -> bool:
    same_cluster = part(job, "status").get("rayClusterName") == part(other, "status").get("rayClusterName")
    return same_cluster and _attempt_of(job) == _attempt_of(other)


def _is_running(job: Manifest) -> bool:
    return part(job, "status").get("jobDeploymentStatus") in ("Running", "Waiting")


def _cluster_may_go(job: Manifest) -> bool:
    """Whether an attempt's end can delete its cluster. A cron job's history limit can delete the whole run."""
    spec = job["spec"]
    retries = spec.get("backoffLimit") or spec.get("failurePolicy")
    deletes = spec.get("shutdownAfterJobFinishes") or spec.get("deletionStrategy") or pool_of(spec)
    return bool(retries or deletes or CRON_JOB_LABEL in part(job, "metadata", "labels"))


def _warn(job: Manifest, message: str) -> None:
    warnings.warn(f"rayjobs/{job['metadata']['name']}: {message}", stacklevel=4)
