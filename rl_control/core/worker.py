"""A process of the pool: a call on each line of its input, and an answer on each line of its output."""

import json
import os
import signal
import sys
import threading
import time
from _thread import interrupt_main
from contextlib import suppress
from pkgutil import resolve_name
from queue import SimpleQueue

from rl_control.core.garbage import collect_seldom


def main(patience: float) -> None:
    """The input closes however the parent ends. A call is then interrupted, and has `patience` seconds to tidy up."""
    collect_seldom()
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what an environment prints must not pass for an answer
    calls: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            calls.put(line)
        if patience:
            interrupt_main()
            calls.put("")
            time.sleep(patience)
        os._exit(0)

    with suppress(KeyboardInterrupt, BrokenPipeError):
        threading.Thread(target=listen, daemon=True).start()
        while line := calls.get():
            signal.signal(signal.SIGINT, signal.default_int_handler)  # the last call may have left it ignored
            name, arguments, keywords = json.loads(line)
            try:
                answer = resolve_name(name)(*arguments, **keywords)
            except OSError as error:
                answer = {"fault": str(error)}
            print(json.dumps(answer), file=answers)
    os._exit(0)


if __name__ == "__main__":
    main(float(sys.argv[1]))
