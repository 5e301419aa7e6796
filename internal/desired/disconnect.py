# Runs as a Ray job on a RayService's replaced cluster. A Service's selector moves no open connection, so this has
# every Serve proxy answer with "Connection: close", and clients reconnect to the new cluster between requests.
# Serve has no setting for it. If this fails, connections stay until the cluster is deleted.
import ray  # type: ignore[import-not-found]


def close_after_each_answer(_proxy: object) -> int:
    import gc

    import uvicorn  # type: ignore[import-not-found]

    servers = [found for found in gc.get_objects() if issubclass(type(found), uvicorn.Server)]
    for server in servers:
        server.config.encoded_headers.append((b"connection", b"close"))
    return len(servers)


ray.init(namespace="serve", log_to_driver=False)
proxies = [ray.get_actor(name) for name in ray.util.list_named_actors() if name.startswith("SERVE_PROXY_ACTOR")]
changed = ray.get([proxy.__ray_call__.remote(close_after_each_answer) for proxy in proxies], timeout=60)
print(sum(changed), "of", len(proxies), "proxies now close their connections")
