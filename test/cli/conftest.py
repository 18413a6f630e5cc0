import signal
from subprocess import CompletedProcess

import pytest

from rl_control.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """`rl-control` in this process, which saves its imports, and with `tmp_path` as the working folder."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            return CompletedProcess(arguments, main(list(map(str, arguments))), *capsys.readouterr())
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    return run
