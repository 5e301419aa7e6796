"""Sends one request to the service, from any pod of its namespace."""

from urllib.request import urlopen

with urlopen("http://squares-serve-svc:8000/?number=7", timeout=30) as response:
    print(response.read().decode())
