"""A real API server on loopback, with the CRDs and without an operator."""

import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from kubernetes import client

ROOT = Path(__file__).parents[3]
USERS = ("admin", "alice", "bob", "victor", "carol")


def run(*command, stdin=None):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tool(toolset, name):
    return Path(run(ROOT / "hack/toolset.sh", toolset).strip()) / name


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Kubernetes:
    """Each user's token is the user's name."""

    def __init__(self, directory, port):
        self.directory = directory
        self.host = f"https://127.0.0.1:{port}"
        self.certificate = str(directory / "apiserver.crt")

    def connect(self, user):
        settings = client.Configuration(self.host)
        settings.proxy = None
        settings.ssl_ca_cert = self.certificate
        return client.ApiClient(settings, header_name="Authorization", header_value=f"Bearer {user}")

    def kubectl(self, *arguments, stdin=None):
        access = ["--kubeconfig=/dev/null", f"--server={self.host}", f"--certificate-authority={self.certificate}"]
        access += ["--token=admin", f"--cache-dir={self.directory}/cache"]
        return run(tool("apiserver", "kubectl"), *access, *arguments, stdin=stdin)

    def onboard(self, namespace, values):
        chart = ROOT / "charts/ray-team"
        objects = run(tool("helm", "helm"), "template", "team", chart, "--namespace", namespace, "--values=-", stdin=values)
        self.kubectl("create", "namespace", namespace)
        self.kubectl("create", "-f-", stdin=objects)

    @staticmethod
    def eventually(check):
        """Repeats a check until it raises nothing. Roles, policies and CRDs take effect a moment after they are stored."""
        deadline = time.monotonic() + 180
        while True:
            try:
                return check()
            except (Exception, pytest.fail.Exception):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.3)


@pytest.fixture(scope="session")
def kube(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kubernetes")
    port, etcd_port, peer_port = free_ports(3)
    tokens = [f"{user},{user},{user},{'system:masters' if user == 'admin' else 'people'}\n" for user in USERS]
    (directory / "tokens.csv").write_text("".join(tokens))
    run(tool("python", "openssl"), "genrsa", "-out", directory / "accounts.key", "2048")

    etcd_url = f"http://127.0.0.1:{etcd_port}"
    etcd = [
        tool("apiserver", "etcd"),
        "--unsafe-no-fsync",
        f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}",
        f"--listen-peer-urls=http://127.0.0.1:{peer_port}",
    ]
    apiserver = [
        tool("apiserver", "kube-apiserver"),
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--cert-dir=.",
        "--authorization-mode=RBAC",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=test",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]

    with ExitStack() as stack:
        log = stack.enter_context(open(directory / "servers.log", "w"))
        for command in (etcd, apiserver):
            server = stack.enter_context(subprocess.Popen(command, cwd=directory, stdout=log, stderr=log))
            stack.callback(server.kill)

        kubernetes = Kubernetes(directory, port)
        kubernetes.eventually(lambda: kubernetes.kubectl("get", "--raw=/readyz"))
        kubernetes.kubectl("create", "-f", ROOT / "config/crd")
        kubernetes.eventually(lambda: kubernetes.kubectl("get", "rayclusters,rayjobs,rayservices,raycronjobs"))
        yield kubernetes
