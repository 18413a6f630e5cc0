import marshal
import sys

HEADER = 16  # bytes before the code in a .pyc file


def test_withholding_shared_memory_cuts_no_compiled_module_short(lab):
    """uv, and `pip install --no-compile`, leave each module to be compiled when it is first imported."""
    script, cache = "from rl_control.ros import middleware; middleware.start('first', '/')", lab.scratch / "cache"
    run = lab.start([sys.executable, "-c", script], PYTHONPYCACHEPREFIX=str(cache))
    assert run.process.wait(100) == 0, run.output
    assert [marshal.loads(path.read_bytes()[HEADER:]) for path in cache.rglob("*.pyc")]
