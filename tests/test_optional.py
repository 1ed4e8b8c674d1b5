"""The core without what it leaves out. Where those packages are installed, they are hidden."""

import json
import subprocess
import sys

import pytest

LEFT_OUT = (
    "torch safetensors matplotlib gymnasium stable_baselines3 sb3_contrib sklearn yaml ruamel PIL jinja2 "
    "mlflow prefect dvc optuna loky psutil filelock"
)
WHOLE_PRODUCT = "`pip install .` in a clone"
ADVICE = {
    "ia.record": "`pip install torch`",
    "from infoatoms.networks import lesion_curves": "`pip install torch`",
    "ia.plot_analysis": "`pip install matplotlib`",
    "ia.analyze(BITS, XOR, n_surrogates=0, device='cuda')": "install torch",
    "from infoatoms.active_inference import play; play(None, None)": "`pip install gymnasium`",
    "import infoatoms.arena": WHOLE_PRODUCT,
    "import infoatoms.agents": WHOLE_PRODUCT,
    "from infoatoms.experiment import Study": WHOLE_PRODUCT,
    **{
        f"command({line!r})": WHOLE_PRODUCT
        for line in ("run --quick", "init lab", "arena xor2", "sweep", "report", "track", "ui", "serve")
    },
}
WORKING = [
    "from infoatoms import *; analyze, Recording",
    "assert 'analyze' in dir(ia) and 'record' not in dir(ia)",
    "import pydoc; assert 'analyze' in pydoc.render_doc(ia)",
    "from infoatoms.active_inference import *; simulate, fit",
    "command('--help')",
    "command('run --help')",
]
SCRIPT = """
import json, sys
from importlib.machinery import PathFinder

find, hidden = PathFinder.find_spec, sys.argv[1].split()
PathFinder.find_spec = lambda name, *rest: None if name in hidden else find(name, *rest)
import infoatoms as ia
from infoatoms.cli import main

def command(line):
    sys.argv[1:] = line.split()
    main()

BITS, XOR, said = [[0, 0], [0, 1], [1, 0], [1, 1]] * 9, [0, 1, 1, 0] * 9, {}
for statement in sys.argv[2:]:
    try:
        exec(statement)
    except SystemExit as error:
        said[statement] = error.code or None
    except Exception as error:
        said[statement] = str(error) if isinstance(error, ia.InfoatomsError) else f"Unexplained: {error!r}"
print(json.dumps(said))
"""


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """The message that each statement fails with, if it does."""
    command = [sys.executable, "-c", SCRIPT, LEFT_OUT, *ADVICE, *WORKING]
    output = subprocess.check_output(command, cwd=tmp_path_factory.mktemp("core"))
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("statement", ADVICE)
def test_what_is_missing_gives_one_line_that_says_what_to_install(said, statement):
    assert ADVICE[statement] in said[statement].lower()
    assert "\n" not in said[statement]


@pytest.mark.parametrize("statement", WORKING)
def test_the_package_can_be_listed_and_its_help_read(said, statement):
    assert said.get(statement) is None
