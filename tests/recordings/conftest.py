import pytest

from infoatoms.recordings import TableOptions, read_table


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", sources=("a*",), target=("y",), **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, TableOptions(sources, target, **options))

    return read
