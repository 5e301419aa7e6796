# Runs as a Ray job on a RayService's replaced cluster. A Service's selector moves no open connection, so this has
# every Serve proxy answer with "Connection: close", and clients reconnect to the new cluster between requests.
# Serve has no setting for it. If this fails, connections stay until the cluster is deleted.
import ray  # type: ignore[import-not-found]


def close_after_each_answer(_proxy: object) -> int:
    # This function runs inside a proxy's process, so it imports what it needs there.
    import gc

    import uvicorn  # type: ignore[import-not-found]

    servers = [found for found in gc.get_objects() if issubclass(type(found), uvicorn.Server)]
    for server in servers:
        server.config.encoded_headers.append((b"connection", b"close"))
    return len(servers)


def main() -> None:
    ray.init(namespace="serve", log_to_driver=False)
    names = [name for name in ray.util.list_named_actors() if name.startswith("SERVE_PROXY_ACTOR")]
    proxies = [ray.get_actor(name) for name in names]

    calls = [proxy.__ray_call__.remote(close_after_each_answer) for proxy in proxies]
    changed = ray.get(calls, timeout=60)
    print(sum(changed), "of", len(proxies), "proxies now close their connections")


if __name__ == "__main__":
    main()
