"""Small arenas for tests, and ways to drive in them."""

from infoatoms.arena import Arena, ArenaEnv, Item, Task
from infoatoms.arena.files.writing import file_text

NONE, RIGHT, LEFT, FORWARD, BACKWARD = 0, 1, 2, 3, 6
X, Y, Z = -3, -2, -1  # columns of an observation


def item(name, x=-1, z=-1, size=-1, y=0, rotation=0):
    return Item(name, (x, y, z), size if isinstance(size, tuple) else (size,) * 3, rotation)


def task_of(*items, t=250):
    return Task("test", (Arena(items, t, name="test/0"),))


def merged_task():
    """A plain arena, three that are merged, and two more. The agent's x tells them apart."""
    arenas = (
        Arena((item("Agent", 5 + index, 5), item("GoodGoal", 5 + index, 10, 1)), 250, merges_next=merges)
        for index, merges in enumerate([False, True, True, False, True, False])
    )
    return Task("merged", tuple(arenas))


def started(*items, t=250, **rays):
    """An environment that has been reset, and its first observation."""
    env = ArenaEnv(task_of(*items, t=t), **rays)
    return env, env.reset(seed=0)[0]


def arena_file(folder, *items):
    path = folder / "arena.yml"
    path.write_text(file_text(task_of(*items).arenas))
    return path


def drive(env, action, steps):
    """Repeat an action until the episode ends. Returns the last observation, the rewards and the outcome."""
    rewards = []
    for _ in range(steps):
        observation, reward, terminated, _, info = env.step(action)
        rewards.append(reward)
        if terminated:
            break
    return observation, rewards, info.get("outcome")
