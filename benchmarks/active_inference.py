"""Active inference against pymdp: `python -m benchmarks.active_inference [PART ...]`."""

import sys
import time
import tracemalloc

import numpy as np

from benchmarks.tables import at_most, duration, print_table, ratios
from benchmarks.timing import best_seconds
from infoatoms.active_inference import Agent, Model, Settings, fit, simulate
from infoatoms.active_inference.policies import all_policies
from infoatoms.studies.word_repetition.task import patient, word_repetition_model
from tests.active_inference.worlds import cue_chaining, random_task

TARGETS = {"pymdp": 2}


def random_model(levels, outcomes, n_policies=5, epochs=3, time_constant=4):
    """A dense model with no structure to exploit, in which the agent controls the first factor."""
    rng = np.random.default_rng(0)

    def columns(*shape):
        return np.moveaxis(rng.dirichlet(np.full(shape[0], 0.3), shape[1:]), -1, 0)

    likelihood = [columns(n, *levels) for n in outcomes]
    transitions = [columns(n, n, n_policies if f == 0 else 1) for f, n in enumerate(levels)]
    return Model(
        likelihood=likelihood,
        transitions=transitions,
        initial_states=[np.ones(n) for n in levels],
        preferences=[rng.normal(size=n) for n in outcomes],
        policies=[[[k] + [0] * (len(levels) - 1) for k in range(n_policies)]] * (epochs - 1),
        likelihood_counts=[array + 1 / 32 for array in likelihood],
        transition_counts=[10 * array + 0.01 for array in transitions],
        settings=Settings(action_precision=16, time_constant=time_constant),
    )


def pymdp_runner(model, subjects, trials):
    """The same trials in pymdp: all subjects batched, and the whole run compiled as one scan."""
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from pymdp.agent import Agent as PymdpAgent

    def normalised(arrays):
        return [jnp.asarray(array / array.sum(axis=0)) for array in arrays]

    def batched(arrays):
        return [jnp.broadcast_to(jnp.asarray(array), (subjects, *array.shape)) for array in arrays]

    def draw(key, columns):
        keys = jax.random.split(key, len(columns))
        return [jax.random.categorical(k, jnp.log(p), axis=0) for k, p in zip(keys, columns, strict=True)]

    likelihood, transitions = normalised(model.likelihood), normalised(model.transitions)
    initial = normalised(model.initial_states)
    start = PymdpAgent(
        A=batched(normalised(model.likelihood_counts)),
        B=batched(normalised(model.transition_counts)),
        C=batched([array[:, -1] for array in model.preferences]),
        D=batched(initial),
        pA=batched(model.likelihood_counts),
        pB=batched([array + 1e-12 for array in model.transition_counts]),
        policies=jnp.asarray(model.policies.swapaxes(0, 1)),
        policy_len=model.n_epochs - 1,
        alpha=model.settings.action_precision,
        inference_algo="mmp",
        action_selection="stochastic",
        use_param_info_gain=True,
        learn_A=True,
        learn_B=True,
        batch_size=subjects,
    )

    def trial(agent, key):
        keys = iter(jax.random.split(key, 3 * model.n_epochs))
        states = draw(next(keys), [array.T for array in batched(initial)])
        seen, done = [], []
        for epoch in range(model.n_epochs):
            seen.append(draw(next(keys), [array[:, *states] for array in likelihood]))
            observations = [jnp.stack(column, axis=1) for column in zip(*seen, strict=True)]
            past = jnp.stack(done, axis=1) if done else None
            beliefs = agent.infer_states(observations, agent.D, past_actions=past)
            if epoch < model.n_epochs - 1:
                posterior, _ = agent.infer_policies(beliefs)
                done.append(agent.sample_action(posterior, rng_key=jax.random.split(next(keys), subjects)))
                states = draw(
                    next(keys), [b[:, states[f], done[-1][:, f]] for f, b in enumerate(transitions)]
                )
        return agent.infer_parameters(beliefs, observations, past), observations

    run = jax.jit(lambda agent: jax.lax.scan(trial, agent, jax.random.split(jax.random.PRNGKey(0), trials)))

    def call():
        agent, _ = jax.block_until_ready(run(start))
        assert all(np.isfinite(counts).all() for counts in agent.pA)

    return call


def compare(title, model, subjects, trials):
    seeds = range(1, subjects + 1)
    contenders = {
        "infoatoms": lambda: simulate(model, trials, seeds, threads=1),
        "pymdp": pymdp_runner(model, subjects, trials),
    }
    each = {name: total / (subjects * trials) for name, total in best_seconds(contenders).items()}
    return ratios(f"{title}; {subjects} x {trials} trials", each, TARGETS)


def pymdp_stepper(task, x64=False, iterations=16):
    """pymdp's whole step as one compiled function of the outcomes and the prior, and the first prior."""
    import jax

    jax.config.update("jax_enable_x64", x64)
    from pymdp.agent import Agent as PymdpAgent

    arrays = {key: [jax.numpy.asarray(array) for array in task[key]] for key in "ABCD"}
    agent = PymdpAgent(**task | arrays, num_iter=iterations)

    @jax.jit
    def step(outcomes, prior):
        beliefs = agent.infer_states([outcome.reshape(1, 1) for outcome in outcomes], prior)
        posterior, _ = agent.infer_policies(beliefs)
        actions = agent.sample_action(posterior)
        return actions, agent.update_empirical_prior(actions, beliefs), beliefs, posterior

    return step, agent.D


def compare_steps(title, task, steps):
    """pymdp runs in its default single precision, which is its fastest."""
    model = Model.from_pymdp(**task, epochs=steps + 1)
    outcomes, agent = simulate(model).outcomes[0, 0, :-1], Agent(model)
    step, start = pymdp_stepper(task)

    def ours():
        agent.reset()
        return [agent.step(seen) for seen in outcomes]

    def theirs():
        prior = start
        for seen in outcomes:
            actions, prior, *_ = step(seen, prior)
            np.asarray(actions)  # an environment needs them

    seconds = best_seconds({"infoatoms": ours, "pymdp": theirs})
    return ratios(title, {name: total / steps for name, total in seconds.items()}, TARGETS)


def steps():
    tasks = {
        "8 states, 4 policies": (random_task(0, (4, 2), (4, 1), (4, 3, 2), depth=1), 200),
        "Cue chaining: 280 states, 625 policies": (cue_chaining(), 10),
        "6,000 states, 216 policies": (random_task(0, (30, 20, 10), (3, 2, 1), (30, 20), depth=3), 4),
        "One factor of 1,000 levels, 64 policies": (random_task(0, [1000], [4], [1000], depth=3), 1),
    }
    print_table([compare_steps(title, *task) for title, task in tasks.items()], "active_inference_steps")


def agreement(n_models=12, length=8):
    """Both are given pymdp's own prior at each step, so that one disagreement does not spread."""
    rows = []
    for seed in range(n_models):
        rng = np.random.default_rng(seed)
        levels = rng.integers(2, 7, 1 + seed % 3)
        used = [rng.permutation(len(levels))[: rng.integers(1, 4)].tolist() for _ in range(3)]
        used[0] = list(range(len(levels)))
        actions, outcomes = [3, 2, 1][: len(levels)], rng.integers(2, 6, 3)
        task = random_task(seed, levels, actions, outcomes, used, depth=1 + seed % 2, spread=0.5)
        (step, prior), (longer, _) = (pymdp_stepper(task, x64=True, iterations=n) for n in (16, 17))
        for seen in simulate(Model.from_pymdp(**task, epochs=length), seeds=[seed]).outcomes[0, 0]:
            agent, further = Agent(Model.from_pymdp(**task | {"D": prior})), longer(seen, prior)[2]
            chosen, prior, beliefs, posterior = step(seen, prior)
            same = (agent.step(seen) == chosen[0]).all()
            theirs = np.concatenate(beliefs, axis=None)
            gaps = [
                abs(theirs - np.concatenate(other, axis=None)).max() for other in (further, agent.beliefs)
            ]
            rows.append([*gaps, abs(posterior - agent.policy_posterior).max(), same])
    rows = np.array(rows, float)
    print(
        "\n### Agreement\n\n| pymdp's beliefs | Steps | Largest gap in beliefs | In policies | Same actions |"
    )
    print("|---|---|---|---|---|")
    for name, part in {
        "Settled": rows[rows[:, 0] < 0.005],
        "Still moving": rows[rows[:, 0] >= 0.005],
    }.items():
        beliefs, policies = part[:, 1:3].max(axis=0, initial=0)
        print(f"| {name} | {len(part)} | {beliefs:.1e} | {policies:.1e} | {part[:, 3].sum():.0f} |")


def wide():
    """One trial whose 64 policies span it, with one factor of 1,000 levels."""
    task, same = random_task(0, [1000], [4], [1000], spread=0.3), np.eye(1000)
    sparse = np.stack([4 * np.roll(same, shift, axis=0) + same for shift in (1, -1, 32, -32)], axis=-1)
    shared = {"initial_states": task["D"], "preferences": task["C"], "policies": all_policies([4], 3)}
    dense = Model(likelihood=task["A"], transitions=task["B"], **shared)
    grid = Model(likelihood=[same], transitions=[sparse], **shared)
    seconds = best_seconds({"grid": lambda: simulate(grid), "dense": lambda: simulate(dense)}, rounds=1)
    cells = {f"{name.capitalize()} transitions": duration(value) for name, value in seconds.items()}
    print_table(
        [{"Work": "One trial of four epochs, 1,000 levels and 64 policies"} | cells], "active_inference_wide"
    )


def fits(subjects=100, trials=100):
    bounds = {"action_precision": (0.5, 64), "extrinsic": (0.05, 8), "intrinsic": (0.05, 4)}
    truths = np.exp(
        np.random.default_rng(0).uniform(np.log([2, 0.2, 0.2]), np.log([16, 2, 1]), (subjects, 3))
    )
    patients = simulate([patient(*truth) for truth in truths], trials, range(subjects))
    learner, few = word_repetition_model(), subjects // 20
    learners = simulate(learner, trials, range(few))
    learning = {"action_precision": (0.5, 64), "learning_rate": (0.1, 4)}
    rows = []
    for name, model, history, free in (
        ("patients: action precision and both lesions", patient, patients, bounds),
        ("learners: action precision and learning rate", learner, learners, learning),
    ):
        row = {"Subjects and parameters": f"{len(history.subjects)} {name}"}
        for column, level in {"Without intervals": None, "With": 0.95}.items():
            start = time.process_time()
            fit(model, history.outcomes, history.actions, free, level=level)
            seconds = time.process_time() - start
            at_most(f"seconds for 100 {name}, level {level}", 100 * seconds / len(history.subjects), 60)
            row[column] = duration(seconds)
        rows.append(row)
    print_table(rows, "active_inference_fits")


def memory():
    model = word_repetition_model()
    print("\n### Peak memory of 50 subjects (MB)\n\n| Trials | keep_last=10 | Default |\n|---|---|---|")
    for trials in (100, 1000):
        peaks = []
        for keep_last in (10, None):
            tracemalloc.start()
            simulate(model, trials, range(50), keep_last=keep_last, threads=1)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        print(f"| {trials} | {peaks[0]:.1f} | {peaks[1]:.1f} |")


def trials():
    words = word_repetition_model()
    rows = [
        compare("Word repetition, 60 states", words, subjects=50, trials=100),
        compare("Word repetition", words, subjects=1, trials=200),
        compare("600 states", random_model((10, 10, 6), (2, 3, 4)), subjects=50, trials=10),
        compare("60 states, `time_constant=5`", random_model((5, 4, 3), (2, 3, 4), time_constant=5), 50, 40),
    ]
    print_table(rows, "active_inference_trials")


def main():
    parts = {part.__name__: part for part in (steps, agreement, trials, wide, fits, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
