"""How many seeds solve `xor2`, with the author's network and with the one that her thesis describes."""

from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from statistics import median

from infoatoms.agents import ArenaCourse, Stage, train_curriculum
from infoatoms.experiment.checking import changed
from infoatoms.experiment.params import TEMPLATE, load_params
from infoatoms.pipeline.workers import worker_pool
from infoatoms.studies.agents.settings import Training
from infoatoms.studies.agents.training import build_model

NETWORKS = {
    "As described": {"widths": [10, 10], "critic_widths": [10, 10]},
    "The coded actor": {"widths": [10, 10, 9], "critic_widths": [10, 10]},
    "The coded critic": {"widths": [10, 10], "critic_widths": [10, 10, 1]},
    "As coded": {"widths": [10, 10, 9], "critic_widths": [10, 10, 1]},
}


def steps_to_solve(settings: Training, seed: int) -> int | None:
    with closing(ArenaCourse(settings.stages[0].task)) as course:
        model = build_model(settings, course, seed)
        history = train_curriculum(model, [Stage(course, settings.max_steps)], settings.evaluate_every, seed)
    last = history.evaluations[-1]
    return last.stage_step if last.solved == course.n_arenas else None


def print_row(pool: Executor, study: str, network: str, seeds: int) -> None:
    settings = changed(load_params(TEMPLATE / "params.yaml").studies[study].train, NETWORKS[network])
    steps = [each for each in pool.map(partial(steps_to_solve, settings), range(seeds)) if each]
    spread = f"{median(steps):,.0f} ({min(steps):,}-{max(steps):,})" if steps else ""
    print(f"| {study} | {network} | {len(steps)} of {seeds} | {spread} |", flush=True)


def main() -> None:
    print("\n| Study | Network | Seeds that solve it | Steps: median (range) |\n|---|---|---|---|")
    with worker_pool() as pool:
        for network in NETWORKS:
            print_row(pool, "xor2", network, seeds=30)


if __name__ == "__main__":
    main()
