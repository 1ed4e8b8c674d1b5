# The claims of Proca's thesis (UCL, 2021) and of Sajid et al. (Cerebral Cortex, 2020), as contrasts.
# docs/claims.md explains the keys. Each top-level group is one family for the correction of p-values.
#
# The margins were fixed before any of these contrasts was computed:
#   0.08 bits   the smallest step between two stages that the thesis calls a rise (figure 6.9)
#   0.2 bits    per unit of dropout: a tenth of a gate's one bit, over dropout 0 to 0.5
#   0.2         "agree": a rank correlation above 0.8
#   0.3         "tracks": a rank correlation above 0.7, so that half of the variance in rank is shared

logic gates:
  gates-xor-synergy-above-unq:
    says: XOR networks keep more input synergy than UNQ networks.
    cites: thesis 5.4, first
    where: &gate-input {study: logic-gates, checkpoint: final, quantity: synergy, source: input, target: layer1}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above

  gates-xor-redundancy-above-unq:
    says: XOR networks keep more input redundancy than UNQ networks.
    cites: thesis 5.4, first
    where: {<<: *gate-input, quantity: redundancy}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above

  gates-synergy-falls-with-depth:
    says: Synergy falls with depth, on average from the input to the last layer.
    cites: thesis 5.4, second
    unit: bits per layer
    where: &gate-layers {study: logic-gates, checkpoint: final, quantity: synergy, to_next: true}
    slope_over: depth
    expect: below

  gates-redundancy-falls-after-input:
    says: The first hidden layer holds less redundancy than the input.
    cites: thesis 5.4, second
    where: {<<: *gate-layers, quantity: redundancy}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: below

  gates-compressed-into-unique:
    says: Synergy and redundancy are compressed into unique information, among pairs of units.
    cites: thesis 5.3; 5.4, second
    where: {<<: *gate-layers, quantity: unique, order: 2}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: above

  gates-compressed-into-unique-full-order:
    says: Synergy and redundancy are compressed into unique information, in the layer as a whole.
    cites: thesis 5.3; 5.4, second
    where: {<<: *gate-layers, quantity: unique, order: full}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: above

  # The input has two sources, so its two orders are one number. Only hidden layers can test these three.
  order-2-tracks-full-order-synergy:
    says: Order 2 ranks hidden layers and conditions by synergy as full order does.
    cites: thesis 5.4, third
    unit: rank correlation
    where: &gate-hidden {<<: *gate-layers, source: "layer*", order: 2}
    correlate_with: {<<: *gate-hidden, order: full}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.3

  order-2-tracks-full-order-redundancy:
    says: Order 2 ranks hidden layers and conditions by redundancy as full order does.
    cites: thesis 5.4, third
    unit: rank correlation
    where: {<<: *gate-hidden, quantity: redundancy}
    correlate_with: {<<: *gate-hidden, quantity: redundancy, order: full}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.3

  order-2-above-full-order:
    says: Hidden layers hold more synergy in pairs of units than at full order.
    cites: thesis 5.4, third
    where: *gate-hidden
    plus: [{order: 2}]
    minus: [{order: full}]
    expect: above

  dropout-prunes-unneeded-synergy:
    says: Dropout prunes the input synergy that UNQ does not need.
    cites: thesis 5.4, fourth
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: unq}
    slope_over: dropout
    expect: below

  dropout-prunes-unneeded-redundancy:
    says: Dropout prunes the input redundancy that UNQ does not need.
    cites: thesis 5.4, fourth
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: unq, quantity: redundancy}
    slope_over: dropout
    expect: below

  dropout-spares-needed-synergy:
    says: Dropout leaves the input synergy that XOR needs as it is.
    cites: thesis 5.4, fourth
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: xor}
    slope_over: dropout
    expect: same
    margin: 0.2

  dropout-raises-hidden-redundancy:
    says: Dropout raises the last hidden layer's redundancy about the output.
    cites: thesis 5.2; 5.4, last
    unit: bits per unit of dropout
    where: {<<: *gate-layers, quantity: redundancy, target: output}
    slope_over: dropout
    expect: above

  gates-imin-and-mmi-agree:
    says: I_min and MMI rank layers and conditions by synergy alike.
    cites: thesis 5.1
    unit: rank correlation
    where: {<<: *gate-layers, measure: imin}
    correlate_with: {<<: *gate-layers, measure: mmi}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.2

# The thesis tests each agent on its own arenas. A control between two studies uses a set common to both.
agents:
  agents-xor-above-unq:
    says: Agents that solve XOR have more input synergy than agents that solve UNQ.
    cites: thesis 6.2
    where: {quantity: synergy, source: ray-ray, checkpoint: end, solved: 4}
    plus: [{study: xor2}]
    minus: [{study: unq2}]
    expect: above
    controls: {common-arenas: {sample: gates, estimator: corrected}}

  unq-agents-prune-synergy:
    says: Solving UNQ leaves less input synergy than there was at initialisation.
    cites: thesis 6.2
    where: {study: unq2, quantity: synergy, source: ray-ray}
    plus: [{checkpoint: end, solved: 4}]
    minus: [{checkpoint: initial}]
    expect: below

  xor-agents-first-prune-synergy:
    says: With half of XOR's inputs solved, input synergy is below its initial level.
    cites: thesis 6.2
    where: {study: xor2, quantity: synergy, source: ray-ray}
    plus: [{checkpoint: solved, solved: 2}]
    minus: [{checkpoint: initial}]
    expect: below

  synergy-grows-with-inputs-solved-xor2:
    says: From half of 2-bit XOR's inputs onwards, input synergy grows with the number solved.
    cites: thesis 6.2
    unit: bits per input
    where: {study: xor2, quantity: synergy, source: ray-ray, checkpoint: solved, solved: {from: 2}}
    slope_over: solved
    expect: above

  synergy-grows-with-inputs-solved-xor3:
    says: From half of 3-bit XOR's inputs onwards, input synergy grows with the number solved.
    cites: thesis 6.3.1
    unit: bits per input
    where: {study: xor3, quantity: synergy, source: ray-ray, checkpoint: solved, solved: {from: 4}}
    slope_over: solved
    expect: above

  agents-synergy-falls-with-depth:
    says: In XOR agents, synergy falls with depth, on average from the input to the last layer.
    cites: thesis 6.2; 7
    unit: bits per layer
    where: {study: xor2, quantity: synergy, checkpoint: end, source: [ray-ray, "layer*"]}
    slope_over: depth
    expect: below

  agents-compressed-into-unique:
    says: In XOR agents, the first hidden layer holds more unique information than the input.
    cites: thesis 6.2; 7
    where: {study: xor2, quantity: unique, checkpoint: end}
    plus: [{source: layer1}]
    minus: [{source: ray-ray}]
    expect: above

  xor3-synergy-matches-xor2:
    says: Solving 3-bit XOR gives about the same input synergy as solving 2-bit XOR.
    cites: thesis 6.3.1
    where: &ray-end {quantity: synergy, source: ray-ray, checkpoint: end}
    plus: [{study: xor3, solved: 8}]
    minus: [{study: xor2, solved: 4}]
    expect: same
    margin: 0.08
    controls: &common-bits {common-arenas: {sample: bits, estimator: corrected}}

  longer-platform-raises-synergy:
    says: Solving XOR on a longer platform gives more input synergy.
    cites: thesis 6.4.1
    where: {<<: *ray-end, solved: 4}
    plus: [{study: xor2-d10}]
    minus: [{study: xor2}]
    expect: above
    controls: &common-lengths {common-arenas: {sample: lengths, estimator: corrected}}

  synergy-dips-after-change-xor3:
    says: Input synergy dips when the task changes from 2-bit to 3-bit XOR.
    cites: thesis 6.3.2
    where: &to-xor3 {study: xor2-to-xor3, quantity: synergy, source: ray-ray}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: below

  synergy-passes-earlier-level-xor3:
    says: By the end of the 3-bit stage, input synergy is above its level before the change.
    cites: thesis 6.3.2
    where: *to-xor3
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: above

  curriculum-above-single-task-xor3:
    says: The curriculum to 3-bit XOR ends with more input synergy than solving that task alone.
    cites: thesis 6.3.2
    where: *ray-end
    plus: [{study: xor2-to-xor3}]
    minus: [{study: xor3, solved: 8}]
    expect: above
    controls: *common-bits

  curriculum-above-in-later-layers-xor3:
    says: The curriculum to 3-bit XOR ends with more synergy in its hidden layers too.
    cites: thesis 6.3.2
    where: &hidden-end {quantity: synergy, source: "layer*", checkpoint: end}
    plus: [{study: xor2-to-xor3}]
    minus: [{study: xor3, solved: 8}]
    expect: above
    controls: *common-bits

  single-task-agents-solve-more:
    says: Agents trained on 3-bit XOR alone solve more of it than curriculum agents.
    cites: thesis 6.3.2; 7
    unit: share solved
    where: {table: performance, column: success, task: xor3, checkpoint: end, sample: greedy}
    plus: [{study: xor3}]
    minus: [{study: xor2-to-xor3}]
    expect: above
    controls: {common-arenas: {sample: bits}}

  synergy-dips-after-change-d10:
    says: Input synergy dips when the platform becomes longer.
    cites: thesis 6.4.2
    where: &to-d10 {study: xor2-to-d10, quantity: synergy, source: ray-ray}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: below

  synergy-passes-earlier-level-d10:
    says: By the end of the long-platform stage, input synergy is above its level before the change.
    cites: thesis 6.4.2
    where: *to-d10
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: above

  curriculum-above-single-task-d10:
    says: The curriculum to the long platform ends with more input synergy than solving that task alone.
    cites: thesis 6.4.2
    where: *ray-end
    plus: [{study: xor2-to-d10}]
    minus: [{study: xor2-d10, solved: 4}]
    expect: above
    controls: *common-lengths

  curriculum-above-in-later-layers-d10:
    says: The curriculum to the long platform ends with more synergy in its hidden layers too.
    cites: thesis 6.4.2
    where: *hidden-end
    plus: [{study: xor2-to-d10}]
    minus: [{study: xor2-d10, solved: 4}]
    expect: above
    controls: *common-lengths

  synergy-dips-at-each-lengthening:
    says: Input synergy dips as the second and third platform lengths begin.
    cites: thesis 6.5
    where: &lengthening {study: xor2-increasing-distance, quantity: synergy, source: ray-ray}
    plus: [{stage: [2, 3], checkpoint: adaptation}]
    minus: [{stage: [1, 2], checkpoint: threshold}]
    expect: below

  synergy-climbs-over-three-stages:
    says: Input synergy climbs from the end of the first platform length to the end of the third.
    cites: thesis 6.5
    unit: bits per stage
    where: {<<: *lengthening, stage: [1, 2, 3], checkpoint: threshold}
    slope_over: stage
    expect: above

  synergy-levels-off-by-fourth-stage:
    says: The fourth platform length ends with about the same input synergy as the third.
    cites: thesis 6.5
    where: *lengthening
    plus: [{stage: 4, checkpoint: end}]
    minus: [{stage: 3, checkpoint: threshold}]
    expect: same
    margin: 0.08

  agents-imin-and-mmi-agree:
    says: I_min and MMI rank layers and checkpoints by synergy alike.
    cites: thesis 6.1
    unit: rank correlation
    where: &all-synergy {study: [xor2, xor2-to-xor3], quantity: synergy, measure: imin}
    correlate_with: {<<: *all-synergy, measure: mmi}
    within: [study, training_step, source]
    expect: same
    baseline: 1
    margin: 0.2

# Y has the spurious word "read", and N has it disconnected. B is the intrinsic lesion, and A the extrinsic.
word repetition:
  learning-lowers-redundancy:
    says: Redundancy is lower in the last trials of learning than in the first.
    cites: Sajid et al., figure 2
    unit: nats
    where: &learning {study: word-repetition, condition: control_Y, quantity: redundancy}
    plus: [{sample: last}]
    minus: [{sample: first}]
    expect: below

  learning-lowers-redundancy-more:
    says: Learning lowers redundancy by more than it lowers degeneracy.
    cites: Sajid et al., figure 2
    unit: nats
    where: *learning
    plus: [{sample: last}, {sample: first, quantity: degeneracy}]
    minus: [{sample: first}, {sample: last, quantity: degeneracy}]
    expect: below

  disconnection-lowers-redundancy:
    says: Disconnecting the spurious word lowers redundancy.
    cites: Sajid et al., figure 4
    unit: nats
    where: &table-1 {study: word-repetition, sample: all, quantity: redundancy}
    plus: [{condition: control_N}]
    minus: [{condition: control_Y}]
    expect: below

  disconnection-lowers-redundancy-more:
    says: Disconnecting the spurious word lowers redundancy by more than it lowers degeneracy.
    cites: Sajid et al., figure 4
    unit: nats
    where: *table-1
    plus: [{condition: control_N}, {condition: control_Y, quantity: degeneracy}]
    minus: [{condition: control_Y}, {condition: control_N, quantity: degeneracy}]
    expect: below

  intrinsic-lesion-raises-redundancy:
    says: An intrinsic lesion raises redundancy.
    cites: Sajid et al., table 1
    unit: nats
    where: *table-1
    plus: [{condition: "B_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  intrinsic-lesion-raises-degeneracy:
    says: An intrinsic lesion raises degeneracy.
    cites: Sajid et al., table 1
    unit: nats
    where: {<<: *table-1, quantity: degeneracy}
    plus: [{condition: "B_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  extrinsic-lesion-raises-redundancy:
    says: An extrinsic lesion raises redundancy, in the model without the spurious word.
    cites: Sajid et al., figure 7
    unit: nats
    where: *table-1
    plus: [{condition: A_N}]
    minus: [{condition: control_N}]
    expect: above

  dual-lesion-raises-redundancy:
    says: Both lesions together raise redundancy.
    cites: Sajid et al., figure 7
    unit: nats
    where: *table-1
    plus: [{condition: "AB_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  # Behaviour has no free-energy terms. Its control is the very model that was lesioned, left intact.
  dual-lesions-are-superadditive-spurious:
    says: With the spurious word, two lesions cost more correct answers than the sum of each alone.
    cites: Sajid et al., figure 8
    unit: share correct
    where: &behaviour {study: word-repetition, sample: last, quantity: correct}
    plus: [{condition: A_Y}, {condition: B_Y}]
    minus: [{condition: AB_Y}, {condition: control_Y}]
    expect: above
    controls: {matched-baseline: {condition: {replace: control_Y, by: intact_Y}}}

  dual-lesions-are-superadditive:
    says: Without the spurious word, two lesions cost more correct answers than the sum of each alone.
    cites: Sajid et al., figure 8
    unit: share correct
    where: *behaviour
    plus: [{condition: A_N}, {condition: B_N}]
    minus: [{condition: AB_N}, {condition: control_N}]
    expect: above
    controls: {matched-baseline: {condition: {replace: control_N, by: intact_N}}}

# Beyond the papers: a family for each study.
recurrent:
  memory-xor-synergy-above-unq:
    says: At the last cue, cue and memory hold more synergy about the action in XOR agents than in UNQ agents.
    cites: thesis 7, future work
    where: &cue-memory
      {study: recurrent, table: episode, estimator: corrected, checkpoint: final, moment: last cue,
       source: cue-memory, target: action, quantity: synergy}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above
    controls: &mmi {mmi: {measure: mmi}}

  memory-synergy-is-learned:
    says: In XOR agents, training raises the synergy of cue and memory about the right answer.
    cites: thesis 7, future work
    where: {<<: *cue-memory, gate: xor, target: answer}
    minus: [{checkpoint: initial}]
    expect: above
    controls: *mmi

  memory-compresses-synergy:
    says: At the go signal, pairs of memory units hold less synergy than cue and memory did at the last cue.
    cites: thesis 7, second claim
    where: {<<: *cue-memory, gate: xor}
    plus: [{moment: go, source: memory-memory}]
    minus: [{}]
    expect: below
    controls: *mmi

  memory-solves-xor:
    says: Recurrent agents answer the delayed XOR better than feed-forward agents.
    unit: share correct
    where: &cue-accuracy {study: recurrent, table: accuracy, checkpoint: final}
    plus: [{condition: xor-recurrent}]
    minus: [{condition: xor-feedforward}]
    expect: above

  feedforward-stays-at-chance:
    says: Feed-forward agents stay at chance.
    unit: share correct
    where: {<<: *cue-accuracy, agent: feedforward}
    expect: same
    baseline: 0.5
    margin: 0.05

orders:
  width-raises-order-in-layer1:
    says: In the first layer of parity networks, synergy lies at higher orders at width 80 than at width 10.
    cites: thesis 5.3; 7, future work
    unit: orders
    where: &centre
      {study: orders, table: concentration, column: centre, checkpoint: final, gate: parity, source: layer1, target: output}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: &quantile {quantile: {binning: quantile}}

  width-raises-order-in-layer2:
    says: In the second layer of parity networks, synergy lies at higher orders at width 80 than at width 10.
    cites: thesis 5.3; 7, future work
    unit: orders
    where: {<<: *centre, source: layer2}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: *quantile

  narrow-parity-peaks-at-order-2:
    says: At width 10, the first layer of parity networks holds more synergy at order 2 than at any other.
    cites: thesis 5.3
    where: {<<: *centre, column: lead, width: 10}
    expect: above
    controls: *quantile

  width-raises-order-for-majority:
    says: In the first layer of majority networks, synergy lies at higher orders at width 80 than at width 10.
    cites: thesis 5.3; 7, future work
    unit: orders
    where: {<<: *centre, gate: majority}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: *quantile

  narrow-majority-peaks-at-order-2:
    says: At width 10, the first layer of majority networks holds more synergy at order 2 than at any other.
    cites: thesis 5.3
    where: {<<: *centre, gate: majority, column: lead, width: 10}
    expect: above
    controls: *quantile

two papers:
  redundancy-predicts-tolerance:
    says: Among networks with the same dropout, a more redundant layer takes less damage from paired lesions.
    unit: rank correlation
    where: &shared-bits {study: two-papers, table: pairs, column: redundancy}
    correlate_with: &paired-damage {table: pairs, column: paired_damage}
    strata: [dropout, source]
    expect: below
    controls: &unbinned {unbinned: {binning: unbinned}}

  redundancy-predicts-single-tolerance:
    says: Among networks with the same dropout, a more redundant layer takes less damage from single lesions.
    unit: rank correlation
    where: *shared-bits
    correlate_with: {table: pairs, column: single_damage}
    strata: [dropout, source]
    expect: below
    controls: *unbinned

  redundancy-tracks-tolerance-over-dropout:
    says: Across dropouts, more redundant networks take less damage from paired lesions.
    unit: rank correlation
    where: *shared-bits
    correlate_with: *paired-damage
    within: [dropout]
    expect: below
    controls: *unbinned

  network-lesions-are-superadditive:
    says: Silencing two units costs more accuracy than the sum of silencing each alone.
    unit: share correct
    where: {<<: *shared-bits, column: excess}
    expect: above

  redundant-pairs-are-superadditive:
    says: Within a layer, the more redundant a pair of units, the more superadditive its lesion.
    unit: rank correlation
    where: {study: two-papers, table: layers, column: agreement}
    expect: above
    controls: *unbinned

  lesions-lower-belief-redundancy:
    says: Lesions lower the redundancy of the two word beliefs about the word that was given.
    where: &belief-bits {study: two-papers, table: beliefs, estimator: corrected, epoch: 3, quantity: redundancy}
    plus: [{lesion: [A, B, AB]}]
    minus: [{lesion: control}]
    expect: below
    controls: {matched-baseline: {lesion: {replace: control, by: intact}}}

  belief-redundancy-follows-redundancy:
    says: Across the groups, the PID redundancy of beliefs rises with their free-energy redundancy.
    unit: rank correlation
    where: &free-energy
      {study: two-papers, lesion: [control, A, B, AB], sample: last, measure: published, quantity: redundancy}
    correlate_with: *belief-bits
    within: [condition]
    expect: above
    controls: &default-terms {default-terms: {measure: {replace: published, by: default}}}

  belief-redundancy-follows-degeneracy:
    says: Across the groups, the PID redundancy of beliefs rises with their degeneracy.
    unit: rank correlation
    where: {<<: *free-energy, quantity: degeneracy}
    correlate_with: *belief-bits
    within: [condition]
    expect: above
    controls: *default-terms

transfer:
  synergy-goes-with-generalisation:
    says: After both stages, agents with more input synergy solve more of the two tasks.
    cites: thesis 6; 7, future work
    unit: rank correlation
    where: &transferred {study: transfer, checkpoint: end, source: ray-ray, quantity: synergy}
    correlate_with: &both-tasks {table: scores, checkpoint: end, column: success}
    strata: [condition]
    expect: above
    controls: &balanced-sample {balanced: {sample: balanced, estimator: corrected}}

  synergy-predicts-generalisation:
    says: Agents with more input synergy after the first stage solve more of the two tasks after the second.
    cites: thesis 7
    unit: rank correlation
    where: {<<: *transferred, checkpoint: threshold}
    correlate_with: *both-tasks
    strata: [condition]
    expect: above
    controls: *balanced-sample

  forward-transfer-raises-synergy:
    says: Going from the 2-bit task to the 3-bit task raises input synergy.
    cites: thesis 7, third claim
    where: {<<: *transferred, condition: forward}
    minus: [{checkpoint: threshold}]
    expect: above
    controls: *balanced-sample

  backward-transfer-raises-synergy:
    says: Going from the 3-bit task to the 2-bit task raises input synergy.
    cites: thesis 7, third claim
    where: {<<: *transferred, condition: backward}
    minus: [{checkpoint: threshold}]
    expect: above
    controls: *balanced-sample

initial synergy:
  initial-synergy-speeds-learning:
    says: Agents that start with more input synergy need fewer steps to learn.
    cites: thesis 7, future work
    unit: rank correlation
    where: &untrained {study: initial-synergy, checkpoint: initial, source: ray-ray, quantity: synergy}
    correlate_with: &steps-trained {table: runs, column: steps} # seeds that never solve tie at the cap
    expect: below
    controls: *balanced-sample

  initial-hidden-synergy-speeds-learning:
    says: Agents that start with more synergy between their hidden layers need fewer steps to learn.
    cites: thesis 7, future work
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
