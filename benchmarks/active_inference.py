"""Trials per second of active inference, against pymdp: `python -m benchmarks.active_inference`."""

import time
import tracemalloc

import numpy as np

from benchmarks.timing import best_seconds, print_ratios
from infoatoms.active_inference import Model, Settings, simulate
from infoatoms.studies.word_repetition.task import word_repetition_model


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
    from pymdp.agent import Agent

    def normalised(arrays):
        return [jnp.asarray(array / array.sum(axis=0)) for array in arrays]

    def batched(arrays):
        return [jnp.broadcast_to(jnp.asarray(array), (subjects, *array.shape)) for array in arrays]

    def draw(key, columns):
        keys = jax.random.split(key, len(columns))
        return [jax.random.categorical(k, jnp.log(p), axis=0) for k, p in zip(keys, columns, strict=True)]

    likelihood, transitions = normalised(model.likelihood), normalised(model.transitions)
    initial = normalised(model.initial_states)
    start = Agent(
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
        "infoatoms": lambda: simulate(model, trials, seeds),
        "infoatoms, one thread": lambda: simulate(model, trials, seeds, threads=1),
        "pymdp": pymdp_runner(model, subjects, trials),
    }
    for name, clock in {"wall": time.perf_counter, "CPU": time.process_time}.items():
        seconds = best_seconds(contenders, clock=clock)
        each = {contender: total / (subjects * trials) for contender, total in seconds.items()}
        print_ratios(f"{title}, {subjects} x {trials} trials: {name} time per subject and trial", each)


def memory(model):
    print("\n### Peak memory of 50 subjects (MB)\n\n| Trials | keep_last=10 | Default |\n|---|---|---|")
    for trials in (100, 1000):
        peaks = []
        for keep_last in (10, None):
            tracemalloc.start()
            simulate(model, trials, range(50), keep_last=keep_last, threads=1)
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        print(f"| {trials} | {peaks[0]:.1f} | {peaks[1]:.1f} |")


def main():
    words = word_repetition_model()
    compare("Word repetition", words, subjects=50, trials=100)
    compare("Word repetition", words, subjects=1, trials=200)
    compare("600 states", random_model((10, 10, 6), (2, 3, 4)), subjects=50, trials=10)
    compare("Time constant 5", random_model((5, 4, 3), (2, 3, 4), time_constant=5), subjects=50, trials=40)
    memory(words)


if __name__ == "__main__":
    main()
