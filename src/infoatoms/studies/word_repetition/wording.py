"""How the report explains the word-repetition study."""

ABOUT = (
    "Simulated subjects hear a word and repeat it. Each seed is a subject, who learns by active inference. "
    "Figure numbers follow Sajid et al. (Cerebral Cortex, 2020)."
)
TERMS = {
    "active inference": "Perceiving, acting and learning so as to keep free energy low.",
    "free energy": "A bound on a subject's surprise: its redundancy less its accuracy.",
    "redundancy (in active inference)": "How far beliefs must move from their prior to explain an outcome.",
    "degeneracy": "How many hidden causes could explain an outcome: the entropy of beliefs.",
    "spurious word": 'The extra word "read", which sounds like "red". Y groups have it; N groups do not.',
    "intrinsic lesion": "Lesion B, which blurs the subject's memory of the target word.",
    "extrinsic lesion": "Lesion A, which blurs the link from hidden states to feedback. AB is both.",
    "superadditive": "Two lesions cost more together than the sum of each alone.",
    "default-terms": "Free energy by the paper's equations, and not by the calculation behind its table.",
    "matched-baseline": "Each lesion is compared with the very model that was lesioned, left intact.",
    "Dirichlet": "The counts of experience from which the subject's probabilities are learned.",
    "mismatch": "The simulated brain response to an unexpected outcome, less that to an expected one.",
}
