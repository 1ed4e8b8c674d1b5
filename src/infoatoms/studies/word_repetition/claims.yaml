# The claims of Sajid et al. (Cerebral Cortex, 2020). See docs/claims.md.
# Y has the spurious word "read", and N has it disconnected. B is the intrinsic lesion, and A the extrinsic.
paper: "Sajid et al. (2020), Degeneracy and Redundancy in Active Inference (Cerebral Cortex)"

word repetition:
  learning-lowers-redundancy:
    says: Redundancy is lower in the last trials of learning than in the first.
    cites: figure 2
    figures: [figure2-learning]
    unit: nats
    where: &learning {study: word-repetition, condition: control_Y, quantity: redundancy}
    plus: [{sample: last}]
    minus: [{sample: first}]
    expect: below

  learning-lowers-redundancy-more:
    says: Learning lowers redundancy by more than it lowers degeneracy.
    cites: figure 2
    figures: [figure2-learning]
    unit: nats
    where: *learning
    plus: [{sample: last}, {sample: first, quantity: degeneracy}]
    minus: [{sample: first}, {sample: last, quantity: degeneracy}]
    expect: below

  disconnection-lowers-redundancy:
    says: Disconnecting the spurious word lowers redundancy.
    cites: figure 4; table 1, first two rows
    figures: [figure4-structure-learning, "table1-*"]
    headline: true
    unit: nats
    where: &table-1 {study: word-repetition, sample: all, quantity: redundancy}
    plus: [{condition: control_N}]
    minus: [{condition: control_Y}]
    expect: below

  disconnection-lowers-redundancy-more:
    says: Disconnecting the spurious word lowers redundancy by more than it lowers degeneracy.
    cites: figure 4; table 1, first two rows
    figures: [figure4-structure-learning, "table1-*"]
    unit: nats
    where: *table-1
    plus: [{condition: control_N}, {condition: control_Y, quantity: degeneracy}]
    minus: [{condition: control_Y}, {condition: control_N, quantity: degeneracy}]
    expect: below

  intrinsic-lesion-raises-redundancy:
    says: An intrinsic lesion raises redundancy.
    cites: table 1, third and fourth rows; figure 7
    figures: [figure7-lesions, "table1-*"]
    unit: nats
    where: *table-1
    plus: [{condition: "B_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  intrinsic-lesion-raises-degeneracy:
    says: An intrinsic lesion raises degeneracy.
    cites: table 1, third and fourth rows; figure 7
    figures: [figure7-lesions, "table1-*"]
    unit: nats
    where: {<<: *table-1, quantity: degeneracy}
    plus: [{condition: "B_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  extrinsic-lesion-raises-redundancy:
    says: An extrinsic lesion raises redundancy, in the model without the spurious word.
    cites: table 1, sixth row; figure 7
    figures: [figure7-lesions, "table1-*"]
    unit: nats
    where: *table-1
    plus: [{condition: A_N}]
    minus: [{condition: control_N}]
    expect: above

  dual-lesion-raises-redundancy:
    says: Both lesions together raise redundancy.
    cites: table 1, last two rows; figure 7
    figures: [figure7-lesions, "table1-*"]
    unit: nats
    where: *table-1
    plus: [{condition: "AB_?"}]
    minus: [{condition: "control_?"}]
    expect: above

  # Behaviour has no free-energy terms. Its control is the very model that was lesioned, left intact.
  dual-lesions-are-superadditive-spurious:
    says: With the spurious word, two lesions cost more correct answers than the sum of each alone.
    cites: figure 8
    figures: [figure8-performance, superadditivity-test]
    unit: share correct
    where: &behaviour {study: word-repetition, sample: last, quantity: correct}
    plus: [{condition: A_Y}, {condition: B_Y}]
    minus: [{condition: AB_Y}, {condition: control_Y}]
    expect: above
    controls: {matched-baseline: {condition: {replace: control_Y, by: intact_Y}}}

  dual-lesions-are-superadditive:
    says: Without the spurious word, two lesions cost more correct answers than the sum of each alone.
    cites: figure 8
    figures: [figure8-performance, superadditivity-test]
    headline: true
    unit: share correct
    where: *behaviour
    plus: [{condition: A_N}, {condition: B_N}]
    minus: [{condition: AB_N}, {condition: control_N}]
    expect: above
    controls: {matched-baseline: {condition: {replace: control_N, by: intact_N}}}
