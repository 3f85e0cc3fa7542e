#!/usr/bin/env python3
"""Times each plugin beside its floor and beside what people use today, on a lab of each size. Prints Markdown."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import fleet

ROOT = Path(__file__).resolve().parent.parent
LAB = str(ROOT / "tests/lab/lab")
APPS = "/apis/argoproj.io/v1alpha1/applications"
REFERENCES = {
    "the cached list": f"kubectl get --raw '{APPS}?resourceVersion=0'",
    "the consistent list": f"kubectl get --raw {APPS}",
    "kubectl get application": "kubectl get application -n argocd app-00013",
    "the xargs sweep": "kubectl api-resources --verbs=list --namespaced -o name | xargs -n1 kubectl get -n stuck",
    "kubectl get ingress": "kubectl get ingress -A -o json",
    "kubectl and jq": "kubectl get applications -A -o json | jq -r '.items[] | select(.status == null).metadata.name'",
}
# Each command as it follows `kubectl argo-`, and what it is held against.
COMMANDS = {
    "strays": "the cached list",
    "explain": "the cached list",
    "explain --tree": "the cached list",
    "repoint --no-remote": "the cached list",
    "doctor": "the cached list",
    "explain app-00013": "kubectl get application",
    "unstick app-00013": "kubectl get application",
    "unstick namespace/stuck": "the xargs sweep",
    "ingress": "kubectl get ingress",
    "backup create fleet.backup --overwrite": "the consistent list",
    "strays -f fleet.json": "the cached list",
    "explain --tree -f fleet.json": "the cached list",
    "ingress -f routes.json": "kubectl get ingress",
}
# Anything slower than this is run only once.
SLOW_SECONDS = 25


@dataclass
class Cost:
    seconds: float
    megabytes: float


class Lab:
    """Runs shell commands against a lab, in its folder."""

    def __init__(self, exports: str, binaries: Path) -> None:
        self.env = os.environ | dict(word.split("=", 1) for word in shlex.split(exports)[1:])
        jq = subprocess.run([LAB, "tool", "jq=1.8.1"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
        self.env["PATH"] = os.pathsep.join([str(binaries), self.env["PATH"], jq])
        self.folder = Path(self.env["LAB"])

    def run(self, command: str) -> Cost:
        """Its wall time, and the peak resident memory of its largest process."""
        measured = [sys.executable, "-I", "-S", str(ROOT / "benches/measure.py"), command]
        finished = subprocess.run(measured, env=self.env, cwd=self.folder, capture_output=True, text=True, check=True)
        code, seconds, kibibytes = finished.stdout.split()
        # A plugin exits with 1 when it finds something, and every fleet has faults.
        if int(code) not in ((0, 1) if command.startswith("kubectl-argo_") else (0,)):
            raise RuntimeError(f"`{command}` exited with {code}: {finished.stderr[-500:]}")
        return Cost(float(seconds), int(kibibytes) / 1024)

    def measure(self, commands: list[str], runs: int) -> dict[str, Cost]:
        """Runs the commands in turn, round after round, so that a slow spell of the machine falls on all alike."""
        costs = {command: [self.run(command)] for command in commands}
        for _ in range(runs - 1):
            for command, earlier in costs.items():
                if earlier[0].seconds < SLOW_SECONDS:
                    earlier.append(self.run(command))
        return {
            command: Cost(statistics.median(cost.seconds for cost in each), max(cost.megabytes for cost in each))
            for command, each in costs.items()
        }


@contextmanager
def bare_lab(binaries: Path) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [LAB, "hold", "--bare"]
        env = os.environ | {"LAB": f"{scratch}/lab"}
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
            assert holder.stdin and holder.stdout
            try:
                yield Lab(holder.stdout.readline(), binaries)
            finally:
                holder.stdin.close()
                holder.wait()


def stage_stuck_namespace(lab: Lab) -> None:
    patch = shlex.quote(json.dumps({"metadata": {"finalizers": ["retired.example.com/cleanup"]}}))
    lab.run(f"kubectl create ns stuck && kubectl -n stuck create cm held && kubectl -n stuck patch cm held -p {patch}")
    lab.run("kubectl delete ns stuck --wait=false")
    lab.run("kubectl wait ns/stuck --for condition=NamespaceContentRemaining --timeout 2m")


def report(lab: Lab, size: int, runs: int) -> None:
    lab.run(f"kubectl get --raw '{APPS}?resourceVersion=0' > fleet.json")
    lab.run("kubectl get ingressclass,ingress,service -A -o json > routes.json")
    costs = lab.measure([*REFERENCES.values(), *(f"kubectl-argo_{command}" for command in COMMANDS)], runs)
    print(f"\n### {size:,} Applications\n\n| Reference | Command | Seconds | Peak MB |\n|---|---|--:|--:|")
    for name, command in REFERENCES.items():
        cost, shown = costs[command], command.replace("|", "\\|")
        print(f"| {name} | `{shown}` | {cost.seconds:.2f} | {cost.megabytes:.0f} |")
    print("\n| `kubectl argo-` | Seconds | Peak MB | Ratio | To |\n|---|--:|--:|--:|---|")
    for command, name in COMMANDS.items():
        cost = costs[f"kubectl-argo_{command}"]
        ratio = cost.seconds / costs[REFERENCES[name]].seconds
        print(f"| `{command}` | {cost.seconds:.2f} | {cost.megabytes:.0f} | {ratio:.3g} | {name} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[1000, 10000], help="multiples of 1,000")
    parser.add_argument("--runs", type=int, default=5, help="runs of each command, of which the median counts")
    parser.add_argument("--binaries", type=Path, help="a folder of built plugins, instead of a release build")
    arguments = parser.parse_args()
    if not arguments.binaries:
        subprocess.run(["cargo", "build", "--profile=dist", "--locked", "--bins"], cwd=ROOT, check=True)
    with bare_lab((arguments.binaries or ROOT / "target/dist").resolve()) as lab:
        api, filled = fleet.Api(lab.folder, int(lab.env["PORT_API"])), 0
        stage_stuck_namespace(lab)
        for size in sorted(arguments.sizes):
            fleet.grow(api, filled, size)
            filled = size
            report(lab, size, arguments.runs)


if __name__ == "__main__":
    main()
