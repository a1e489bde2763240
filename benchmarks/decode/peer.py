"""The Python side of the decode benchmark: answers one JSON request a line.

It imports `server` from the peers' folder, which must be on PYTHONPATH.
"""

import base64
import importlib
import json
import sys
import time
from pathlib import Path

import numpy as np

server = importlib.import_module("server")


def time_turn(body: bytes, seconds: float) -> list[float]:
    """Returns the seconds of each run from bytes to tensor, after one that warms the caches."""
    server.tensor(server.display(body))
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        server.tensor(server.display(body))
        times.append(time.perf_counter() - start)
    return times


def differences(body: bytes, pixels: bytes) -> list[float]:
    """Returns the largest difference in grey levels, the share of pixels that differ, and the largest in a score."""
    theirs = server.tensor(server.display(body))
    ours = ((np.frombuffer(pixels, "u1").reshape(224, 224).astype("f") / 255 - server.MEAN) / server.STD)[None]
    levels = np.rint(np.abs(ours - theirs) * server.STD * 255)
    logits = np.array([session.run(None, {"x": np.concatenate([ours, theirs])})[0] for session in server.sessions])
    scores = 1 / (1 + np.exp(-logits))
    return [float(levels.max()), float((levels > 0).mean()), float(np.abs(scores[:, 0] - scores[:, 1]).max())]


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        body = Path(request["Path"]).read_bytes()
        if request["Pixels"]:
            reply = differences(body, base64.b64decode(request["Pixels"]))
        else:
            reply = time_turn(body, request["Seconds"])
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
