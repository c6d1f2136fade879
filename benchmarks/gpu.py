"""The GPU tests, then the benchmarks, into one JSON file. Needs no install and no network.

    python benchmarks/gpu.py gpu.json

Each part has its own process and time limit, so one that fails or hangs loses only itself.
--rehearse runs the same parts small and on the CPU.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUDGET_S = 465

DRIFT = """
from dataclasses import asdict
from fragvision import Analyzer
from fragvision.bench.trial import dense_frames
from fragvision.training.agreement import drift
frames, found = dense_frames({side}, {side}), dict()
for model in ("fast", "accurate"):
    where = dict(backend="torch", device="{device}")
    runs = [Analyzer(model, precision=p, **where) for p in ("fp32", "fp16")]
    found[model] = asdict(drift(zip(*(run.analyze_many(frames, mm_per_px=1) for run in runs))))
print(json.dumps(found))
"""
PEERS = """
from side_by_side import compare
print(json.dumps(compare({side}, 30, gpu={gpu}, batch={batch}, seconds=0.2)))
"""


def parts(rehearse: bool) -> dict[str, tuple[int, list[str]]]:
    """Name: (time limit in seconds, arguments to Python), the most telling first."""
    device, side, batch = ("cpu", 256, 2) if rehearse else ("cuda", 1024, 32)
    tests = ["-m", "pytest", "-q", "--tb=short", "-m", "gpu", "tests/devices", "tests/runtimes"]
    bench = f"-m fragvision bench --json --seconds 1 --size {side}x{side} --device {device}".split()
    bench += ["--batch", "1", "--batch", str(batch)]

    def script(text: str, **values: object) -> list[str]:
        return ["-c", "import json" + text.format(side=side, **values)]

    chosen = {
        "tests": (170, [*tests, "-k", "not tensorrt"]),
        "fast": (60, [*bench, "--backend", "torch", "--model", "fast"]),
        "fp16_drift": (40, script(DRIFT, device=device)),
        "peers_single": (80, script(PEERS, gpu=not rehearse, batch=1)),
        "peers_batched": (100, script(PEERS, gpu=not rehearse, batch=min(batch, 8))),
        "accurate": (60, [*bench, "--backend", "torch", "--model", "accurate"]),
    }
    if find_spec("tensorrt") and not rehearse:
        chosen["tensorrt_tests"] = (BUDGET_S, [*tests, "-k", "tensorrt"])
        chosen["tensorrt"] = (BUDGET_S, [*bench, "--backend", "tensorrt", "--model", "fast"])
    return chosen


def run(arguments: list[str], limit_s: float) -> dict:
    paths = [str(ROOT), str(ROOT / "benchmarks"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "HF_HUB_OFFLINE": "1"}
    try:
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
            timeout=limit_s,
        )
    except subprocess.TimeoutExpired:
        return {"ok": False, "log": f"stopped at its limit of {limit_s:.0f} s"}
    last = done.stdout.strip().rpartition("\n")[2]
    if last.startswith("{"):
        return {"ok": done.returncode == 0, "result": json.loads(last)}
    return {"ok": done.returncode == 0, "log": (done.stdout + done.stderr)[-8000:]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()
    end, report = time.monotonic() + BUDGET_S, {}
    # Without this, the GPU tests would all skip and look as if they had passed.
    has_gpu = ["-c", "import torch; assert torch.cuda.is_available()"]
    if not options.rehearse and not run(has_gpu, 60)["ok"]:
        sys.exit("torch sees no GPU here; --rehearse tries this script on the CPU")
    for name, (limit_s, arguments) in parts(options.rehearse).items():
        start = time.monotonic()
        report[name] = run(arguments, max(min(limit_s, end - start), 0))
        report[name]["seconds"] = round(time.monotonic() - start)
        options.out.write_text(json.dumps({"rehearsal": options.rehearse, **report}, indent=2))
        print(
            name, "ok" if report[name]["ok"] else "FAILED", report[name]["seconds"], "s", flush=True
        )
    return 0 if all(part["ok"] for part in report.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
