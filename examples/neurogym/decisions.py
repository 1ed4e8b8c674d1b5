"""A small recurrent network that learns two of NeuroGym's decision tasks, in turn or interleaved."""

from collections import OrderedDict
from functools import lru_cache

import neurogym
import numpy as np
import torch
from torch import nn

PAIRS = {"dm": ("dm1", "dm2"), "ctxdm": ("ctxdm1", "ctxdm2")}
# In ms, at 100 a step. NeuroGym times dm1 unlike the others, which would be a second cue to the task.
TIMING = {"fixation": 200, "stimulus": 500, "decision": 200}
N_DIRECTIONS = 2  # NeuroGym's default of 16 is more than ten units learn in this time
N_INPUTS = 1 + 2 * N_DIRECTIONS + 2  # fixation, the directions in each modality, and which task this is
N_ACTIONS = 1 + N_DIRECTIONS  # fixate, or choose a direction
SPLITS = ("training", "held_out")


class Recurrent(nn.Module):
    """An Elman layer of leaky-ReLU units, from (trials, steps, inputs) to (trials, steps, units)."""

    def __init__(self, width):
        super().__init__()
        self.input = nn.Linear(N_INPUTS, width)
        self.feedback = nn.Linear(width, width, bias=False)

    def forward(self, observations):
        drive = self.input(observations)
        states = [torch.zeros_like(drive[:, 0])]
        for now in drive.unbind(1):
            states.append(nn.functional.leaky_relu(now + self.feedback(states[-1])))
        return torch.stack(states[1:], 1)


@lru_cache(maxsize=8)
def draw_trials(pair, task, n_trials, seed, split):
    """Observations and the right action at each step, for task 0 or 1 of a pair."""
    env = neurogym.make(f"yang19.{PAIRS[pair][task]}-v0", timing=TIMING, dim_ring=N_DIRECTIONS).unwrapped
    env.seed(int(np.random.SeedSequence([seed, task, SPLITS.index(split)]).generate_state(1)[0]))
    observations, actions = [], []
    for _ in range(n_trials):
        env.new_trial()
        # ctxdm1 and ctxdm2 show the same stimuli, so only this cue tells them apart.
        cue = np.broadcast_to(np.eye(2)[task], (len(env.ob), 2))
        observations.append(np.hstack([env.ob, cue]))
        actions.append(env.gt)
    return torch.tensor(np.array(observations)).float(), torch.tensor(np.array(actions))


def trials(options, split):
    """Observations as (task, trial, step, input), and actions as (task, trial, step)."""
    n_trials = options[f"{split}_trials"]
    tasks = [draw_trials(options["pair"], task, n_trials, options["seed"], split) for task in (0, 1)]
    return [torch.stack(part) for part in zip(*tasks, strict=True)]


def task_at(step, options):
    """Either schedule gives each task the same number of batches."""
    return {"in_turn": step // options["steps_per_task"], "interleaved": step % 2}[options["schedule"]]


@torch.no_grad()
def accuracies(model, observations, actions):
    """For each task, the share of trials that end with the right choice."""
    return {
        name: (model(observations[task])[:, -1].argmax(1) == actions[task, :, -1]).float().mean()
        for task, name in enumerate(["accuracy_first", "accuracy_second"])
    }


def build(options):
    width = options["width"]
    return nn.Sequential(OrderedDict(rnn=Recurrent(width), readout=nn.Linear(width, N_ACTIONS)))


def train(model, options):
    observations, actions = (part.to(options.get("device", "cpu")) for part in trials(options, "training"))
    held_out = [part.to(options.get("device", "cpu")) for part in trials(options, "held_out")]
    optimiser = torch.optim.Adam(model.parameters(), options["learning_rate"])
    yield 0, accuracies(model, *held_out)
    for step in range(2 * options["steps_per_task"]):
        batch = task_at(step, options), torch.randint(options["training_trials"], [options["batch_size"]])
        loss = nn.functional.cross_entropy(model(observations[batch]).flatten(0, 1), actions[batch].flatten())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        if (step + 1) % options["steps_per_task"] == 0:
            yield step + 1, accuracies(model, *held_out)


def probe(options):
    """The held-out trials of both tasks, the same for either schedule."""
    observations, actions = (part.flatten(0, 1) for part in trials(options, "held_out"))
    order = torch.randperm(len(actions))  # sorted by task, they would look like one drifting series
    return observations[order], actions[order]
