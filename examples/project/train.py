"""A job that runs a task for each number, and writes the answers to its output."""

import os
import sys
from pathlib import Path

import model
import ray

if "--fail-once" in sys.argv and os.environ["HELIOSTAT_JOB_ATTEMPT"] == "1":
    raise RuntimeError("the first attempt fails on purpose")

describe = ray.remote(model.describe)
answers = ray.get([describe.remote(number) for number in range(1, 8)])
print(answers[-1])

output = Path(os.environ.get("HELIOSTAT_OUTPUT_DIR", "."))
(output / "squares.txt").write_text("\n".join(answers) + "\n")
