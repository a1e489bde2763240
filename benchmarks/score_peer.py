"""Time `currimae score` beside the server and beside a Python loop: score_peer.py PEERS DIR [options]

PEERS is the folder of the Python peer, whose Python must run this. DIR comes from its prepare.py, and holds the
bundle of its three networks. All score copies of DIR/inputs and take turns; the best turn of each counts.
Loading the models is left out for all three. For `score`, that is done by taking off a run on one copy.
"""

import argparse
import csv
import http.client
import importlib
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np


def peer_scores(model: str, path: Path) -> list[float]:
    peer = importlib.import_module("server")
    x = peer.tensor(peer.display(path.read_bytes()))
    logits = np.array([session.run(None, {"x": x})[0][0] for session in peer.sessions[: peer.MEMBERS[model]]])
    return list((1 / (1 + np.exp(-logits))).mean(0))


def copy_inputs(inputs: Path, folder: Path, copies: int) -> list[Path]:
    for copy in range(copies):
        shutil.copytree(inputs, folder / f"{copy:04}")
    return sorted(folder.glob("*/*"))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def server(command: list[str], log: Path) -> Iterator[str]:
    with log.open("w") as stderr, subprocess.Popen([*command, "--listen=127.0.0.1:0"], stderr=stderr) as process:
        try:
            while not (ready := re.search(r"msg=listening address=(\S+)", log.read_text())):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.2)
            yield ready[1]
        finally:
            process.terminate()


def post_all(address: str, model: str, bodies: list[bytes], clients: int) -> None:
    left = iter(bodies)

    def client(_: int) -> None:
        connection = http.client.HTTPConnection(address, timeout=120)
        for body in left:
            connection.request("POST", f"/v1/models/{model}/predict", body)
            reply = connection.getresponse()
            text = reply.read()
            if reply.status != 200:
                sys.exit(f"the server answered {reply.status}: {text[:200]!r}")

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))


def compare(args: argparse.Namespace, work: Path) -> None:
    cores = len(os.sched_getaffinity(0))
    files = copy_inputs(args.dir / "inputs", work / "files", args.copies)
    one_copy = files[: len(files) // args.copies]
    peer_files = files[: len(one_copy) * (args.copies // 2)]  # to keep the run short
    bodies = [file.read_bytes() for file in one_copy] * args.copies
    flags = [f"--bundle={args.dir / 'bundle'}", f"--model={args.model}", f"--precision={args.precision}"]

    def score(folder: Path) -> None:
        command = [args.binary, "score", *flags, "--accept-all", "--overwrite", f"--out={work / 'scores.csv'}", folder]
        if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            sys.exit(done.stderr)

    rates: dict[str, list[float]] = {"score": [], "score, with its start": [], "server": [], "Python": []}
    with (server([args.binary, "serve", *flags], work / "serve.log") as address,
          multiprocessing.get_context("spawn").Pool(cores) as pool):
        loop = partial(pool.map, partial(peer_scores, args.model), chunksize=1)
        theirs = loop(one_copy * cores)[: len(one_copy)]  # also warms the workers up
        post_all(address, args.model, bodies[: len(one_copy)], cores)
        for _ in range(args.turns):
            start, whole = (seconds(partial(score, folder)) for folder in (one_copy[0].parent, work / "files"))
            rates["score"].append((len(files) - len(one_copy)) / (whole - start))
            rates["score, with its start"].append(len(files) / whole)
            rates["server"] += [len(files) / seconds(partial(post_all, address, args.model, bodies, n * cores)) for n in (2, 4)]
            rates["Python"].append(len(peer_files) / seconds(partial(loop, peer_files)))
    with (work / "scores.csv").open() as table:
        ours = [row[5:-2] for row in csv.reader(table)][1 : len(one_copy) + 1]
    for name, turns in rates.items():
        print(f"{name:24}{max(turns):7.1f} files/s   ({', '.join(f'{rate:.1f}' for rate in turns)})")
    best = {name: max(turns) for name, turns in rates.items()}
    print(f"score is {best['score'] / best['server']:.0%} of the server and {best['score'] / best['Python']:.2f} times Python, "
          f"on {len(files)} files; scores differ by {np.abs(np.array(ours, float) - theirs).max():.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--binary", default=str(Path(__file__).resolve().parent.parent / "bin/currimae"))
    parser.add_argument("--model", choices=["soup", "ge2", "ge3"], default="soup")
    parser.add_argument("--precision", choices=["fp32", "int8"], default="fp32")
    parser.add_argument("--peer", choices=["fp32", "int8"], help="the peer's precision, if it is not the same")
    parser.add_argument("--copies", type=int, default=20)
    parser.add_argument("--turns", type=int, default=2)
    args = parser.parse_args()
    if args.copies < 2:
        parser.error("--copies must be at least 2")
    sys.path.append(str(args.peers.resolve()))
    os.environ |= {"PEER_DIR": str(args.dir.resolve()), "PEER_PRECISION": args.peer or args.precision, "PEER_THREADS": "1",
                   "PYTHONDONTWRITEBYTECODE": "1", "ORT_DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryDirectory() as work:
        compare(args, Path(work))


if __name__ == "__main__":
    main()
