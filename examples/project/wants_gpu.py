"""A job whose task waits for ever on a cluster that has no GPU."""

import model
import ray

describe = ray.remote(num_gpus=1)(model.describe)
print(ray.get(describe.remote(7)))
