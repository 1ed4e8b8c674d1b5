"""Record each head as the model generates, rank the heads by ΦID, and silence the most synergistic."""

import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from scipy.stats import rankdata
from torch.nn.functional import kl_div
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

import infoatoms as ia
from infoatoms.experiment import metrics_table

CHECKPOINTS = ("initial", "final")  # untrained weights of the same architecture, and the released ones
JUDGED = ("plugin", "excess")


def record(job):
    settings, (seed,) = job.study.record, job.seeds
    tokenizer, prompts = tokenized_prompts(job.study, seed)
    batch = tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
    for step, checkpoint in enumerate(CHECKPOINTS):
        with timed(job, f"generation_{checkpoint}"):
            torch.manual_seed(seed)
            model = load_model(job.study.train, checkpoint)
            job.save_recording(record_heads(model, batch, settings, tokenizer.pad_token_id), step)


def measure(job):
    (seed,) = job.seeds
    recordings = [ia.Recording.load(path) for path in job.recordings(seed).values()]
    with timed(job, "decomposition"):
        heads = pd.concat(
            rank_heads(recording, job.study.measure.surrogates, seed).assign(
                seed=seed, checkpoint=checkpoint, training_step=step
            )
            for step, (checkpoint, recording) in enumerate(zip(CHECKPOINTS, recordings, strict=True))
        )
    job.write_table("heads", heads)
    job.write_table("metrics", summarize(heads))
    with timed(job, "ablation"):
        job.write_table("ablation", ablate(job.study, recordings[-1], heads, seed))


@contextmanager
def timed(job, part):
    start = time.process_time()
    yield
    seconds = time.process_time() - start
    job.write_table(f"cpu_{part}", pd.DataFrame({"seed": job.seeds, "seconds": seconds}))


def load_model(settings, checkpoint):
    disable_progress_bar()  # every unit would add its bars to the run's log
    dtype = getattr(torch, settings.dtype)
    if checkpoint == "initial":
        model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(settings.model), dtype=dtype)
    else:
        model = AutoModelForCausalLM.from_pretrained(settings.model, dtype=dtype)
    return model.to(settings.device).eval()


def tokenized_prompts(study, seed):
    """The tokenizer, and the token ids of this seed's prompt of each kind."""
    kinds = yaml.safe_load(Path(study.record.prompts).read_text(encoding="utf-8"))
    if seed >= (available := min(map(len, kinds.values()))):
        raise ia.InputError(
            f"{study.record.prompts} has prompts for {available} seeds, so none for seed {seed}. "
            "Add a prompt of each kind for every further seed."
        )
    tokenizer = AutoTokenizer.from_pretrained(study.train.model, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    texts = [prompts[seed] for prompts in kinds.values()]
    if not tokenizer.chat_template:
        return tokenizer, tokenizer(texts)["input_ids"]
    chats = [[{"role": "user", "content": text}] for text in texts]
    return tokenizer, tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]


def record_heads(model, batch, settings, pad_token_id):
    length = {"min_new_tokens": settings.tokens, "max_new_tokens": settings.tokens}
    sampling = {"do_sample": True, "temperature": 1.0, "top_k": settings.top_k, "top_p": 1.0}

    def generate(prompts):
        return model.generate(**prompts, **length, **sampling, pad_token_id=pad_token_id)

    return ia.record(model, batch, f"{settings.attention}:heads", forward=generate)


def rank_heads(recording, n_surrogates, seed):
    """A row per head and estimator. `score` is its synergy rank less its redundancy rank, from -1 to 1."""
    norms, episodes = np.hstack(list(recording.values())), recording.episodes
    dynamics = ia.analyze_dynamics(
        norms,
        measure="plain_gaussian",
        episodes=episodes,
        surrogates="episode",
        n_surrogates=n_surrogates,
        seed=seed,
    )
    decompositions = {
        "plugin": [dynamics.plugin],
        "excess": [dynamics.excess],
        # Two other readings of the published method, which are shown and not judged.
        "copula": [ia.phi_id(norms, measure="gaussian", episodes=episodes)],
        "per_prompt": [
            ia.phi_id(norms[episodes == episode], measure="plain_gaussian") for episode in np.unique(episodes)
        ],
    }
    places = pd.DataFrame(
        [(at, head) for at, layer in enumerate(recording.values(), 1) for head in range(layer.shape[1])],
        columns=["layer", "head"],
    )
    tables = []
    for estimator, parts in decompositions.items():
        synergy, redundancy = (
            np.mean([part.per_unit(atom) for part in parts], axis=0) for atom in ("s->s", "r->r")
        )
        score = (rankdata(synergy) - rankdata(redundancy)) / len(places)
        tables.append(places.assign(estimator=estimator, synergy=synergy, redundancy=redundancy, score=score))
    return pd.concat(tables)


def middle_peak(heads):
    """The mean score of the middle third of the layers, less that of the higher outer third."""
    by_layer = heads.groupby("layer")["score"].mean().to_numpy()
    if len(by_layer) < 3:
        raise ia.InputError("A middle needs three layers. Let `record.attention` match every layer.")
    third = round(len(by_layer) / 3)
    return by_layer[third:-third].mean() - max(by_layer[:third].mean(), by_layer[-third:].mean())


def summarize(heads):
    keys = ["seed", "checkpoint", "training_step", "estimator"]
    rows = []
    for labels, own in heads.groupby(keys, sort=False):
        values = {"peak": middle_peak(own), **own[["synergy", "redundancy"]].mean()}
        shared = dict(zip(keys, labels, strict=True), source="heads", target="heads+1")
        rows += [shared | {"quantity": quantity, "value": value} for quantity, value in values.items()]
    return metrics_table(rows)


def ablate(study, recording, heads, seed):
    """The harm of silencing each ranking's top heads, and as many random heads of the same layers."""
    settings, model = study.measure, load_model(study.train, "final")
    prompts = tokenized_prompts(study, seed)[1]
    responses = [
        recording.where(prompt=number).labels["token"][: settings.scored_tokens].tolist()
        for number in range(len(prompts))
    ]
    intact = log_probabilities(model, prompts, responses)

    def harm(model):
        """KL(intact || silenced), in bits a token."""
        silenced = log_probabilities(model, prompts, responses)
        return kl_div(silenced, intact, log_target=True, reduction="batchmean").item() / np.log(2)

    trained = heads[heads["checkpoint"] == "final"]
    scores = {name: trained.loc[trained["estimator"] == name, "score"].to_numpy() for name in JUDGED}
    curves = ia.lesion_curves(
        model,
        recording,
        list(recording),
        harm,
        by=scores,
        counts=[round(share * len(scores["plugin"])) for share in settings.silenced_shares],
        match_layers=True,
        n_random=settings.random_orders,
        seed=seed,
    ).to_frame()
    return curves[["repeat", "fraction"]].assign(
        seed=seed,
        estimator=curves["ranking"].str.removeprefix("random, matched to "),
        silenced=np.where(curves["ranking"].isin(JUDGED), "synergistic", "random"),
        value=curves["performance"],
    )


@torch.no_grad()
def log_probabilities(model, prompts, responses):
    """(tokens, vocabulary): what the model predicts at each token of the responses, given those before it."""
    predictions = []
    for prompt, response in zip(prompts, responses, strict=True):  # one at a time, so that none is padded
        tokens = torch.tensor([prompt + response[:-1]], device=model.device)
        logits = model(tokens, use_cache=False, logits_to_keep=len(response)).logits
        predictions.append(logits[0, -len(response) :].float().log_softmax(-1))
    return torch.cat(predictions)
