paper: Beyond the papers
figures: ["transfer-*"]

# The first stage ends at its goal or at its cap. These hypotheses were stated for all seeds together.
transfer:
  synergy-goes-with-generalisation:
    says: After both stages, agents with more input synergy solve more of the two tasks.
    cites: Proca (2021), section 6.3.2; chapter 7, future work
    unit: rank correlation
    where: &transferred {study: transfer, checkpoint: end, source: ray-ray, quantity: synergy}
    correlate_with: &both-tasks {table: scores, checkpoint: end, column: success}
    strata: [condition]
    expect: above
    controls: &balanced-sample {balanced: {sample: balanced, estimator: corrected}}

  synergy-predicts-generalisation:
    says: Agents with more input synergy after the first stage solve more of the two tasks after the second.
    cites: Proca (2021), chapter 7
    unit: rank correlation
    where: {<<: *transferred, checkpoint: [threshold, cap]}
    correlate_with: *both-tasks
    strata: [condition]
    expect: above
    controls: *balanced-sample

  forward-transfer-raises-synergy:
    says: Going from the 2-bit task to the 3-bit task raises input synergy.
    cites: Proca (2021), chapter 7, third claim
    where: {<<: *transferred, condition: forward}
    minus: [{checkpoint: [threshold, cap]}]
    expect: above
    controls: *balanced-sample

  backward-transfer-raises-synergy:
    says: Going from the 3-bit task to the 2-bit task raises input synergy.
    cites: Proca (2021), chapter 7, third claim
    where: {<<: *transferred, condition: backward}
    minus: [{checkpoint: [threshold, cap]}]
    expect: above
    controls: *balanced-sample
