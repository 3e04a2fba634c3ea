"""Matching of composite gene names and named complexes."""

import itertools

import pytest

from genewire.preprocessing.matching import GeneMatcher

COMPOSITE_NAMES = ["TP53 (7157)", "TP53|7157", "7157|TP53", "TP53(7157)"]


@pytest.mark.parametrize("composite", COMPOSITE_NAMES)
def test_composite_name_matches_either_identifier_on_either_side(composite):
    for other in ["TP53", "Tp53", "7157", *COMPOSITE_NAMES]:
        assert GeneMatcher([composite, "MYC|4609"]).find(other) == (composite,)
        assert GeneMatcher([other, "MYC"]).find(composite) == (other,)


def test_ensembl_id_joined_to_symbol_matches():
    genes = ["ENSG00000141510.4_TP53", "TP53_ENSG00000141510", "ENSG00000141510 (TP53)"]
    for gene, name in itertools.product(genes, ["TP53", "ENSG00000141510.9"]):
        assert GeneMatcher([gene]).find(name) == (gene,)


def test_ambiguous_identifier_matches_nothing():
    matcher = GeneMatcher(["SLC35E2|728661", "SLC35E2|9906", "?|10357", "MYC", "MYC|4609", "Su(H)"])
    assert matcher.find("SLC35E2") == matcher.find("?") == matcher.find("H") == ()
    assert matcher.find("SLC35E2 (9906)") == ("SLC35E2|9906",)
    assert matcher.find("myc") == ("MYC",)
    assert matcher.find("MYC|9906") == ()


def test_named_complex_matches_measured_subunits_unless_it_is_a_gene():
    matcher = GeneMatcher(["Jun", "Fos", "Rela", "Myc"])
    assert matcher.find("AP1") == matcher.find("AP-1") == ("Fos", "Jun")
    assert matcher.find("NFKB") == matcher.find("NF-κB") == ("Rela",)
    assert GeneMatcher(["AP1", "JUN"]).find("AP1") == ("AP1",)
