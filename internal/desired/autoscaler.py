# Runs the `ray` command in its arguments, with the autoscaler's metrics on every address of the pod.
# An autoscaler that dials the GCS on loopback would serve them on loopback too, where Prometheus cannot reach.
import sys
from contextlib import suppress


def serve_metrics_on_every_address() -> None:
    # Ray does without metrics if the package is missing.
    with suppress(ImportError):
        import prometheus_client  # type: ignore[import-not-found]

        start_server = prometheus_client.start_http_server

        def start_server_everywhere(*arguments: object, **options: object) -> object:
            options.pop("addr", None)
            return start_server(*arguments, **options)

        prometheus_client.start_http_server = start_server_everywhere


if __name__ == "__main__":
    # `python -c` imports from the working directory, which the `ray` program does not.
    if sys.path[0] == "":
        del sys.path[0]
    serve_metrics_on_every_address()

    from ray.scripts.scripts import main  # type: ignore[import-not-found]

    del sys.argv[0]
    sys.exit(main())
