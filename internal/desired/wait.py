# Waits inside a pod until Ray can start. It needs only Python's standard library.
#
#   gcs=HOST:PORT  wait until the GCS answers there; the last well-formed one counts
#   head=NAME      wait until NAME resolves to this pod
#   worker=NAME    the same for the name that admission left this pod with, and print it; NAME is the one
#                  planned, and domain=DOMAIN that of the cluster's own headless Service
#   ips=IP,IP      wait until the mounted certificate has these addresses
import binascii
import os
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

START = time.monotonic()


def host_entries() -> "list[list[str]]":
    with open("/etc/hosts") as hosts:
        return [line.split() for line in hosts]


def unpublished(name: str) -> bool:
    # A headless Service has no record until its pod has an address, and cluster DNS remembers a failed
    # look-up for 30 s. It remembers per record type, so asking for an unused type that changes ten
    # times a second tells whether the name exists, and spoils no real look-up.
    if ".svc." not in name or time.monotonic() - START > 300:
        return False
    try:
        with open("/etc/resolv.conf") as conf:
            server = [line.split()[1] for line in conf if line.startswith("nameserver")][0]
        labels = b"".join(bytes([len(part)]) + part.encode() for part in name.rstrip(".").split("."))
        unused_type = 1000 + int(time.time() * 10) % 30000
        with socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM) as dns:
            dns.settimeout(2)
            dns.connect((server, 53))
            dns.send(os.urandom(2) + struct.pack(">5H", 256, 1, 0, 0, 0) + labels + struct.pack(">BHH", 0, unused_type, 1))
            return dns.recv(512)[3] & 15 == 3
    except (OSError, IndexError):
        return False


def gcs_obstacle(host: str, port: int) -> str:
    if host not in sum(host_entries(), []) and unpublished(host):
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


def name_obstacle(name: str) -> str:
    if unpublished(name):
        return "it is not published yet"
    try:
        found = socket.getaddrinfo(name.encode(), 0, type=socket.SOCK_STREAM)
    except OSError as error:
        return str(error)
    for family, _, _, _, address in found:
        with suppress(OSError), socket.socket(family) as probe:
            probe.bind(address)
            return ""
    return "it still points to an earlier pod"


def certificate_obstacle(entries: "list[bytes]") -> str:
    try:
        with open(os.environ["RAY_TLS_SERVER_CERT"]) as pem:
            certificate = binascii.a2b_base64(pem.read().split("-----")[2])
    except (OSError, IndexError, ValueError):
        certificate = b""
    return "" if all(entry in certificate for entry in entries) else "the operator has not delivered it yet"


def await_worker_name(planned: str, domain: str) -> str:
    own = [words for words in host_entries() if socket.gethostname() in words[1:] and ".svc." in words[1]]
    name = own[0][1] if own else planned
    # The Service of someone else's subdomain may never list this pod. Ours does, under its address.
    spare = own[0][0].replace(".", "-").replace(":", "-") + "." + domain if own else name

    def obstacle() -> str:
        nonlocal name
        if time.monotonic() - START > 10 and not name.endswith("." + domain) and not name_obstacle(spare):
            name = spare
        # /etc/hosts answers for the pod's own name at once, but other nodes need the record.
        return "it is not published yet" if unpublished(name) else ""

    wait("this pod's DNS record", obstacle)
    if os.environ.get("RAY_TLS_SERVER_CERT") == "/etc/ray/tls/tls.crt" and name.partition(".")[2] != planned.partition(".")[2]:
        wait(f"a certificate for {name}", partial(certificate_obstacle, [b"*." + name.partition(".")[2].encode()]))
    return name


def wait(what: str, obstacle: "Callable[[], str]") -> None:
    said, said_at = "", START
    while True:
        why, now = obstacle(), time.monotonic()
        if not why:
            print(f"Found {what} after {now - START:.1f} s", file=sys.stderr)
            return
        if why != said or now - said_at > 30:
            print(f"Waiting for {what}: {why}", file=sys.stderr)
            said, said_at = why, now
        time.sleep(0.05 if now - START < 3 else 0.25 if now - START < 60 else 1)


def main() -> None:
    given = [argument.partition("=")[::2] for argument in sys.argv[1:]]
    addresses = [value.rpartition(":")[::2] for key, value in given if key == "gcs"]
    for host, port in [(host, port) for host, port in addresses if host and port.isdigit()][-1:]:
        wait(f"the GCS at {host}:{port}", partial(gcs_obstacle, host.strip("[]"), int(port)))
    options = dict(given)
    if "head" in options:
        wait(f"the DNS record of {options['head']}", partial(name_obstacle, options["head"]))
    if "worker" in options:
        print(await_worker_name(options["worker"], options["domain"]))
    if "ips" in options:
        packed = [socket.inet_pton(socket.AF_INET6 if ":" in ip else socket.AF_INET, ip) for ip in options["ips"].split(",")]
        wait(f"a certificate for {options['ips']}", partial(certificate_obstacle, [bytes([0x87, len(ip)]) + ip for ip in packed]))


main()
