# Removes a deleted cluster's keys from Redis.
import os
import sys
from urllib.parse import unquote, urlsplit

from ray._private.gcs_utils import cleanup_redis_storage  # type: ignore[import-not-found]

address = os.environ["RAY_REDIS_ADDRESS"].split(",")[0].strip()
url = urlsplit(address if "://" in address else "redis://" + address)
username = os.environ.get("REDIS_USERNAME", unquote(url.username or ""))
removed = cleanup_redis_storage(
    host=url.hostname,
    port=url.port or 6379,
    password=os.environ.get("REDIS_PASSWORD", unquote(url.password or "")),
    use_ssl=url.scheme == "rediss",
    storage_namespace=os.environ["RAY_external_storage_namespace"],  # noqa: SIM112
    # Ray before 2.41 lacks this argument.
    **({"username": username} if username else {}),
)
sys.exit(0 if removed else 1)
