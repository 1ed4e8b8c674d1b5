import pytest

from infoatoms.arena import ArenaEnv, ArenaWarning, Item, load_task
from infoatoms.arena.files.writing import file_text
from infoatoms.errors import InputError
from tests.arena.building import FORWARD, drive

FILE = """\
!ArenaConfig
arenas:
  0: !Arena
    t: 100
    pass_mark: 1
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 5}
      rotations: [45]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 5, y: 0, z: 30}
      sizes:
      - !Vector3 {x: 1, y: 2, z: .5}
      - !Vector3 {x: 3, y: -1, z: 1}
"""


def parse(text):
    return load_task({"text": text, "name": "maze.yml"})


def test_an_item_has_as_many_copies_as_its_longest_list():
    (arena,) = parse(FILE).arenas
    assert (arena.time_limit, arena.pass_mark) == (100, 1)
    assert arena.items == (
        Item("Agent", (20, 0, 5), rotation=45),
        Item("Wall", (5, 0, 30), (1, 2, 0.5)),
        Item("Wall", (-1, 0, -1), (3, -1, 1)),
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("t: 100\n    pass_mark", "timeLimit: 1e2\n    passMark"),
        ("\n", "\r\n"),
        ("!ArenaConfig", "\ufeff# é\n---\n!ArenaConfig"),
        ("!Vector3 ", ""),
        ("t: 100", "t:\t100\t# steps"),
        ("    items:", "\t\n \t# the items\n    items:"),
        ("- !Item", "- &same !Item"),
        ("[45]", "[045]"),
        ("[45]", '["45"]\n      skins: [panda]\n      colors:'),
        ("t: 100", "<<: {t: 100, pass_mark: 7}\n    blackouts: [-20]\n    mergeNextArena: false"),
    ],
)
def test_other_ways_of_writing_a_file_mean_the_same(tmp_path, old, new):
    path = tmp_path / "maze.yml"
    path.write_bytes(FILE.replace(old, new).encode())
    assert load_task(path) == parse(FILE)


def numbered(*limits):
    return "arenas:\n" + "".join(f"  {number}: {{t: {limit}}}\n" for number, limit in limits)


@pytest.mark.parametrize(
    ("text", "limits"),
    [
        (numbered((10, 3), (2, 2), (-1, 1)), [1, 2, 3]),
        (numbered(*enumerate([1, 1, 2, 2])), [1, 2]),
        (numbered(*enumerate([1, 1, 2])), [1, 1, 2]),
        ("arenas: {0: {items: []}}", [1000]),
    ],
)
def test_arenas_are_ordered_by_number_and_a_file_of_pairs_is_halved(text, limits):
    assert [arena.time_limit for arena in parse(text).arenas] == limits


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("[45]", "[45", 13, "not valid YAML"),
        ("    t: 100", "\tt: 100", 4, "not valid YAML"),
        ("t: 100", "t: soon", 4, "`t` must be a number, not 'soon'"),
        ("t: 100", "t: 100\n    mergeNextArena: maybe", 5, "true or false"),
        ("t: 100", "time_limit: 100", 4, "Did you mean `timeLimit`"),
        ("[45]", "45", 11, "`rotations` must be a list"),
        ("[45]", "[nan]", 11, "finite"),
        ("z: .5", "z: 0,5", 17, "'5' is not a component"),
        ("x: 20", "x:20", 10, "'x:20' is not a component"),
        ("name: Wall", "name: [Wall]", 13, "single word"),
        ("sizes", "size", 17, "Did you mean `sizes`"),
        ("0: !Arena", "first: !Arena", 3, "numbered"),
        (FILE, "!ArenaConfig\narenas: {}", 2, "no arenas"),
        (FILE, "!ArenaConfig\narenas: []", 2, "no arenas"),
        (FILE, "# nothing", 1, "empty"),
        (FILE, "just words", 1, "must be a mapping"),
    ],
)
def test_a_mistake_gets_file_line_and_cause(old, new, line, cause):
    with pytest.raises(InputError, match=rf"^maze.yml, line {line}: .*{cause}"):
        parse(FILE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause", "sent"),
    [
        ("t: 100", "t: -5", 4, "too small", "t: -5"),
        ("t: 100", "t: 100\n    timeLimit: 5", 5, "one setting", "timeLimit: 5"),
        ("x: 20", "x: 45", 10, "Agent at x=45, y=0, z=5 is outside the arena", "x: 45"),
        ("x: 20, y: 0", "x: 20, y: 1500", 10, "y up to 1,000", "y: 1500"),
        ("x: 20", "x: ", 10, "blank", "y: 0, z: 5"),
        ("      name: Wall\n", "", 12, "no `name`", "z: .5"),
        ("z: 1}", f"z: 1}}\n      rotations: {[0] * 2000}", 13, "2,000 items", "name: Wall"),
        ("Wall", "DataZone\n      operations: [!endEpisode {reward: 1}]", 16, "no DataZone", "!endEpisode {"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_only_the_simulator_refuses_reaches_the_player(old, new, line, cause, sent):
    task = parse(FILE.replace(old, new))
    assert sent in file_text(task.arenas)
    with pytest.raises(InputError, match=rf"^maze.yml, line {line}: .*{cause}"):
        ArenaEnv(task)


def test_the_player_is_left_to_fill_in_what_a_file_leaves_out():
    assert "{x: 20, y: 0}" in file_text(parse(FILE.replace("y: 0, z: 5}", "y: 0}")).arenas)
    assert "1000" not in file_text(parse(FILE.replace("t: 100", "")).arenas)


def test_the_last_of_a_repeated_key_counts():
    with pytest.warns(ArenaWarning, match="line 5: `t` appears twice"):
        assert parse(FILE.replace("t: 100", "t: 5\n    t: 100")) == parse(FILE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extra", ["", "\n    randomSeed: 3"])
def test_delays_and_merges_are_read_and_written(extra):
    first = FILE.replace("[45]", "[45]\n      frozenAgentDelays: [1.5, 9]")
    task = parse(first.replace("t: 100", "mergeNextArena: yes\n    t: 100" + extra) + "  1: {t: 5}")
    assert ([arena.merges_next for arena in task.arenas], task.starts) == ([True, False], [0])
    assert [item.frozen_seconds for item in task.arenas[0].items] == [1.5, 0, 0]
    assert parse(file_text(task.arenas)) == task
    assert "mergeNextArena" not in file_text(task.arenas[:1])  # there is nothing to merge with


def test_loading_executes_nothing(tmp_path):
    with pytest.raises(InputError, match="line 4: the tag"):
        parse(FILE.replace("t: 100", f"t: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']"))
    assert not (tmp_path / "made").exists()


COPIES = ", ".join(f"{number}: *a" for number in range(1, 400))
ALIASES = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (FILE + "#" * 4_000_000, "4 MB"),
        (ALIASES + FILE.removeprefix("!ArenaConfig"), "aliases expanded"),
        ("arenas: &self {0: *self}", "aliases expanded"),
        ("[" * 100 + "]" * 100, "nested"),
        (f"arenas: {{0: &a {{items: [{{name: Wall, rotations: {[0] * 2000}}}]}}, {COPIES}}}", "50,000 items"),
    ],
    ids=["size", "aliases", "cycle", "depth", "items in all"],
)
def test_a_file_past_a_limit_is_refused(text, limit):
    with pytest.raises(InputError, match=limit):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_what_windows_editors_save_is_read(tmp_path, encoding):
    (tmp_path / "maze.yml").write_text("# 45\u00b0\n" + FILE, encoding=encoding)
    assert load_task(tmp_path / "maze.yml") == parse(FILE)


def test_an_item_that_is_not_simulated_is_refused_by_name_but_reaches_the_player():
    task = parse(FILE.replace("name: Wall", "name: SpawnerTree\n      delays: [5]"))
    with pytest.raises(InputError, match=r"maze.yml, line \d+: .* no SpawnerTree.*backend: unity"):
        ArenaEnv(task)
    assert "delays: [5]" in file_text(task.arenas)
    assert parse(file_text(task.arenas)) == task


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    t:", "    mergeNextArena: true\n    t:"),
        ("    t:", "    randomSeed: 3\n    t:"),
        ("arenas:", "randomizeArenas: true\narenas:"),
    ],
)
def test_a_setting_without_effect_is_reported(old, new):
    with pytest.warns(ArenaWarning, match=f"`{new.split(':')[0].strip()}` has no effect"):
        ArenaEnv(parse(FILE.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "outcome"),
    [("07-17-01.yaml", "death zone"), ("03-10-03.yaml", "time-out"), ("Example-Merged*", "time-out")],
)
def test_driving_forward_in_a_public_arena_ends_as_its_design_says(reference, name, outcome):
    env = ArenaEnv(next((reference / "animalai" / "public-arenas").glob(name)))
    env.reset(seed=0)
    assert drive(env, FORWARD, 1000)[2] == outcome


@pytest.mark.filterwarnings("error")
def test_competition_arenas_spawn_whole_except_the_one_with_a_tunnel(reference):
    refused = []
    for path in (reference / "animalai" / "public-arenas").glob("*.yaml"):
        try:
            ArenaEnv(path).reset(seed=0)
        except InputError as error:
            refused.append((path.stem, "CylinderTunnel" in str(error)))
    assert refused == [("03-13-02", True)]
