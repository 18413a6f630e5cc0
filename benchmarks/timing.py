"""Every feature through every interface, on a small input and one ten times larger. It writes docs/timing.md.

Arguments choose features, by any part of their names, and the other rows then stay as they are.
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.common import scratch
from benchmarks.harness import Lab
from benchmarks.timing_cases import CASES, Ways

PAGE = Path(__file__).resolve().parents[1] / "docs" / "timing.md"
HEAD = "| Feature | Small input | Python | Command line | ROS |\n|---|---|---|---|---|\n"


def seconds(work: Callable[[], object]) -> float:
    """The median of three runs, or the one run of what takes long."""
    times: list[float] = []
    while len(times) < 3 and not (times and times[0] > 1.5):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return sorted(times)[len(times) // 2]


def execute(lab: Lab, *arguments: object) -> None:
    run = lab.start([sys.executable, "-m", "rl_control", *arguments])
    status = run.process.wait()
    if status and not re.search("^unsolved: |not good|did you mean 'task.horizon'", run.output, re.MULTILINE):
        raise RuntimeError(run.output)


def timed(lab: Lab, ways: Ways) -> list[float | None]:
    """Through Python, the command line and ROS."""
    with threadpool_limits(1):  # as the command does
        python = ways.call and seconds(ways.call)
    return [
        python,
        seconds(lambda: execute(lab, *ways.arguments)) if ways.arguments else None,
        seconds(lambda: execute(lab, "run", *ways.arguments[1:])) if ways.ros else None,
    ]


def row(lab: Lab, name: str) -> str:
    size, make = CASES[name]
    if (small := make(1)).call:
        small.call()  # imports, and compiles or loads kernels
    results = [timed(lab, small), *([timed(lab, make(10))] if size else [])]
    cells = [
        " / ".join(f"{t:.2g}" if t < 10 else f"{t:.0f}" for t in times if t) for times in zip(*results, strict=True)
    ]
    return f"| {' | '.join([name, size, *cells])} |\n"


def write(line: str) -> None:
    """Into the page's table, in place of that feature's row."""
    page = PAGE.read_text("utf-8")
    rows = {text.split(" | ")[0]: text for text in [*re.findall(r"^\|.*\n", page, re.MULTILINE), line]}
    table = HEAD + "".join(rows.get(f"| {name}", "") for name in CASES)
    PAGE.write_text(re.sub(r"(^\|.*\n)+", lambda _: table, page, count=1, flags=re.MULTILINE), "utf-8")


def main() -> None:
    os.chdir(home := scratch())
    with Lab(home) as lab:
        for name in [name for name in CASES if any(part in name for part in sys.argv[1:] or [""])]:
            write(line := row(lab, name))
            print(line, end="", flush=True)
    shutil.rmtree(home)


if __name__ == "__main__":
    main()
