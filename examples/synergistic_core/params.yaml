# Do a language model's middle layers hold a synergistic core? README.md has the design and the result.

studies:
  gpt2: &study
    kind: core_study:SynergisticCore
    seeds: 6                          # each has ten prompts of its own
    train: {model: openai-community/gpt2}
    record: &record
      attention: transformer.h.*.attn
      tokens: 100
      top_k: 50
    measure:
      surrogates: 100
      silenced_shares: [0.1, 0.2]
      random_orders: 3
      scored_tokens: 40
  smollm2:
    <<: *study
    train: {model: HuggingFaceTB/SmolLM2-135M-Instruct}
    record: {<<: *record, attention: model.layers.*.self_attn}

claims:
  contrasts:
    gpt2-middle-peak: &peak
      says: In GPT-2, the middle third of the layers is more synergistic than either outer third.
      where: {study: gpt2}
      plus: [{quantity: peak, checkpoint: final}]
      expect: above
      unit: score
      paper: Urbina-Rodriguez et al., arXiv:2601.06851
      headline: true
    gpt2-no-peak-untrained: &absence
      <<: *peak
      says: Untrained, GPT-2 has no such peak, or one below 0.15.
      plus: [{quantity: peak, checkpoint: initial}]
      expect: below
      baseline: 0.15
    gpt2-ablation: &ablation
      <<: *peak
      says: Silencing GPT-2's most synergistic heads does more harm than silencing random heads of the same layers.
      plus: [{table: ablation, silenced: synergistic}]
      minus: [{table: ablation, silenced: random}]
      unit: bits a token
    smollm2-middle-peak:
      <<: *peak
      says: In SmolLM2, the middle third of the layers is more synergistic than either outer third.
      where: {study: smollm2}
    smollm2-no-peak-untrained:
      <<: *absence
      says: Untrained, SmolLM2 has no such peak, or one below 0.15.
      where: {study: smollm2}
    smollm2-ablation:
      <<: *ablation
      says: Silencing SmolLM2's most synergistic heads does more harm than silencing random heads of the same layers.
      where: {study: smollm2}
