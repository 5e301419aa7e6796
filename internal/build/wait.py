# Waits inside a pod until Ray can start. It needs only Python's standard library.
#
#   gcs=HOST:PORT  wait until the GCS answers there; the last well-formed one counts
import os
import socket
import struct
import sys
import time
from collections.abc import Callable
from functools import partial

START = time.monotonic()


def unpublished(name: str) -> bool:
    # A headless Service has no record until its pod has an address, and cluster DNS remembers a failed
    # look-up for 30 s. It remembers per record type, so asking for an unused type that changes four
    # times a second tells whether the name exists, and spoils no real look-up.
    if ".svc." not in name or time.monotonic() - START > 300:
        return False
    try:
        with open("/etc/hosts") as hosts, open("/etc/resolv.conf") as conf:
            if name in hosts.read().split():
                return False
            server = [line.split()[1] for line in conf if line.startswith("nameserver")][0]
        labels = b"".join(bytes([len(part)]) + part.encode() for part in name.rstrip(".").split("."))
        unused_type = 1000 + int(time.time() * 4) % 30000
        with socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM) as dns:
            dns.settimeout(2)
            dns.connect((server, 53))
            dns.send(os.urandom(2) + struct.pack(">5H", 256, 1, 0, 0, 0) + labels + struct.pack(">BHH", 0, unused_type, 1))
            return dns.recv(512)[3] & 15 == 3
    except (OSError, IndexError):
        return False


def gcs_obstacle(host: str, port: int) -> str:
    if unpublished(host):
        return "the name has no DNS record yet, so the head pod has no address"
    try:
        peer = socket.create_connection((host.encode(), port), 3)  # type: ignore[arg-type]
        if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
            import ssl

            # Only a sign of life is wanted here. Ray verifies the certificates.
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
            tls.set_alpn_protocols(["h2"])
            tls.load_cert_chain(os.environ.get("RAY_TLS_SERVER_CERT", ""), os.environ.get("RAY_TLS_SERVER_KEY"))
            peer = tls.wrap_socket(peer)
        with peer:
            # A proxy accepts connections on the GCS's behalf; only a gRPC server answers with SETTINGS.
            peer.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
            return "" if peer.recv(4096)[3:4] == b"\4" else "something answers, but not the GCS"
    except OSError as error:
        return str(error)


def wait(what: str, obstacle: "Callable[[], str]") -> None:
    said, said_at = "", START
    while True:
        why, now = obstacle(), time.monotonic()
        if not why:
            print(f"Found {what} after {now - START:.1f} s")
            return
        if why != said or now - said_at > 30:
            print(f"Waiting for {what}: {why}")
            said, said_at = why, now
        time.sleep(0.25 if now - START < 60 else 1)


def main() -> None:
    given = [argument.partition("=")[::2] for argument in sys.argv[1:]]
    addresses = [value.rpartition(":")[::2] for key, value in given if key == "gcs"]
    for host, port in [(host, port) for host, port in addresses if host and port.isdigit()][-1:]:
        wait(f"the GCS at {host}:{port}", partial(gcs_obstacle, host.strip("[]"), int(port)))


main()
