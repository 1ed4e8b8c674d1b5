import graphlib

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count. import-linter has only a stricter check, of whole folders."""
    graph = grimp.build_graph("infoatoms", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "infoatoms.errors" in imports["infoatoms.arena.files.nodes"]
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names the files
