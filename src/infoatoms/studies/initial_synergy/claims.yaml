paper: Beyond the papers
figures: ["initial-synergy-*"]

initial synergy:
  initial-synergy-speeds-learning:
    says: Agents that start with more input synergy need fewer steps to learn.
    cites: Proca (2021), chapter 7, future work
    unit: rank correlation
    where: &untrained {study: initial-synergy, checkpoint: initial, source: ray-ray, quantity: synergy}
    correlate_with: &steps-trained {table: runs, column: steps} # seeds that never solve tie at the cap
    expect: below
    controls: &balanced-sample {balanced: {sample: balanced, estimator: corrected}}

  initial-hidden-synergy-speeds-learning:
    says: Agents that start with more synergy between their hidden layers need fewer steps to learn.
    cites: Proca (2021), chapter 7, future work
    unit: rank correlation
    where: {<<: *untrained, source: layer1}
    correlate_with: *steps-trained
    expect: below
    controls: *balanced-sample

  initial-synergy-is-irrelevant:
    says: Input synergy at initialisation has next to no bearing on the steps needed to learn.
    unit: rank correlation
    where: *untrained
    correlate_with: *steps-trained
    expect: same
    margin: 0.3
    controls: *balanced-sample
