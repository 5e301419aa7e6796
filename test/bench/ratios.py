"""Compares two results of one benchmark, which it reads as lines of JSON.

usage: (first run; second run) | python3 ratios.py FIRST_NAME SECOND_NAME

It prints both, and then the second's CPU and peak memory as multiples of the first's.
"""

import json
import sys

if __name__ == "__main__":
    names = sys.argv[1:]
    results = [json.loads(line) for line in sys.stdin]
    if len(names) != 2 or len(results) != 2:
        sys.exit(f"two names and two results are needed, and there are {len(names)} and {len(results)}")

    for name, result in zip(names, results, strict=True):
        print(f"{name}: {json.dumps(result)}")
    first, second = results
    ratios = {
        "cpu_ratio": round(second["cpu_seconds"] / first["cpu_seconds"], 2),
        "memory_ratio": round(second["peak_mib"] / first["peak_mib"], 2),
    }
    print(f"{names[1]} over {names[0]}: {json.dumps(ratios)}")
