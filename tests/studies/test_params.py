import pytest

from infoatoms import InputError
from infoatoms.experiment.params import load_params, parse_params
from tests.support import REPOSITORY, tiny


def test_the_shipped_settings_hold_every_study_of_the_two_papers():
    assert set(load_params(REPOSITORY / "params.yaml").select()) == {
        "logic-gates",
        *("unq2", "xor2", "xor3", "xor2-d10"),
        *("xor2-to-xor3", "xor2-to-d10", "xor2-increasing-distance"),
        "word-repetition",
    }


def test_a_quick_run_samples_each_kind_of_study():
    params = load_params(REPOSITORY / "params.yaml")
    kinds = [{study.kind for study in params.select(quick=quick).values()} for quick in (False, True)]
    assert kinds[0] == kinds[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"studies": {"a": tiny(train={"epoch": 3})}},
            "studies.a.train.epoch: unknown key. Did you mean epochs",
        ),
        (
            {"studies": {"a": tiny(train={"activation": "rleu"})}},
            r"studies.a.train.activation: .*'relu'.*rleu",
        ),
        ({"studies": {"a": tiny(train={"dropouts": [1.5]})}}, "studies.a.train.dropouts.0: .*less than 1"),
        ({"studies": {"a": tiny(train={"dropouts": [0.1, 0.1]})}}, "dropouts: a value is listed twice"),
        ({"studies": {"a": tiny(train={"gates": {"odd": [0, 1, 1]}})}}, "gates.odd: a truth table"),
        ({"studies": {"a": tiny(seeds=True)}}, "studies.a.seeds: .*integer"),
        ({"studies": {"a": tiny(measure={"binning": {"edges": [2, 1]}})}}, "binning.edges: each edge"),
        ({"studies": {"a": tiny(kind="gate")}}, "studies.a.kind: .*Allowed: .*gates"),
        ({"studies": {"a": tiny(), "A": tiny()}}, "studies.A: that name is taken"),
        ({"studies": {"a": tiny()}, "quick": {"b": {}}}, "quick.b: there is no such study"),
        ({"studies": {"a": tiny()}, "quick": {"a": {"seeds": 0}}}, "quick.a.seeds"),
        ({"studies": {"a": tiny()}, "defaults": {"gates": {"sedes": 1}}}, "defaults.gates.sedes: unknown"),
        ({"studies": {"a": tiny()}, "execution": {"worker": 1}}, "execution.worker: .*Allowed: workers"),
        ({"studies": {"a": tiny(measure={"orders": [5]})}}, "above the widest layer"),
        ({"studies": {"a": tiny(measure={"control_binnings": {"main": {}}})}}, "`main` is taken"),
        (None, "should be a mapping"),
    ],
)
def test_a_mistake_is_reported_with_its_path_and_what_is_allowed(content, message):
    with pytest.raises(InputError, match=message):
        parse_params(content)


@pytest.mark.parametrize("name", ["../x", "<script>", "=1+1", "/etc", "a b", "", "a\n"])
def test_a_name_that_could_leave_the_folder_or_run_is_refused(name):
    for content in ({name: tiny()}, {"a": tiny(train={"gates": {name: [0, 1, 1, 0]}})}):
        with pytest.raises(InputError, match="letters, digits"):
            parse_params({"studies": content})


def test_own_settings_override_defaults_and_quick_overrides_both():
    params = parse_params(
        {
            "defaults": {"gates": {"seeds": 7, "train": {"epochs": 5, "widths": [3]}}},
            "studies": {"a": {"kind": "gates", "train": {"epochs": 6}}},
            "extra_studies": {"b": {"kind": "gates"}},
            "quick": {"a": {"seeds": 1}},
        }
    )
    full, quick = params.select()["a"], params.select(quick=True)["a"]
    assert (full.seeds, quick.seeds, quick.train.epochs, quick.train.widths) == (7, 1, 6, [3])
    assert list(params.select()) == ["a"]
    assert params.select(["b"], seeds=30)["b"].seeds == 30


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_reads_as_dvc_reads_it_however_it_was_saved(tmp_path, encoding):
    text = "studies:\r\n  no:\r\n    kind: gates\r\n    train: {learning_rate: 1e-3}\r\n"
    (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
    assert load_params(tmp_path / "params.yaml").studies["no"].train.learning_rate == 0.001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("studies: [", "not valid YAML"),
        ("studies: {a: 1, a: 2}", "duplicate key"),
        ("studies: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("studies: &a [*a]", "aliases expand"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases expand",
        ),
    ],
    ids=["broken", "duplicate", "code", "cycle", "bomb"],
)
def test_a_file_that_is_not_plain_settings_is_refused(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_params(tmp_path / "params.yaml")


def test_the_defaults_of_agents_reach_the_kinds_that_extend_them():
    defaults = {"agents": {"seeds": 3, "train": {"widths": [7]}}, "transfer": {"seeds": 4}}
    study = parse_params({"defaults": defaults, "studies": {"a": {"kind": "transfer"}}}).studies["a"]
    assert (study.train.widths, study.seeds) == ([7], 4)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("absent.yml", r"stages.0.task: 'absent.yml' is neither"),
        ({"gymnasium": 1}, "stages.0.task.gymnasium: "),
    ],
)
def test_a_mistake_in_a_task_is_reported_at_the_key_that_the_user_wrote(task, message):
    with pytest.raises(InputError, match=message):
        parse_params({"studies": {"a": {"kind": "agents", "train": {"stages": [{"task": task}]}}}})
