# Sends Serve's requests away from pods that are about to end. Serve has no setting for any of these steps.
#
# Without arguments it runs as a Ray job on a RayService's replaced cluster. A Service's selector moves no open
# connection, so every proxy is made to answer with "Connection: close", and clients reconnect between requests.
# With a Ray node's id and a deadline it runs in that worker's drain, and also has Serve move the node's replicas.
import sys
from typing import Any

import ray  # type: ignore[import-not-found]

PATIENCE = 60


def close_after_each_answer(_proxy: object) -> int:
    # This function runs inside a proxy's process, so it imports what it needs there.
    import gc

    import uvicorn  # type: ignore[import-not-found]

    servers = [found for found in gc.get_objects() if issubclass(type(found), uvicorn.Server)]
    for server in servers:
        server.config.encoded_headers.append((b"connection", b"close"))
    return len(servers)


def pass_health_checks(proxy: Any) -> None:
    # This function runs inside a proxy's process. Once its node has no replica, a proxy routes requests for 30 s more,
    # but fails its health check. Kubernetes would then drop the pod even if the Service has no other endpoint yet.
    respond = proxy.http_proxy.health_response
    proxy.http_proxy.health_response = lambda healthy, message: respond(healthy=True, message=message)


def mark_as_draining(controller: Any, node_id: str, deadline_ms: int) -> None:
    # This function runs inside Serve's controller, which can move replicas off a draining node, starting each new one
    # before it stops the old. But its list of such nodes is always empty, whatever Ray itself knows.
    nodes = controller.deployment_state_manager._cluster_node_info_cache

    class WithoutDrains:
        # Proxies are placed by this view, so one stays while its node has replicas. It may be the Service's last.
        def get_draining_nodes(self) -> "dict[str, int]":
            return {}

        def __getattr__(self, name: str) -> object:
            return getattr(nodes, name)

    alive = nodes.get_alive_node_ids()
    draining = {other: deadline for other, deadline in nodes.get_draining_nodes().items() if other in alive}
    draining[node_id] = deadline_ms
    controller.cluster_node_info_cache = WithoutDrains()
    nodes.get_draining_nodes = draining.copy


def find_actors(prefix: str, suffix: str = "") -> "list[Any]":
    names = [name for name in ray.util.list_named_actors() if name.startswith(prefix) and name.endswith(suffix)]
    return [ray.get_actor(name) for name in names]


def close_connections(node_id: str = "") -> None:
    proxies = find_actors("SERVE_PROXY_ACTOR", node_id)
    calls = [proxy.__ray_call__.remote(close_after_each_answer) for proxy in proxies]
    changed = ray.get(calls, timeout=PATIENCE)
    print(sum(changed), "of", len(proxies), "proxies now close their connections")


def keep_proxy_healthy(node_id: str) -> None:
    for proxy in find_actors("SERVE_PROXY_ACTOR", node_id):
        ray.get(proxy.__ray_call__.remote(pass_health_checks), timeout=PATIENCE)


def move_replicas(node_id: str, deadline_ms: int) -> None:
    for controller in find_actors("SERVE_CONTROLLER_ACTOR"):
        ray.get(controller.__ray_call__.remote(mark_as_draining, node_id, deadline_ms), timeout=PATIENCE)
        print("Serve moves this node's replicas")


def main() -> None:
    ray.init(namespace="serve", log_to_driver=False)
    if len(sys.argv) == 1:
        close_connections()
        return

    node_id = sys.argv[1]
    try:
        move_replicas(node_id, deadline_ms=int(sys.argv[2]))
    finally:
        close_connections(node_id)
    keep_proxy_healthy(node_id)


if __name__ == "__main__":
    main()
