import pytest

from infoatoms.experiment.params import TEMPLATE
from tests.support import REPOSITORY


@pytest.mark.parametrize("name", ["params.yaml", "dvc.yaml", "sweep/dvc.yaml", "flows/deployments.py"])
def test_the_template_holds_a_true_copy_of_each_file_of_a_lab(name):
    assert not (TEMPLATE / name).is_symlink(), "a clone without symbolic links would get its path as text"
    is_same = (TEMPLATE / name).read_bytes() == (REPOSITORY / name).read_bytes()
    assert is_same, f"run `cp --parents {name} src/infoatoms/template`"
