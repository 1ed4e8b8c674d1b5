"""Rows recorded during generation, against one plain forward pass of each finished sequence."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from infoatoms import InputError, record, silenced
from tests.networks.test_record import assert_close
from tests.networks.test_transformers import REAL, TOKENS, N, built, hooked

PROMPTS = {"input_ids": TOKENS * REAL.flip(1), "attention_mask": REAL.flip(1).long()}  # padded on the left
END_TOKENS = list(range(3, 9))
GPT2, LLAMA = "GPT2LMHeadModel", "LlamaForCausalLM"
LAYERS = {  # a layer, an attention module and its output projection
    GPT2: ("transformer.h.0", "transformer.h.0.attn", "c_proj"),
    LLAMA: ("lm_head", "model.layers.0.self_attn", "o_proj"),
    "OPTForCausalLM": ("model.decoder.layers.0.fc1", "model.decoder.layers.0.self_attn", "out_proj"),
    "T5ForConditionalGeneration": ("decoder.block.0", "decoder.block.0.layer.1.EncDecAttention", "o"),
}

pytestmark = pytest.mark.filterwarnings(
    "ignore:`past_key_values` is deprecated"
)  # but works in every version


def generating(model, **options):
    return lambda batch: model.generate(**batch, **{"max_new_tokens": 5, **options})


def rows(batch, chosen):
    return {name: values[chosen] for name, values in batch.items()}


def assert_as_if_teacher_forced(recording, name, prompts=PROMPTS):
    model, (layer, attention, projection) = built(name), LAYERS[name]
    assert list(recording) == [layer, f"{attention}:heads"]
    for _, part in recording.groups("prompt"):
        prompt = prompts["input_ids"][part.labels["prompt"][0]]
        for episode in np.unique(part.episodes):
            one = part.select(part.episodes == episode)
            read, fed = prompt[prompt > 0][None], torch.tensor(one.labels["token"][None, :-1])
            batch = {"input_ids": torch.cat([read, fed], 1)}
            if model.config.is_encoder_decoder:
                batch = {"input_ids": read, "decoder_input_ids": nn.functional.pad(fed, (1, 0), value=1)}
            heads = hooked(model, f"{attention}.{projection}", batch, entering=True)
            assert_close(one[f"{attention}:heads"], heads.view(-1, 4, 2).norm(dim=-1)[-one.n_samples :])
            assert_close(one[layer], hooked(model, layer, batch).flatten(0, -2)[-one.n_samples :])


def recorded(name, batches, forward, **options):
    layer, attention, _ = LAYERS[name]
    return record(built(name), batches, [layer, f"{attention}:heads"], forward=forward, **options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {"use_cache": use_cache}) for name in LAYERS for use_cache in (True, False)],
        (LLAMA, {"num_return_sequences": 2, "return_dict_in_generate": True}),
        (LLAMA, {"cache_implementation": "static", "prefill_chunk_size": 3}),
    ],
)
def test_each_generated_token_has_the_row_that_chose_it_and_padding_has_none(name, options):
    generate, returned = generating(built(name), do_sample=True, eos_token_id=END_TOKENS, **options), []
    torch.manual_seed(0)
    recording = recorded(name, PROMPTS, lambda batch: returned.append(generate(batch)), batch_size=7)
    first = 1 if "T5" in name else N
    sequences = [one[first:].tolist() for out in returned for one in getattr(out, "sequences", out)]
    ends = [next((at + 1 for at, token in enumerate(one) if token in END_TOKENS), 5) for one in sequences]
    assert min(ends) < 5 == max(ends)
    assert np.bincount(recording.episodes).tolist() == ends
    assert recording.labels["token"].tolist() == [
        t for one, n in zip(sequences, ends, strict=True) for t in one[:n]
    ]
    assert (recording.labels["prompt"] == recording.episodes // options.get("num_return_sequences", 1)).all()
    assert_as_if_teacher_forced(recording, name)
    assert not any(map(callable, vars(built(name)).values()))


def test_a_prompts_target_goes_to_its_tokens_even_if_prompts_are_generated_one_by_one():
    def one_by_one(batch):
        for ids in batch[0]:
            built(GPT2).generate(ids[ids > 0][None], max_new_tokens=int(ids[-1]) % 3 + 1)

    kinds, batches = torch.arange(N) % 3, [(PROMPTS["input_ids"], torch.arange(N) % 3)]
    recording, means = (recorded(GPT2, batches, one_by_one, steps=steps) for steps in ("auto", "mean"))
    assert_as_if_teacher_forced(recording, GPT2)
    assert recording.labels["target"].tolist() == kinds[recording.episodes].tolist()
    assert means.labels["target"].tolist() == kinds.tolist()
    expected = [part["transformer.h.0"].mean(0) for _, part in recording.groups("prompt")]
    np.testing.assert_allclose(means["transformer.h.0"], expected, atol=1e-6)


def test_an_encoders_layers_have_no_row_for_a_generated_token():
    model = built("BartForConditionalGeneration")
    for use_cache in (True, False):
        forward = generating(model, use_cache=use_cache, forced_eos_token_id=None)
        found = record(model, PROMPTS, ["model.*.layers.0", "**_attn.k_proj"], forward=forward)
        assert list(found) == ["model.decoder.layers.0", "model.decoder.layers.0.self_attn.k_proj"]
    with pytest.raises(InputError, match="read only the prompt"):
        record(model, PROMPTS, ["model.encoder.layers.0", "lm_head"], forward=forward)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_beams": 2}, "Beam search"),
        ({"prompt_lookup_num_tokens": 2}, "Assisted decoding"),
        ({"guidance_scale": 2.0}, "ran 2 times"),
    ],
)
def test_decoding_without_one_pass_for_each_token_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        recorded(LLAMA, rows(PROMPTS, [0]), generating(built(LLAMA), **options))


def loop(ids, n_tokens=4, use_cache=False, window=100):
    state = {}
    for _ in range(n_tokens):
        output = built(GPT2)(ids[:, -1:] if state else ids[:, -window:], **state)
        state = {"past_key_values": output.past_key_values} if use_cache else {}
        ids = torch.cat([ids, torch.multinomial(output.logits[:, -1, 3:].softmax(-1), 1) + 3], 1)
    return ids


@pytest.mark.parametrize(("n_tokens", "use_cache"), [(4, False), (4, True), (1, True)])
def test_a_hand_written_loop_is_generation_too(n_tokens, use_cache):
    forward = partial(loop, n_tokens=n_tokens, use_cache=use_cache)
    recording = recorded(GPT2, TOKENS, forward, batch_size=5)
    assert np.bincount(recording.episodes).tolist() == [n_tokens] * N
    assert_as_if_teacher_forced(recording, GPT2, {"input_ids": TOKENS})


def test_a_loop_may_slide_a_window_but_must_return_what_it_fed():
    assert recorded(GPT2, TOKENS, partial(loop, window=N)).n_samples == 4 * N
    with pytest.raises(InputError, match="returns other tokens"):
        recorded(GPT2, TOKENS, lambda ids: loop(ids).flip(0))
    with pytest.raises(InputError, match="returns no tokens"):
        recorded(GPT2, TOKENS, lambda ids: str(loop(ids)))


def test_a_loop_has_no_rows_for_the_padding_after_an_end_token():
    script = torch.tensor([[5, 2, 0, 0], [2, 6, 7, 2], [2, 2, 2, 2]])  # 2 ends a sequence, and 0 pads it

    def scripted(ids):
        for tokens in script.T:
            built(GPT2)(ids)
            ids = torch.column_stack([ids, tokens])
        return list(script.T)

    assert recorded(GPT2, TOKENS[:3], scripted).labels["token"].tolist() == [5, 2, 2, 6, 7, 2, 2]


def test_the_model_may_wrap_the_one_that_generates_but_not_be_part_of_it():
    model, forward = built(GPT2), generating(built(GPT2), do_sample=True, eos_token_id=END_TOKENS)
    wrapped = record(nn.ModuleDict({"lm": model}), PROMPTS, "lm.lm_head", forward=forward)
    np.testing.assert_array_equal(
        wrapped["lm.lm_head"], record(model, PROMPTS, "lm_head", forward=forward)["lm_head"]
    )
    with pytest.raises(InputError, match="Record the whole model"):
        record(model.transformer, PROMPTS, "h.0", forward=forward)


def test_stepping_through_the_batchs_own_tokens_is_not_generation():
    def stepwise(ids):
        cache = None
        for at in range(3):
            cache = built(GPT2)(ids[:, at : at + 1], past_key_values=cache).past_key_values

    assert "token" not in recorded(GPT2, TOKENS, stepwise).labels


def test_units_stay_silent_at_every_generated_token():
    model, units = built(LLAMA), {"model.layers.0.self_attn:heads": [1], "model.layers.0.mlp.act_fn": [2]}
    for chosen in (units, dict([*units.items()][:1])):
        with silenced(model, chosen):
            recording = record(model, rows(PROMPTS, [0]), list(chosen), forward=generating(model))
        for layer, silent in chosen.items():
            assert np.flatnonzero(~recording[layer].any(0)).tolist() == silent
