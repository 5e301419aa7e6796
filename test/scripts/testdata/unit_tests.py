"""Tests of the embedded scripts, which are read from the working directory. Files, clock, network and Ray are stand-ins."""

import ast
import base64
import io
import os
import socket
import sys
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

SOURCES = {path.stem: path.read_text() for path in Path().glob("*.py")}


class ScriptTest(unittest.TestCase):
    def setUp(self):
        self.files = {}
        self.log = io.StringIO()
        self.stdout = io.StringIO()
        self.now = 0.0
        # Each event happens once the clock has reached its time.
        self.events = {}
        self.ray = mock.MagicMock()

        modules = ("ray", "ray._raylet", "ray._private.gcs_utils")
        self.patch(mock.patch.dict(sys.modules, dict.fromkeys(modules, self.ray)))
        self.patch(mock.patch.dict(os.environ, clear=True))
        self.patch(mock.patch.multiple(sys, stdout=self.stdout, stderr=self.log))
        self.patch(mock.patch.multiple("time", time=lambda: self.now, monotonic=lambda: self.now, sleep=self.sleep))
        self.socket = self.patch(mock.patch("socket.socket")).return_value.__enter__.return_value
        self.connect = self.patch(mock.patch("socket.create_connection"))
        self.resolve = self.patch(mock.patch("socket.getaddrinfo"))

    def patch(self, patcher):
        self.addCleanup(patcher.stop)
        return patcher.start()

    def sleep(self, seconds):
        self.now += seconds
        self.assertLess(self.now, 1000, "the script does not end")
        for due in [due for due in self.events if due <= self.now]:
            self.events.pop(due)()

    def open(self, path, mode="r"):
        if mode == "a":
            return mock.MagicMock(**{"__enter__.return_value": self.log})
        if path not in self.files:
            raise FileNotFoundError(path)
        return io.StringIO(self.files[path])

    def load(self, script, name="imported"):
        namespace = {"__name__": name, "open": self.open}
        exec(SOURCES[script], namespace)
        return SimpleNamespace(**namespace)

    def run_script(self, script, *arguments):
        with mock.patch.object(sys, "argv", ["-c", *arguments]):
            self.load(script, "__main__")


class EmbeddingTest(unittest.TestCase):
    def test_scripts_parse_as_python_3_8(self):
        for source in SOURCES.values():
            ast.parse(source, feature_version=(3, 8))

    def test_kubelet_finds_nothing_to_expand_in_unescaped_scripts(self):
        for script in ("wait", "drain", "cleanup"):
            self.assertNotRegex(SOURCES[script], r"\$[$(]")


class WaitTest(ScriptTest):
    OURS = "c-workers.ns.svc.cluster.local"
    THEIRS = "theirs.ns.svc.cluster.local"

    def setUp(self):
        super().setUp()
        self.files = {"/etc/hosts": "127.0.0.1 localhost\n\n", "/etc/resolv.conf": "search x\nnameserver 127.0.0.53\n"}
        self.published = lambda query: True
        self.socket.recv.side_effect = self.answer_dns
        self.resolve.return_value = [(socket.AF_INET, 0, 0, "", ("127.0.0.9", 0))]
        self.connect.return_value.recv.return_value = b"\0\0\0\4"
        self.patch(mock.patch("socket.gethostname", return_value="w"))

    def answer_dns(self, _size):
        query = self.socket.send.call_args.args[0]
        return b"id\x81\x80" if self.published(query) else b"id\x81\x83"

    def deliver_certificate(self, content):
        self.files["/etc/ray/tls/tls.crt"] = f"-----BEGIN-----\n{base64.b64encode(content).decode()}\n-----END-----"

    def test_last_well_formed_address_counts(self):
        self.run_script("wait", "gcs=first:1", "gcs=[::1]:2", "gcs=auto", "gcs=:3")
        self.connect.assert_called_once_with((b"::1", 2), timeout=3)

    def test_name_is_not_looked_up_before_it_is_published(self):
        self.published = lambda query: self.now >= 40
        self.run_script("wait", "gcs=head.ns.svc.cluster.local:6379")
        self.connect.assert_called_once()
        self.assertEqual(self.log.getvalue().count("no DNS record yet"), 2, "it is said again after 30 s")

        types = [call.args[0][-4:-2] for call in self.socket.send.call_args_list[-20:]]
        self.assertEqual(len(set(types)), 20, "a repeated type would get the cached failure")

    def test_hosts_file_overrides_dns(self):
        self.published = lambda query: False
        self.files["/etc/hosts"] += "127.0.0.2 head.ns.svc.cluster.local\n"
        self.run_script("wait", "gcs=head.ns.svc.cluster.local:6379")
        self.assertEqual(self.now, 0)

    def test_other_server_is_not_taken_for_the_gcs(self):
        self.connect.return_value.recv.side_effect = [b"HTTP/1.1 400", b"\0\0\0\4"]
        self.run_script("wait", "gcs=head:6379")
        self.assertIn("something answers, but not the GCS", self.log.getvalue())

    def test_head_waits_until_its_name_is_its_own(self):
        self.socket.bind.side_effect = [OSError(), None]
        self.run_script("wait", "head=head.ns.svc.cluster.local")
        self.assertIn("it still points to an earlier pod", self.log.getvalue())

    def test_worker_prints_the_planned_name(self):
        self.run_script("wait", f"worker=w.{self.OURS}", f"domain={self.OURS}")
        self.assertEqual(self.stdout.getvalue(), f"w.{self.OURS}\n")

    def test_worker_in_another_subdomain_waits_for_a_certificate(self):
        os.environ["RAY_TLS_SERVER_CERT"] = "/etc/ray/tls/tls.crt"
        self.files["/etc/hosts"] += f"127.0.0.9 w.{self.THEIRS} w\n"
        self.events[5] = lambda: self.deliver_certificate(f"*.{self.THEIRS}".encode())
        self.run_script("wait", f"worker=w.{self.OURS}", f"domain={self.OURS}")
        self.assertEqual(self.stdout.getvalue(), f"w.{self.THEIRS}\n")
        self.assertGreaterEqual(self.now, 5)

    def test_worker_falls_back_on_its_address_after_ten_seconds(self):
        self.files["/etc/hosts"] += f"127.0.0.9 w.{self.THEIRS} w\n"
        self.published = lambda query: b"theirs" not in query
        self.run_script("wait", f"worker=w.{self.OURS}", f"domain={self.OURS}")
        self.assertEqual(self.stdout.getvalue(), f"127-0-0-9.{self.OURS}\n")
        self.assertAlmostEqual(self.now, 10, delta=0.3)

    def test_certificate_must_have_every_address(self):
        os.environ["RAY_TLS_SERVER_CERT"] = "/etc/ray/tls/tls.crt"
        v4 = b"\x87\x04\x7f\0\0\x09"
        v6 = b"\x87\x10" + bytes(15) + b"\1"
        self.events[1] = lambda: self.deliver_certificate(v4)
        self.events[2] = lambda: self.deliver_certificate(v4 + v6)
        self.run_script("wait", "ips=127.0.0.9,::1")
        self.assertAlmostEqual(self.now, 2, delta=0.1)


class DrainTest(ScriptTest):
    def setUp(self):
        super().setUp()
        self.patch(mock.patch("os.listdir", return_value=["self", "1", "5", "7"]))
        self.files = {
            "/proc/1/cmdline": "bash\0--node_id=other\0",
            "/proc/7/cmdline": "/ray/raylet\0--gcs-address=[::1]:6379\0--node_id=abc\0",
        }
        self.drain_node = self.ray.GcsClient.return_value.drain_node
        self.drain_node.return_value = (True, "")

    def test_drain_is_requested_once_and_ends_with_the_raylet(self):
        self.events[20] = self.files.clear
        self.run_script("drain", "300")
        self.connect.assert_called_with(("::1", 6379), timeout=2)
        self.ray.GcsClient.assert_called_once_with(address="[::1]:6379")
        self.drain_node.assert_called_once_with("abc", 2, "its pod is being deleted", 300_000)
        self.assertEqual(self.log.getvalue(), "Drain: this node takes no new work\n")
        self.assertEqual(self.now, 20)

    def test_request_is_repeated_until_accepted(self):
        self.drain_node.side_effect = [RuntimeError("no GCS"), (False, "not now"), (True, "")]
        self.run_script("drain", "300")
        self.assertEqual(self.drain_node.call_count, 3)
        self.assertRegex(self.log.getvalue(), "no GCS\n.*not now\n.*no new work\n.*stopping with work left\n")
        self.assertEqual(self.now, 301)

    def test_gcs_that_has_gone_is_awaited_for_a_minute(self):
        self.connect.side_effect = ConnectionRefusedError()
        self.run_script("drain", "300")
        self.drain_node.assert_not_called()
        self.assertEqual(self.now, 61)


class CleanupTest(ScriptTest):
    def clean(self, **variables):
        os.environ.update(variables, RAY_external_storage_namespace="uid")
        with self.assertRaises(SystemExit) as ending:
            self.run_script("cleanup")
        return ending.exception.code

    def test_first_address_is_used_without_a_username(self):
        self.assertEqual(self.clean(RAY_REDIS_ADDRESS="one ,two:1"), 0)
        self.ray.cleanup_redis_storage.assert_called_once_with(
            host="one", port=6379, password="", use_ssl=False, storage_namespace="uid"
        )

    def test_credentials_come_from_the_url(self):
        self.clean(RAY_REDIS_ADDRESS="rediss://me:p%40ss@host:7")
        self.ray.cleanup_redis_storage.assert_called_once_with(
            host="host", port=7, username="me", password="p@ss", use_ssl=True, storage_namespace="uid"
        )

    def test_variables_override_the_url(self):
        self.clean(RAY_REDIS_ADDRESS="redis://me:old@host", REDIS_USERNAME="you", REDIS_PASSWORD="new")
        arguments = self.ray.cleanup_redis_storage.call_args.kwargs
        self.assertEqual((arguments["username"], arguments["password"]), ("you", "new"))

    def test_failure_fails_the_job(self):
        self.ray.cleanup_redis_storage.return_value = False
        self.assertEqual(self.clean(RAY_REDIS_ADDRESS="host"), 1)


class DisconnectTest(ScriptTest):
    def test_each_proxy_closes_its_connections(self):
        class Server:
            config = SimpleNamespace(encoded_headers=[])

        server = Server()
        sys.modules["uvicorn"] = SimpleNamespace(Server=Server)
        proxy = SimpleNamespace(__ray_call__=SimpleNamespace(remote=lambda function: function(None)))
        self.ray.util.list_named_actors.return_value = ["SERVE_CONTROLLER_ACTOR", "SERVE_PROXY_ACTOR-abc"]
        self.ray.get_actor.side_effect = {"SERVE_PROXY_ACTOR-abc": proxy}.__getitem__
        self.ray.get.side_effect = lambda results, timeout: results

        self.run_script("disconnect")
        self.assertEqual(server.config.encoded_headers, [(b"connection", b"close")])
        self.assertEqual(self.stdout.getvalue(), "1 of 1 proxies now close their connections\n")

    def test_a_draining_proxy_passes_its_health_check(self):
        proxy = SimpleNamespace(http_proxy=SimpleNamespace(health_response=lambda *, healthy, message: (healthy, message)))
        self.load("disconnect").pass_health_checks(proxy)
        self.assertEqual(proxy.http_proxy.health_response(healthy=False, message="draining"), (True, "draining"))


class ExpansionTest(ScriptTest):
    def setUp(self):
        super().setUp()
        os.environ.update(
            RAY_DASHBOARD_ADDRESS="head", RAY_JOB_SUBMISSION_ID="j", RAY_AUTH_TOKEN="secret", HOME="/home", A="it's"
        )
        self.submit = self.load("submit")

    def test_env_from_does_not_expose_the_pods_own_variables(self):
        os.environ["HELIOSTAT_VARIABLES"] = "*"
        self.assertEqual(self.submit.expand_data(["$A $HOME $RAY_AUTH_TOKEN", 1]), ["it's $HOME $RAY_AUTH_TOKEN", 1])

    def test_quotes_are_followed_as_a_shell_would(self):
        os.environ["HELIOSTAT_VARIABLES"] = "A"
        for command, expanded in {
            """ "'$A'" """: """ "'it's'" """,
            r""" "\"$A" """: r""" "\"it's" """,
            r""" '\' "$A" """: r""" '\' "it's" """,
            " '$(A)' ": r" 'it'\''s' ",
            r" '\$A' ": r" '\$A' ",
        }.items():
            self.assertEqual(self.submit.expand_command(command), expanded)


unittest.main()
