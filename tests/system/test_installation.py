"""The package as a user gets it: built, installed outside the checkout, under a path with spaces."""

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


def using(home):
    """Variables under which only the environment at `home` and the system's programs are found."""
    return {"PATH": f"{home / 'bin'}:/usr/bin:/bin"}


def install(home, *arguments):
    shell(
        home, home / "bin/python", "-m", "pip", "install", "-qc", REPOSITORY / "constraints.txt", *arguments
    )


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
    """A clean environment with the built wheel, and only the dependencies that it declares."""
    home = tmp_path_factory.mktemp("wheel") / "my environment"
    venv.create(home, with_pip=True)
    shell(source, sys.executable, "-m", "build", "--outdir", home.parent)
    install(home, "--no-compile", next(home.parent.glob("*.whl")))
    yield home
    shutil.rmtree(home)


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
    package = next(home.glob("lib/*/site-packages/infoatoms"))

    def contents():
        files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        return {path: path.read_bytes() for path in files}

    from_the_wheel = contents()
    install(home, "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    assert contents() == from_the_wheel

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
