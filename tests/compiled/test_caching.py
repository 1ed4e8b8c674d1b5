import sys

from tests.support import shell

CALLER = """
from pathlib import Path
from callee import answer
from infoatoms.compiled.caching import cached

@cached(Path(__file__).parent)
def ask():
    return answer()

print(ask(), "from the cache" if ask.stats.cache_hits else "compiled")
"""


def test_a_cached_kernel_is_compiled_again_when_a_file_that_it_calls_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run_with(answer):
        (tmp_path / "callee.py").write_text(f"import numba\nanswer = numba.njit(lambda: {answer})")
        return shell(tmp_path, sys.executable, "-B", "caller.py").stdout.strip()

    assert [run_with(1), run_with(1), run_with(2)] == ["1 compiled", "1 from the cache", "2 compiled"]


def test_a_kernel_runs_uncached_where_nothing_can_be_written(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text("import numba\nanswer = numba.njit(lambda: 1)")
    # Permissions would not hold root back, and a file in the place of each cache's folder does.
    (blocked := tmp_path / "__pycache__").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocked)
    assert shell(tmp_path, sys.executable, "-B", "caller.py", **homes).stdout.strip() == "1 compiled"
