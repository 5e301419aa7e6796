"""Python loads this at start-up. It gives submit.py a container's files, and shortens its pauses."""

import builtins
import os
import time

real_open = builtins.open
real_sleep = time.sleep


def open_in_container(path, *arguments, **options):
    if str(path).startswith(("/dev/", "/var/run/secrets/")):
        path = os.path.join(os.environ["CONTAINER_FILES"], os.path.basename(path))
    return real_open(path, *arguments, **options)


builtins.open = open_in_container
time.sleep = lambda seconds: real_sleep(seconds / 100)
