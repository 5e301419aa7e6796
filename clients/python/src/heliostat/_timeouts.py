"""How long the client waits for one of Kubernetes' answers."""

CALL_SECONDS = 60
