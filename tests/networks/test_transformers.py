"""Real architectures against hand-written hooks. Samples, steps and widths are all 8."""

import functools
from unittest import mock

import numpy as np
import pytest
import torch
import transformers as hf

from infoatoms import InputError, record, silenced
from tests.networks.test_record import assert_close

N = 8
REAL = torch.arange(N) < torch.tensor([8, 3, 5, 2, 8, 6, 4, 7])[:, None]
DECODER_REAL = REAL.flip(0)
TOKENS, OTHER_TOKENS = torch.randint(3, 30, (2, N, N), generator=torch.Generator().manual_seed(0))
TEXT = {"input_ids": TOKENS * REAL, "attention_mask": REAL.long()}

TOKEN_IDS = {"vocab_size": 30, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
BLOCKS = {"hidden_size": N, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": N}
LANGUAGE = TOKEN_IDS | BLOCKS
GROUPED = LANGUAGE | {"num_key_value_heads": 2, "head_dim": 2}
TWO_STACKS = TOKEN_IDS | {"d_model": N, "decoder_start_token_id": 1}
BART = TWO_STACKS | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 4, "ffn_dim": N}.items()
}
CONFIGURATIONS = {
    "GPT2LMHeadModel": LANGUAGE,
    "GPT2Model": LANGUAGE,
    "LlamaForCausalLM": GROUPED,
    "Qwen3ForCausalLM": GROUPED,
    "OPTForCausalLM": LANGUAGE | {"ffn_dim": N, "word_embed_proj_dim": N},
    "BloomForCausalLM": LANGUAGE,
    "XLNetLMHeadModel": TOKEN_IDS | {"d_model": N, "n_layer": 1, "n_head": 4, "d_head": 2, "d_inner": N},
    "BertForMaskedLM": LANGUAGE,
    "BertModel": LANGUAGE,
    "DebertaV2ForMaskedLM": LANGUAGE,
    "T5ForConditionalGeneration": TWO_STACKS | {"num_layers": 1, "num_heads": 4, "d_kv": 2, "d_ff": N},
    "BartForConditionalGeneration": BART,
    "ViTModel": BLOCKS | {"image_size": 16, "patch_size": 4},
    "ConvNextModel": {"num_stages": 1, "hidden_sizes": [N], "depths": [1], "patch_size": 2},
    "ResNetModel": {"embedding_size": N, "hidden_sizes": [N], "depths": [1], "layer_type": "basic"},
    "SwinModel": {"image_size": 16, "patch_size": 2, "embed_dim": N, "depths": [2], "num_heads": [2]}
    | {"window_size": 4},
}


@functools.cache
def built(name):
    torch.manual_seed(0)
    kind = getattr(hf, name)
    return kind(kind.config_class(**CONFIGURATIONS[name])).eval()


def hooked(model, layer, batch, entering=False):
    seen = []
    module = model.get_submodule(layer)
    with module.register_forward_hook(lambda _, args, out: seen.append(args if entering else out)):
        model(**batch)
    return seen[0][0] if isinstance(seen[0], tuple) else seen[0]


def as_is(values):
    return values


@pytest.mark.parametrize(
    ("name", "layer", "batch_first"),
    [
        ("GPT2LMHeadModel", "transformer.h.0.mlp.act", as_is),
        ("LlamaForCausalLM", "model.layers.0", as_is),
        ("Qwen3ForCausalLM", "model.layers.0.self_attn.k_norm", lambda values: values.flatten(2)),
        ("OPTForCausalLM", "model.decoder.layers.0.fc1", lambda values: values.view(N, N, N)),
        ("BloomForCausalLM", "transformer.h.0", as_is),
    ],
)
def test_a_causal_models_step_is_paired_with_the_next_token(name, layer, batch_first):
    recording = record(built(name), {**TEXT, "labels": TEXT["input_ids"].int()}, [layer])
    assert_close(recording[layer], batch_first(hooked(built(name), layer, TEXT))[:, :-1][REAL[:, 1:]])
    assert recording.labels["target"].tolist() == TOKENS[:, 1:][REAL[:, 1:]].tolist()


@pytest.mark.parametrize(
    ("name", "layer", "batch_first"),
    [
        ("BertForMaskedLM", "bert.encoder.layer.0", as_is),
        ("DebertaV2ForMaskedLM", "deberta.encoder.layer.0.intermediate", as_is),
        ("XLNetLMHeadModel", "transformer.layer.0", lambda values: values.transpose(0, 1)),
    ],
)
def test_other_models_steps_are_paired_with_their_own_labels(name, layer, batch_first):
    is_scored = REAL & (TOKENS % 2 == 0)
    recording = record(built(name), {**TEXT, "labels": OTHER_TOKENS.where(is_scored, -100)}, [layer])
    assert_close(recording[layer], batch_first(hooked(built(name), layer, TEXT))[is_scored])
    assert recording.labels["target"].tolist() == OTHER_TOKENS[is_scored].tolist()


@pytest.mark.parametrize(
    ("name", "encoder", "decoder"),
    [
        ("T5ForConditionalGeneration", "encoder.block.0", "decoder.block.0"),
        ("BartForConditionalGeneration", "model.encoder.layers.0", "model.decoder.layers.0"),
    ],
)
def test_an_encoder_has_the_inputs_padding_and_a_decoder_the_labels(name, encoder, decoder):
    model, batch = built(name), {**TEXT, "labels": OTHER_TOKENS.where(DECODER_REAL, -100)}
    by_step, by_sequence = record(model, batch, [decoder]), record(model, batch, [encoder, decoder])
    assert_close(by_step[decoder], hooked(model, decoder, batch)[DECODER_REAL])
    assert by_step.labels["target"].tolist() == OTHER_TOKENS[DECODER_REAL].tolist()
    assert not by_sequence.labels
    for layer, real in ((encoder, REAL), (decoder, DECODER_REAL)):
        total = (hooked(model, layer, batch) * real[..., None]).sum(1)
        assert_close(by_sequence[layer], total / real.sum(1, keepdim=True))


@pytest.mark.parametrize(
    ("name", "layer", "axis"),
    [
        ("ViTModel", "layernorm", 2),
        ("ConvNextModel", "embeddings.layernorm", 1),
        ("ConvNextModel", "encoder.stages.0.layers.0.layernorm", 3),
        ("ConvNextModel", "encoder.stages.0", 1),
        ("ResNetModel", "embedder.embedder.activation", 1),
        ("SwinModel", "encoder.layers.0.blocks.1.attention", 2),
    ],
)
def test_a_vision_models_units_are_its_channels_in_recordings_and_lesions(name, layer, axis):
    model, images = built(name), {"pixel_values": torch.randn(N, 3, 16, 16)}
    intact = hooked(model, layer, images)
    recording = record(model, {**images, "labels": torch.arange(N)}, [layer])
    assert_close(recording[layer], intact.movedim(axis, -1).reshape(N, -1, N).mean(1))
    with silenced(model, {layer: [2]}):
        torch.testing.assert_close(
            hooked(model, layer, images), intact.index_fill(axis, torch.tensor([2]), 0)
        )


def test_grouped_query_attention_has_a_unit_for_each_query_head():
    model, layer = built("LlamaForCausalLM"), "model.layers.0.self_attn"
    heads = hooked(model, f"{layer}.o_proj", TEXT, entering=True).view(N, N, 4, 2)
    assert_close(record(model, TEXT, [f"{layer}:heads"])[f"{layer}:heads"], heads.norm(dim=-1)[REAL])


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        ("LlamaForCausalLM", "model.layers.0.mlp:heads"),
        ("DebertaV2ForMaskedLM", "deberta.encoder.layer.0.attention:heads"),
        ("XLNetLMHeadModel", "transformer.layer.0.rel_attn:heads"),
    ],
)
def test_what_weights_have_mixed_is_not_taken_for_heads(name, layer):
    with pytest.raises(InputError, match="no attention heads"):
        record(built(name), TEXT, [layer])
    with pytest.raises(InputError, match="no attention heads"), silenced(built(name), {layer: [0]}):
        built(name)(**TEXT)


def test_a_tokenizers_output_is_a_batch():
    encoded = hf.BatchEncoding(
        TEXT, encoding=[mock.Mock(n_sequences=1)]
    )  # which takes only names and numbers
    assert record(built("GPT2Model"), [encoded]) == record(built("GPT2Model"), TEXT)


def test_an_attention_mask_may_be_passed_by_position():
    recording = record(built("BertModel"), [((TEXT["input_ids"], REAL),)], ["encoder.layer.0"])
    assert np.bincount(recording.episodes).tolist() == REAL.sum(1).tolist()


def test_labels_are_shifted_once_and_only_where_that_is_known_to_be_meant():
    def targets(name, key, labels, **options):
        batch = {"input_ids": TOKENS, key: labels}
        return record(built(name), batch, ["*.h.0" if "Head" in name else "h.0"], **options).labels["target"]

    following = TOKENS[:, 1:].flatten().tolist()
    shifted = torch.nn.functional.pad(TOKENS[:, 1:], (0, 1), value=-100)
    assert targets("GPT2Model", "labels", TOKENS).tolist() == following
    assert targets("GPT2LMHeadModel", "labels", shifted).tolist() == following
    assert (
        targets("GPT2LMHeadModel", "labels", OTHER_TOKENS).tolist() == OTHER_TOKENS[:, 1:].flatten().tolist()
    )
    assert targets("GPT2LMHeadModel", "target", TOKENS).tolist() == TOKENS.flatten().tolist()
    with pytest.raises(InputError, match="under the key `target`"):
        record(built("BertModel"), {"input_ids": TOKENS, "labels": TOKENS}, ["encoder.layer.0"])
