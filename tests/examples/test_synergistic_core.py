"""The language-model lab, from its own params.yaml, on a tiny random model."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

import infoatoms as ia
from infoatoms.experiment import user_files
from infoatoms.experiment.checking import merged
from infoatoms.experiment.claims.stored import claims_file, write_claims
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.results import collect
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.report.figures import draw_study

LAB = Path(__file__).parents[2] / "examples" / "synergistic_core"


def save_tiny_model(folder, texts):

    words = {word: at for at, word in enumerate(["<end>", *sorted(set(" ".join(texts).split()))])}
    tokenizer = Tokenizer(models.WordLevel(words, unk_token="<end>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(100)
    sizes = {"vocab_size": len(words), "n_layer": 3, "n_head": 4, "n_embd": 16, "n_positions": 64}
    model = GPT2LMHeadModel(GPT2Config(**sizes, initializer_range=0.3, bos_token_id=0, eos_token_id=0))
    model.save_pretrained(folder)
    return model.eval(), words


def test_the_lab_judges_its_claims_on_the_ranks_and_harm_of_a_plain_computation(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(LAB)
    monkeypatch.setattr(user_files, "_traced", lambda *_: [])  # it would import transformers anew
    kinds = yaml.safe_load((LAB / "prompts.yaml").read_text(encoding="utf-8")).values()
    texts = [text for kind in kinds for text in kind]
    assert len(set(texts)) == 60
    model, words = save_tiny_model(tmp_path / "tiny", texts)
    smaller = {
        "seeds": 5,
        "train": {"model": str(tmp_path / "tiny")},
        "record": {"prompts": str(LAB / "prompts.yaml"), "tokens": 8},
        "measure": {"surrogates": 5, "silenced_shares": [0.25], "random_orders": 1, "scored_tokens": 5},
    }
    settings = yaml.safe_load((LAB / "params.yaml").read_text(encoding="utf-8"))
    params = parse_params(merged(settings, {"studies": {"gpt2": smaller}}))
    workspace, units = Workspace(tmp_path), units_of("gpt2", params.studies["gpt2"])
    for unit in units:
        complete(workspace, unit)
    results = collect(workspace, units)
    draw_study(results)
    write_claims(workspace, [results], params.claims)
    claims = {claim["name"]: claim for claim in json.loads(claims_file(workspace).read_text())}

    def assert_effect_in_seed_0(claim, column, expected):
        judged = claims[claim] if column == "raw_rank" else claims[claim]["controls"]["own-dynamics"]
        assert judged["seed_effects"]["0"] == pytest.approx(expected, abs=1e-6)

    paths = sorted(workspace.folder(units[0], "record").glob("*.recording.parquet"))
    for claim, path in zip(["gpt2-no-peak-untrained", "gpt2-middle-peak"], paths, strict=True):
        recording = ia.Recording.load(path)
        norms, options = np.hstack(list(recording.values())), {"surrogates": "episode", "n_surrogates": 5}
        ranks = ia.analyze_dynamics(
            norms, 1, "plain_gaussian", episodes=recording.episodes, **options
        ).ranks()
        for column in ("raw_rank", "rank"):
            early, middle, late = ranks[column].to_numpy().reshape(3, 4).mean(axis=1) / 12
            assert_effect_in_seed_0(claim, column, middle - max(early, late))

    @torch.no_grad()
    def predictions():
        responses = recording.labels["token"].reshape(10, 8)[:, :5].tolist()
        prompts = [[words[word] for word in kind[0].split()] for kind in kinds]
        sequences = [torch.tensor([a + b]) for a, b in zip(prompts, responses, strict=True)]
        return torch.cat([model(each).logits[0, -6:-1].double().softmax(-1) for each in sequences])

    intact = predictions()
    for head in ranks["raw_rank"].nlargest(3).index:
        model.transformer.h[head // 4].attn.c_proj.weight.data.view(4, 4, 16)[head % 4] = 0
    expected = (intact * (intact / predictions()).log2()).sum(-1).mean().item()
    harm = (
        results.table("ablation").query("seed == 0 and estimator == 'plugin'").set_index("silenced")["value"]
    )
    assert 0.01 < harm["synergistic"] == pytest.approx(expected, rel=1e-4)
    assert_effect_in_seed_0("gpt2-ablation", "raw_rank", harm["synergistic"] - harm["random"])
