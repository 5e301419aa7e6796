"""Stands in for Ray's client, which replaces a local directory by the package that it has uploaded."""

import json
import os
import urllib.request


class JobSubmissionClient:
    def __init__(self, address):
        self.address = os.environ.get("RAY_ADDRESS", address)

    def submit_job(self, **request):
        directory = request["runtime_env"]["working_dir"]
        if not os.path.isdir(directory):
            raise ValueError(f"directory {directory} must be an existing directory")
        request["runtime_env"]["working_dir"] = "gcs://package.zip"
        urllib.request.urlopen(self.address + "/api/jobs/", json.dumps(request).encode()).close()
