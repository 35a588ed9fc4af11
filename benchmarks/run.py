"""Time every case, or those of some areas: python benchmarks/run.py [AREA]... [-k TEXT]"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import median

import psutil
from case import Case, Pair, Unavailable, Work

HERE = Path(__file__).parent
AREAS = sorted(path.stem.removeprefix("time_") for path in HERE.glob("time_*.py"))


def cases_of(area: str) -> list[Case]:
    return import_module(f"time_{area}").CASES


def cpu_seconds() -> float:
    """Of this process and all that it started, whether they have ended or not."""
    total = time.process_time() + sum(psutil.Process().cpu_times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def timed(work: Work) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def time_here(case: Case, sampled: Path, most_repeats: int) -> dict:
    try:
        work = case.prepare()
    except Unavailable as reason:
        return {"skipped": str(reason)}
    times, floors = [], []
    for _ in range(min(case.repeats, most_repeats)):
        times.append(timed(work.work if isinstance(work, Pair) else work))
        sampled.touch()
        if isinstance(work, Pair):
            floors.append(timed(work.floor))
    wall, cpu = map(median, zip(*times, strict=True))
    if not floors:
        return {"wall": wall, "cpu": cpu}
    ratios = [one[0] / floor[0] for one, floor in zip(times, floors, strict=True)]
    floor, floor_cpu = map(median, zip(*floors, strict=True))
    return {
        "wall": wall,
        "cpu": cpu,
        "floor": floor,
        "floor_cpu": floor_cpu,
        "spread": [min(ratios), max(ratios)],
    }


def memory_of(processes: list[psutil.Process]) -> int:
    """Bytes in use. On Linux a page that several processes share is counted once."""
    return sum(getattr(info, "pss", info.rss) for info in (one.memory_full_info() for one in processes))


def time_in_new_process(area: str, index: int, most_repeats: int) -> dict:
    """Adds the peak memory of the whole process tree, sampled five times a second.

    Sampling takes a core's time from the work, so it stops after the first repeat.
    """
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        process = psutil.Popen(
            [sys.executable, __file__, area, "--child", str(index), str(result), f"--repeats={most_repeats}"]
        )
        peak = 0
        while process.poll() is None and not result.exists():
            with contextlib.suppress(psutil.Error):
                peak = max(peak, memory_of([process, *process.children(recursive=True)]))
            time.sleep(0.2)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, cases_of(area)[index].name)
        return json.loads(result.read_text()) | {"megabytes": peak / 2**20}


def verdict(case: Case, results: dict[str, dict]) -> str:
    result, parts = results[case.name], []

    def judge(text: str, met: bool) -> None:
        parts.append(f"{text}: {'met' if met else 'MISSED'}")

    if case.seconds:
        judge(f"{case.seconds:g} s", result["wall"] <= case.seconds)
    if other := result.get("floor") or results.get(case.against or "", {}).get("wall"):
        ratio = result["wall"] / other
        parts.append(f"{ratio:.2f} x {case.against or 'the floor'} ({other:.3g} s)")
        if case.ratio:
            judge(f"{case.ratio:g} x", ratio <= case.ratio)
    if "floor" in result:
        low, high = result["spread"]
        parts.append(
            f"single pairs {low:.2f} to {high:.2f} x; {result['cpu'] / result['floor_cpu']:.2f} x in CPU"
        )
    if case.megabytes:
        judge(f"{case.megabytes:g} MB", result["megabytes"] <= case.megabytes)
    return "; ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}")
    parser.add_argument("-k", default="", help="only the cases whose names hold this text")
    parser.add_argument("--repeats", type=int, default=99, help="the most times that a case is timed")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        index, path = arguments.child
        case = cases_of(arguments.areas[0])[int(index)]
        Path(path).write_text(json.dumps(time_here(case, Path(path), arguments.repeats)))
        return

    print("| Case | Wall, s | CPU, s | Peak, MB | Target |\n|---|--:|--:|--:|---|")
    results = {}
    for area in arguments.areas or AREAS:
        for index, case in enumerate(cases_of(area)):
            if arguments.k not in case.name:
                continue
            result = results[case.name] = time_in_new_process(area, index, arguments.repeats)
            if "skipped" in result:
                cells = f"| | | skipped: {result['skipped']}"
            else:
                cells = "{wall:.3g} | {cpu:.3g} | {megabytes:.0f} | ".format(**result) + verdict(
                    case, results
                )
            print(f"| {case.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
