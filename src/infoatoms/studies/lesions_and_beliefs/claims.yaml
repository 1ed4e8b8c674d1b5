paper: Beyond the papers
figures: ["lesions-*"]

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
    figures: [beliefs]
    where: &belief-bits {study: two-papers, table: beliefs, estimator: corrected, epoch: 3, quantity: redundancy}
    plus: [{lesion: [A, B, AB]}]
    minus: [{lesion: control}]
    expect: below
    controls: {matched-baseline: {lesion: {replace: control, by: intact}}}

  belief-redundancy-follows-redundancy:
    says: Across the groups, the PID redundancy of beliefs rises with their free-energy redundancy.
    figures: [beliefs]
    unit: rank correlation
    where: &free-energy
      {study: two-papers, lesion: [control, A, B, AB], sample: last, measure: published, quantity: redundancy}
    correlate_with: *belief-bits
    within: [condition]
    expect: above
    controls: &default-terms {default-terms: {measure: {replace: published, by: default}}}

  belief-redundancy-follows-degeneracy:
    says: Across the groups, the PID redundancy of beliefs rises with their degeneracy.
    figures: [beliefs]
    unit: rank correlation
    where: {<<: *free-energy, quantity: degeneracy}
    correlate_with: *belief-bits
    within: [condition]
    expect: above
    controls: *default-terms
