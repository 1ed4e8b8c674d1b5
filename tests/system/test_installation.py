"""Both packages as a user gets them: built, installed outside the checkout, under a path with spaces."""

import json
import shutil
import sys
import venv

import pytest

from tests.support import (
    LOOPBACK,
    REPOSITORY,
    commit_all,
    free_port,
    mlflow_contents,
    press_ctrl_c,
    shell,
    tiny,
    traced,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system

OWN_TORCH = """
import torch
import infoatoms as ia

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.Tanh(), torch.nn.Linear(4, 2))
x = torch.randn(400, 2)
batch = x, (x[:, 0] > 0).long()
assert ia.record(model, batch, "1")["1"].shape == (400, 4)
assert "synergy" in set(ia.profile_layers(model, batch, "1").to_frame()["quantity"])
curves = ia.lesion_curves(model, batch, "1", lambda model: float(model(x).square().mean()))
assert curves["performance"].nunique() > 1
with ia.Monitor(model, batch, "1") as monitor:
    monitor.log(0)
assert len(monitor.history)
"""


def using(home):
    """Variables under which only the environment at `home` and the system's programs are found."""
    return {"PATH": f"{home / 'bin'}:/usr/bin:/bin", "PYTHONPATH": ""}


def uv_pip(home, *arguments):
    return shell(home, "uv", "--quiet", "pip", *arguments, "--python", home / "bin/python").stdout


def install(home, *requirements):
    """With uv, which takes the libraries from its cache in seconds."""
    is_pinned = (REPOSITORY / ".python-version").read_text().strip() == "{}.{}".format(*sys.version_info)
    uv_pip(home, "install", *requirements, *(["-c", REPOSITORY / "constraints.txt"] if is_pinned else []))


def pip(home, *arguments):
    shell(home, sys.executable, "-m", "pip", "--python", home / "bin/python", "--quiet", *arguments)


def contents(home):
    package = next(home.glob("lib/*/site-packages/infoatoms"))
    files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(package): path.read_bytes() for path in files}


def with_wheel_of(project, folder):
    """A clean environment with the project's wheel, built from its sdist, and only what that declares."""
    home = folder / "my environment"
    venv.create(home, symlinks=True)
    shell(project, sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder)
    install(home, next(folder.glob("*.whl")))
    return home


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository that holds the working tree as it stands."""
    folder = tmp_path_factory.mktemp("source")
    for name in shell(REPOSITORY, "git", "ls-files").stdout.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
    shell(folder, "git", "init", "--quiet")
    commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory, source):
    home = with_wheel_of(source, tmp_path_factory.mktemp("whole"))
    yield home
    shutil.rmtree(home)


@pytest.fixture
def core(tmp_path, source):
    home = with_wheel_of(source / "packaging" / "core", tmp_path)
    yield home
    shutil.rmtree(home)


def test_the_core_is_light_and_has_the_same_files_however_it_is_installed(core, home, source, tmp_path):
    installed = {each["name"] for each in json.loads(uv_pip(core, "list", "--format", "json"))}
    assert len(installed) <= 35
    assert "infoatoms-core" in installed
    assert not installed & {"torch", "mlflow", "prefect", "dvc"}
    assert contents(core) == contents(home)
    for origin in (
        source / "packaging" / "core",
        next(tmp_path.glob("*.tar.gz")),
        f"git+{source.as_uri()}#subdirectory=packaging/core",
    ):
        pip(core, "install", "--force-reinstall", "--no-deps", "--no-compile", origin)
        assert contents(core) == contents(home)


def test_the_core_analyses_a_file_then_takes_torch_and_then_gives_way_to_the_whole(core, source, tmp_path):
    (tmp_path / "xor.csv").write_text("a,b,y\n" + "0,0,0\n0,1,1\n1,0,1\n1,1,0\n" * 50)
    command = "infoatoms", "pid", "xor.csv", "--sources", "a", "--sources", "b", "--target", "y", "--json"
    result = json.loads(shell(tmp_path, *command, "--surrogates", "permutation", **using(core)).stdout)
    assert result["synergy"]["plugin"] == pytest.approx(1)

    install(core, "torch")
    shell(tmp_path, "python", "-c", OWN_TORCH, **using(core))

    advice = shell(tmp_path, "infoatoms", "init", "lab", check=False, **using(core)).stdout
    assert "`pip uninstall infoatoms-core`, then `pip install .`" in advice
    pip(core, "uninstall", "--yes", "infoatoms-core")
    install(core, source)
    shell(tmp_path, "infoatoms", "init", "lab", **using(core))


def test_a_read_only_installation_runs_quickly_and_stays_on_this_machine(home, tmp_path):
    package = next(home.glob("lib/*/site-packages/infoatoms"))
    # Permissions would not hold root back, and a mount does.
    read_only = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount --bind -o ro "$0" "$0" && "$@"',
        package,
    ]
    if not shutil.which("strace") or shell(tmp_path, *read_only, "true", check=False).returncode:
        pytest.skip("needs strace, and leave to mount a folder read-only")
    lab = tmp_path / "my lab"
    shell(tmp_path, *read_only, "infoatoms", "init", lab, **using(home))
    output, programs, addresses = traced(
        lab, "infoatoms", "run", "--quick", wrapper=read_only, path=using(home)["PATH"]
    )

    assert "word-repetition" in output
    assert {status for _, status, *_ in mlflow_contents(lab)} == {"FINISHED"}
    assert list((tmp_path / ".cache").rglob("*.nbi")), "compiled code is kept in the user's cache instead"
    assert "loky" in programs, "the workers were traced too"
    assert addresses <= LOOPBACK


def test_an_installation_from_a_git_url_reproduces_with_dvc_and_serves(home, source, tmp_path, start):
    from_the_wheel = contents(home)
    pip(home, "install", "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    assert contents(home) == from_the_wheel

    lab = tmp_path / "my lab"
    shell(tmp_path, "infoatoms", "init", lab, **using(home))
    shell(write_params(lab, {"tiny": tiny(seeds=1)}), "dvc", "repro", **using(home))
    assert len(mlflow_contents(lab)) == 3

    port = free_port()
    serving = start(lab, "infoatoms", "serve", "--port", port, PYTHONUNBUFFERED=1, **using(home))
    wait_until(lambda: "polling for scheduled runs" in serving.log.read_text(), 300)
    command = "prefect", "deployment", "run", "train/local", "-p", "out=served", "--watch"
    shell(lab, *command, PREFECT_API_URL=f"http://127.0.0.1:{port}/api", **using(home))
    assert list(lab.glob("served/data/activations/tiny/*/xor.parquet"))
    press_ctrl_c(serving)
