# The claims of Proca's thesis (UCL, 2021) about agents. See docs/claims.md.
#
# The margins were fixed before any of these contrasts was computed:
#   0.08 bits   the smallest step between two stages that the thesis calls a rise (figure 6.9)
#   0.2         "agree": a rank correlation above 0.8

paper: "Proca (2021), Jack of All Trades, or Master of One (MSc thesis, UCL)"
figures: [synergy-imin, changes-imin]

# The thesis tests each agent on its own arenas. A control between two studies uses a set common to both.
# It also pools the seeds that changed task at a threshold with those that ran out of steps. A claim about
# that moment is judged for the first kind, and again, as `...-at-cap`, for the second.
agents:
  agents-xor-above-unq:
    says: Agents that solve XOR have more input synergy than agents that solve UNQ.
    cites: section 6.2; figures 6.1 and 6.2
    headline: true
    where: {quantity: synergy, source: ray-ray, checkpoint: end, solved: 4}
    plus: [{study: xor2}]
    minus: [{study: unq2}]
    expect: above
    controls: {common-arenas: {sample: gates, estimator: corrected}}

  unq-agents-prune-synergy:
    says: Solving UNQ leaves less input synergy than there was at initialisation.
    cites: section 6.2; figure 6.1
    where: {study: unq2, quantity: synergy, source: ray-ray}
    plus: [{checkpoint: end, solved: 4}]
    minus: [{checkpoint: initial}]
    expect: below

  xor-agents-first-prune-synergy:
    says: With half of XOR's inputs solved, input synergy is below its initial level.
    cites: section 6.2; figure 6.2
    where: {study: xor2, quantity: synergy, source: ray-ray}
    plus: [{checkpoint: solved, solved: 2}]
    minus: [{checkpoint: initial}]
    expect: below

  synergy-grows-with-inputs-solved-xor2:
    says: From half of 2-bit XOR's inputs onwards, input synergy grows with the number solved.
    cites: section 6.2; figure 6.2
    unit: bits per input
    where: {study: xor2, quantity: synergy, source: ray-ray, checkpoint: solved, solved: {from: 2}}
    slope_over: solved
    expect: above

  synergy-grows-with-inputs-solved-xor3:
    says: From half of 3-bit XOR's inputs onwards, input synergy grows with the number solved.
    cites: section 6.3.1; figure 6.3
    unit: bits per input
    where: {study: xor3, quantity: synergy, source: ray-ray, checkpoint: solved, solved: {from: 4}}
    slope_over: solved
    expect: above

  agents-synergy-falls-with-depth:
    says: In XOR agents, synergy falls with depth, on average from the input to the last layer.
    cites: section 6.2; figure 6.2; chapter 7
    unit: bits per layer
    where: {study: xor2, quantity: synergy, checkpoint: end, source: [ray-ray, "layer*"]}
    slope_over: depth
    expect: below

  agents-compressed-into-unique:
    says: In XOR agents, the first hidden layer holds more unique information than the input.
    cites: section 6.2; chapter 7
    figures: [redundancy-unique-imin]
    where: {study: xor2, quantity: unique, checkpoint: end}
    plus: [{source: layer1}]
    minus: [{source: ray-ray}]
    expect: above

  xor3-synergy-matches-xor2:
    says: Solving 3-bit XOR gives about the same input synergy as solving 2-bit XOR.
    cites: section 6.3.1; figures 6.2 and 6.3
    where: &ray-end {quantity: synergy, source: ray-ray, checkpoint: end}
    plus: [{study: xor3, solved: 8}]
    minus: [{study: xor2, solved: 4}]
    expect: same
    margin: 0.08
    controls: &common-bits {common-arenas: {sample: bits, estimator: corrected}}

  longer-platform-raises-synergy:
    says: Solving XOR on a longer platform gives more input synergy.
    cites: section 6.4.1; figure 6.6
    where: {<<: *ray-end, solved: 4}
    plus: [{study: xor2-d10}]
    minus: [{study: xor2}]
    expect: above
    controls: &common-lengths {common-arenas: {sample: lengths, estimator: corrected}}

  synergy-dips-after-change-xor3:
    says: Input synergy dips when the task changes from 2-bit to 3-bit XOR, in seeds that moved on at the threshold.
    cites: section 6.3.2; figures 6.4 and 6.5
    headline: true
    where: &to-xor3 {study: xor2-to-xor3, quantity: synergy, source: ray-ray, promotion: threshold}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: below

  synergy-dips-after-change-xor3-at-cap:
    says: Input synergy dips when the task changes from 2-bit to 3-bit XOR, in seeds that moved on at the step cap.
    cites: section 6.3.2; figures 6.4 and 6.5
    where: &to-xor3-at-cap {<<: *to-xor3, promotion: cap}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: cap}]
    expect: below

  synergy-passes-earlier-level-xor3:
    says: By the end of the 3-bit stage, input synergy is above its level before the change, in seeds that moved on at the threshold.
    cites: section 6.3.2; figures 6.4 and 6.5
    where: *to-xor3
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: above

  synergy-passes-earlier-level-xor3-at-cap:
    says: By the end of the 3-bit stage, input synergy is above its level before the change, in seeds that moved on at the step cap.
    cites: section 6.3.2; figures 6.4 and 6.5
    where: *to-xor3-at-cap
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: cap}]
    expect: above

  curriculum-above-single-task-xor3:
    says: The curriculum to 3-bit XOR ends with more input synergy than solving that task alone.
    cites: section 6.3.2; figures 6.3 and 6.4
    where: *ray-end
    plus: [{study: xor2-to-xor3}]
    minus: [{study: xor3, solved: 8}]
    expect: above
    controls: *common-bits

  curriculum-above-in-later-layers-xor3:
    says: The curriculum to 3-bit XOR ends with more synergy in its hidden layers too.
    cites: section 6.3.2; figures 6.3 and 6.4
    where: &hidden-end {quantity: synergy, source: "layer*", checkpoint: end}
    plus: [{study: xor2-to-xor3}]
    minus: [{study: xor3, solved: 8}]
    expect: above
    controls: *common-bits

  single-task-agents-solve-more:
    says: Agents trained on 3-bit XOR alone solve more of it than curriculum agents.
    cites: section 6.3.2; chapter 7
    figures: [outcome, performance]
    unit: share solved
    where: {table: performance, column: success, task: xor3, checkpoint: end, sample: greedy}
    plus: [{study: xor3}]
    minus: [{study: xor2-to-xor3}]
    expect: above
    controls: {common-arenas: {sample: bits}}

  synergy-dips-after-change-d10:
    says: Input synergy dips when the platform becomes longer, in seeds that moved on at the threshold.
    cites: section 6.4.2; figures 6.7 and 6.8
    where: &to-d10 {study: xor2-to-d10, quantity: synergy, source: ray-ray, promotion: threshold}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: below

  synergy-dips-after-change-d10-at-cap:
    says: Input synergy dips when the platform becomes longer, in seeds that moved on at the step cap.
    cites: section 6.4.2; figures 6.7 and 6.8
    where: &to-d10-at-cap {<<: *to-d10, promotion: cap}
    plus: [{stage: 2, checkpoint: adaptation}]
    minus: [{stage: 1, checkpoint: cap}]
    expect: below

  synergy-passes-earlier-level-d10:
    says: By the end of the long-platform stage, input synergy is above its level before the change, in seeds that moved on at the threshold.
    cites: section 6.4.2; figures 6.7 and 6.8
    where: *to-d10
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: above

  synergy-passes-earlier-level-d10-at-cap:
    says: By the end of the long-platform stage, input synergy is above its level before the change, in seeds that moved on at the step cap.
    cites: section 6.4.2; figures 6.7 and 6.8
    where: *to-d10-at-cap
    plus: [{checkpoint: end}]
    minus: [{stage: 1, checkpoint: cap}]
    expect: above

  curriculum-above-single-task-d10:
    says: The curriculum to the long platform ends with more input synergy than solving that task alone.
    cites: section 6.4.2; figures 6.6 and 6.7
    where: *ray-end
    plus: [{study: xor2-to-d10}]
    minus: [{study: xor2-d10, solved: 4}]
    expect: above
    controls: *common-lengths

  curriculum-above-in-later-layers-d10:
    says: The curriculum to the long platform ends with more synergy in its hidden layers too.
    cites: section 6.4.2; figures 6.6 and 6.7
    where: *hidden-end
    plus: [{study: xor2-to-d10}]
    minus: [{study: xor2-d10, solved: 4}]
    expect: above
    controls: *common-lengths

  synergy-dips-at-each-lengthening:
    says: Input synergy dips as the second and third platform lengths begin, in seeds that moved on at the threshold.
    cites: section 6.5; figures 6.9 and 6.10
    where: &lengthening {study: xor2-increasing-distance, quantity: synergy, source: ray-ray, promotion: threshold}
    plus: [{stage: [2, 3], checkpoint: adaptation}]
    minus: [{stage: [1, 2], checkpoint: threshold}]
    expect: below

  synergy-dips-at-each-lengthening-at-cap:
    says: Input synergy dips as the second and third platform lengths begin, in seeds that moved on at the step cap.
    cites: section 6.5; figures 6.9 and 6.10
    where: &lengthening-at-cap {<<: *lengthening, promotion: cap}
    plus: [{stage: [2, 3], checkpoint: adaptation}]
    minus: [{stage: [1, 2], checkpoint: cap}]
    expect: below

  synergy-climbs-over-three-stages:
    says: Input synergy climbs from the end of the first platform length to the end of the third, in seeds that moved on at the threshold.
    cites: section 6.5; figures 6.9 and 6.10
    where: *lengthening
    plus: [{stage: 3, checkpoint: threshold}]
    minus: [{stage: 1, checkpoint: threshold}]
    expect: above

  synergy-climbs-over-three-stages-at-cap:
    says: Input synergy climbs from the end of the first platform length to the end of the third, in seeds that moved on at the step cap.
    cites: section 6.5; figures 6.9 and 6.10
    where: *lengthening-at-cap
    plus: [{stage: 3, checkpoint: cap}]
    minus: [{stage: 1, checkpoint: cap}]
    expect: above

  synergy-levels-off-by-fourth-stage:
    says: The fourth platform length ends with about the same input synergy as the third, in seeds that moved on at the threshold.
    cites: section 6.5; figures 6.9 and 6.10
    where: *lengthening
    plus: [{stage: 4, checkpoint: end}]
    minus: [{stage: 3, checkpoint: threshold}]
    expect: same
    margin: 0.08

  synergy-levels-off-by-fourth-stage-at-cap:
    says: The fourth platform length ends with about the same input synergy as the third, in seeds that moved on at the step cap.
    cites: section 6.5; figures 6.9 and 6.10
    where: *lengthening-at-cap
    plus: [{stage: 4, checkpoint: end}]
    minus: [{stage: 3, checkpoint: cap}]
    expect: same
    margin: 0.08

  agents-imin-and-mmi-agree:
    says: I_min and MMI rank layers and checkpoints by synergy alike.
    cites: section 6.1; appendix, figures 6 and 8
    figures: ["synergy-*"]
    unit: rank correlation
    where: &all-synergy {study: [xor2, xor2-to-xor3], quantity: synergy, measure: imin}
    correlate_with: {<<: *all-synergy, measure: mmi}
    within: [study, training_step, source]
    expect: same
    baseline: 1
    margin: 0.2
