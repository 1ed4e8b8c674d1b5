import pytest

from infoatoms.errors import InputError
from infoatoms.experiment.params import TEMPLATE, load_params, parse_params
from tests.support import tiny

CONTRAST = {"where": {"study": "tiny", "quantity": "synergy"}, "expect": "above"}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("mine", {"expect": "same"}, "mine: `expect: same` needs a `margin`"),
        ("mine", {"where": {"quantity": "synergy"}}, "every term needs the name of a `study`"),
        ("mine", {"where": {"study": "tinny"}}, "mine: there is no study 'tinny'. Did you mean tiny"),
        ("mine", {"plus": [{"table": "../x"}]}, "`table` takes one plain name"),
        ("mine", {"plus": [{"stage": {"above": 1}}]}, "mine.plus.0.stage: give a value"),
        ("mine", {"within": ["source"]}, "`within` needs `correlate_with`"),
        ("mine", {"controls": {"other": {"study": "tiny"}}}, "never the `study`"),
        ("mine", {"controls": {"other": {"condition": {"replace": "a"}}}}, "by: Field required"),
        ("mine", {"by_construction": {"mian": "So."}}, "by_construction.mian: .* Did you mean main"),
        ("mine", {"slope": "depth"}, "Did you mean slope_over"),
        ("gates-xor-synergy-above-unq", {}, "name of a built-in claim"),
    ],
)
def test_a_mistake_in_a_contrast_is_named_before_any_work(name, change, message):
    with pytest.raises(InputError, match=message):
        parse_params({"studies": {"tiny": tiny()}, "claims": {"contrasts": {name: {**CONTRAST, **change}}}})


def test_each_built_in_claim_has_its_own_name_and_is_about_studies_that_exist():
    params = load_params(TEMPLATE / "params.yaml")
    claims = [item for family in params.claims.families.values() for item in family.items()]
    assert len(dict(claims)) == len(claims)
    for _, claim in claims:
        usual = params.studies[claim.studies[0]].controls()
        assert claim.by_construction.keys() <= {"main", *(claim.controls or usual)}
        assert claim.paper
        assert claim.figures
    assert {study for _, claim in claims for study in claim.studies} <= params.studies.keys()
