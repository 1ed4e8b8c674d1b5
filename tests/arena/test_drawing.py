"""Pictures, and the command that makes them."""

import pytest
from PIL import Image, ImageColor
from typer.testing import CliRunner

from infoatoms.arena import ArenaEnv, load_task
from infoatoms.arena.envs.rendering import COLOURS, GROUND, RAY
from infoatoms.cli import app
from infoatoms.errors import InputError
from tests.arena.building import FORWARD, arena_file, drive, item, started


def colour_at(image, x, z):
    return tuple(image[int(400 - 10 * z), int(10 * x)])


def run(*arguments):
    return CliRunner().invoke(app, ["arena", *map(str, arguments)], catch_exceptions=False).output


def test_a_picture_shows_items_where_they_are_and_rays_as_far_as_they_reach():
    env = ArenaEnv("xor2", render_mode="rgb_array")
    env.reset(options={"arena": 1})
    expected = {
        (5, 5): COLOURS["Cardbox1"],
        (35, 5): COLOURS["Wall"],
        (20, 17): COLOURS["GoodGoal"],
        (19, 30): COLOURS["DeathZone"],
        (20, 20): COLOURS["Agent"],
        (20, 35): RAY,
        (25, 20): COLOURS["Wall"],
        (20, 5): GROUND,
    }
    image = env.render()
    for (x, z), colour in expected.items():
        assert colour_at(image, x, z) == pytest.approx(ImageColor.getrgb(colour), abs=20), (x, z)


def test_a_collected_goal_is_no_longer_drawn():
    env, _ = started(item("Agent", 20, 5), item("GoodGoalMulti", 20, 10, 2), item("GoodGoal", 5, 5, 1))
    assert colour_at(env.render(), 20, 10) == ImageColor.getrgb(COLOURS["GoodGoalMulti"])
    drive(env, FORWARD, 30)
    assert colour_at(env.render(), 20, 10) == ImageColor.getrgb(GROUND)


def test_the_command_draws_animates_and_exports(tmp_path):
    picture, animation = tmp_path / "arena.png", tmp_path / "episode.gif"
    files = ["--picture", picture, "--animation", animation, "--export", tmp_path]
    assert "goal after" in run("xor2", "--arena", 1, "--actions", "none*2,backward", *files)
    with Image.open(picture) as still, Image.open(animation) as moving:
        assert still.format == "PNG"
        assert moving.n_frames > 5
    assert len(load_task(tmp_path / "xor2-all.yml").arenas) == 4


def test_the_command_lists_what_spawns_and_warns_of_the_rest(tmp_path):
    output = run(arena_file(tmp_path, item("Agent", 5, 5), *[item("Wall", 20, 20, 2)] * 2))
    assert "1 Agent, 1 Wall" in output
    assert "drop this Wall" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--actions", "jump"], "not an action"),
        (["--actions", "left"], "Add --animation"),
        (["--picture", "a.txt"], "must end in"),
    ],
)
def test_the_command_refuses_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        run("xor2", *options)
