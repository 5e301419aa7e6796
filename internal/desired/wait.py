# Waits inside a pod until Ray can start. It needs only Python's standard library.
#
#   gcs=HOST:PORT  wait until the GCS answers there; the last well-formed one counts
#   head=NAME      wait until NAME resolves to this pod
#   worker=NAME    the same for the name that admission left this pod with, and print it; NAME is the one
#                  planned, and domain=DOMAIN that of the cluster's own headless Service
#   ips=IP,IP      wait until the mounted certificate has these addresses
#
# Each check_ function returns why the wait must go on, or "" once it is over.
# Every pod carries a copy of this script without its comment lines, so explain in comments and not in docstrings.
# The kubelet would rewrite a dollar sign before a bracket or another dollar sign, so the code has none.
import binascii
import os
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress

START = time.monotonic()

NXDOMAIN = 3
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
HTTP2_SETTINGS = b"\4"
# The tag of an IP address among a certificate's alternative names.
IP_ADDRESS_TAG = 0x87
OPERATORS_CERTIFICATE = "/etc/ray/tls/tls.crt"


def elapsed() -> float:
    return time.monotonic() - START


def family_of(ip: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in ip else socket.AF_INET


def domain_of(name: str) -> str:
    return name.partition(".")[2]


def host_entries() -> "list[list[str]]":
    with open("/etc/hosts") as hosts:
        return [line.split() for line in hosts]


def dns_query(name: str) -> bytes:
    # The header has a random id, asks for recursion, and announces one question.
    header = os.urandom(2) + struct.pack(">5H", 256, 1, 0, 0, 0)
    labels = b"".join(bytes([len(part)]) + part.encode() for part in name.rstrip(".").split("."))
    unused_type = 1000 + int(time.time() * 10) % 30000
    return header + labels + struct.pack(">BHH", 0, unused_type, 1)


def is_unpublished(name: str) -> bool:
    # A headless Service has no record until its pod has an address, and cluster DNS remembers a failed
    # look-up for 30 s. It remembers per record type, so asking for an unused type that changes ten
    # times a second tells whether the name exists, and spoils no real look-up.
    if ".svc." not in name or elapsed() > 300:
        return False
    try:
        with open("/etc/resolv.conf") as conf:
            servers = [line.split()[1] for line in conf if line.startswith("nameserver")]
        with socket.socket(family_of(servers[0]), socket.SOCK_DGRAM) as dns:
            dns.settimeout(2)
            dns.connect((servers[0], 53))
            dns.send(dns_query(name))
            response_code = dns.recv(512)[3] & 15
    except (OSError, IndexError):
        return False
    return response_code == NXDOMAIN


def start_tls(peer: socket.socket) -> socket.socket:
    import ssl

    # Only a sign of life is wanted here. Ray verifies the certificates.
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname = False
    tls.verify_mode = ssl.CERT_NONE
    tls.set_alpn_protocols(["h2"])
    tls.load_cert_chain(os.environ.get("RAY_TLS_SERVER_CERT", ""), os.environ.get("RAY_TLS_SERVER_KEY"))
    return tls.wrap_socket(peer)


def check_gcs(host: str, port: int) -> str:
    in_hosts_file = any(host in words for words in host_entries())
    if not in_hosts_file and is_unpublished(host):
        return "the name has no DNS record yet, so the head pod has no address"

    try:
        # A host given as bytes spares Python the import of its IDNA codec.
        peer = socket.create_connection((host.encode(), port), timeout=3)  # type: ignore[arg-type]
        if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
            peer = start_tls(peer)
        with peer:
            peer.sendall(HTTP2_GREETING)
            frame_type = peer.recv(4096)[3:4]
    except OSError as error:
        return str(error)

    # A proxy accepts connections on the GCS's behalf; only a gRPC server answers with SETTINGS.
    return "" if frame_type == HTTP2_SETTINGS else "something answers, but not the GCS"


def check_name(name: str) -> str:
    if is_unpublished(name):
        return "it is not published yet"
    try:
        found = socket.getaddrinfo(name.encode(), 0, type=socket.SOCK_STREAM)
    except OSError as error:
        return str(error)

    # Only an address of this pod's own can be bound.
    for family, _, _, _, address in found:
        with suppress(OSError), socket.socket(family) as probe:
            probe.bind(address)
            return ""
    return "it still points to an earlier pod"


def check_certificate(entries: "list[bytes]") -> str:
    try:
        with open(os.environ["RAY_TLS_SERVER_CERT"]) as pem:
            certificate = binascii.a2b_base64(pem.read().split("-----")[2])
    except (OSError, IndexError, ValueError):
        certificate = b""
    return "" if all(entry in certificate for entry in entries) else "the operator has not delivered it yet"


def pause() -> float:
    if elapsed() < 3:
        return 0.05
    if elapsed() < 60:
        return 0.25
    return 1


def wait(what: str, check: "Callable[[], str]") -> None:
    said = ""
    said_at = 0.0
    while True:
        why = check()
        if not why:
            print(f"Found {what} after {elapsed():.1f} s", file=sys.stderr)
            return
        if why != said or elapsed() - said_at > 30:
            print(f"Waiting for {what}: {why}", file=sys.stderr)
            said = why
            said_at = elapsed()
        time.sleep(pause())


def is_host_and_port(address: str) -> bool:
    host, _, port = address.rpartition(":")
    return host != "" and port.isdigit()


def await_gcs(address: str) -> None:
    host, _, port = address.rpartition(":")
    wait(f"the GCS at {address}", lambda: check_gcs(host.strip("[]"), int(port)))


def worker_names(planned: str, domain: str) -> "tuple[str, str]":
    # Gives the name that the kubelet wrote for this pod, and a spare one.
    # The Service of someone else's subdomain may never list this pod. Ours does, under its address.
    for words in host_entries():
        if socket.gethostname() in words[1:] and ".svc." in words[1]:
            dashed_ip = words[0].replace(".", "-").replace(":", "-")
            return words[1], f"{dashed_ip}.{domain}"
    return planned, planned


def await_worker_name(planned: str, domain: str) -> str:
    name, spare = worker_names(planned, domain)

    def choose_and_check() -> str:
        nonlocal name
        foreign_name_is_late = elapsed() > 10 and not name.endswith("." + domain)
        if foreign_name_is_late and check_name(spare) == "":
            name = spare
        # /etc/hosts answers for the pod's own name at once, but other nodes need the record.
        return "it is not published yet" if is_unpublished(name) else ""

    wait("this pod's DNS record", choose_and_check)

    operator_issues = os.environ.get("RAY_TLS_SERVER_CERT") == OPERATORS_CERTIFICATE
    if operator_issues and domain_of(name) != domain_of(planned):
        wildcard = "*." + domain_of(name)
        wait(f"a certificate for {name}", lambda: check_certificate([wildcard.encode()]))
    return name


def await_certificate(ips: str) -> None:
    entries = []
    for ip in ips.split(","):
        packed = socket.inet_pton(family_of(ip), ip)
        entries.append(bytes([IP_ADDRESS_TAG, len(packed)]) + packed)
    wait(f"a certificate for {ips}", lambda: check_certificate(entries))


def main() -> None:
    options = {}
    for argument in sys.argv[1:]:
        key, _, value = argument.partition("=")
        if key != "gcs" or is_host_and_port(value):
            options[key] = value

    if "gcs" in options:
        await_gcs(options["gcs"])
    if "head" in options:
        wait(f"the DNS record of {options['head']}", lambda: check_name(options["head"]))
    if "worker" in options:
        name = await_worker_name(options["worker"], options["domain"])
        print(name)
    if "ips" in options:
        await_certificate(options["ips"])


if __name__ == "__main__":
    main()
