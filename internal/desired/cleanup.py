# Removes a deleted cluster's keys from Redis.
import os
import sys
from urllib.parse import unquote, urlsplit

from ray._private.gcs_utils import cleanup_redis_storage  # type: ignore[import-not-found]

DEFAULT_PORT = 6379


def main() -> None:
    address = os.environ["RAY_REDIS_ADDRESS"].split(",")[0].strip()
    if "://" not in address:
        address = "redis://" + address
    url = urlsplit(address)

    arguments = {
        "host": url.hostname,
        "port": url.port or DEFAULT_PORT,
        "password": os.environ.get("REDIS_PASSWORD", unquote(url.password or "")),
        "use_ssl": url.scheme == "rediss",
        "storage_namespace": os.environ["RAY_external_storage_namespace"],
    }
    # Ray before 2.41 has no username argument.
    username = os.environ.get("REDIS_USERNAME", unquote(url.username or ""))
    if username:
        arguments["username"] = username

    removed = cleanup_redis_storage(**arguments)
    sys.exit(0 if removed else 1)


if __name__ == "__main__":
    main()
