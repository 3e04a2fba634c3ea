from dataclasses import replace

import numpy as np
import pytest

from genewire.analysis.selection import add_selection_columns
from genewire.core.dataset import Dataset
from genewire.inference.run import Inference


def simulate_chain(direct_effect=0.0):
    """Return samples of a → b → c, with the coefficient `direct_effect` for a → c."""
    a, b, c = np.random.default_rng(0).normal(size=(3, 200))
    b += a
    c += b + direct_effect * a
    return Dataset(np.column_stack([a, b, c]), tuple("abc"))


def select_edges(dataset, **columns):
    """Return the edges with selection columns, indexed like "ab". `columns` overrides support or q-values."""
    [scores] = Inference.from_settings("correlation", {}, cores=1).fit([(dataset, 0)])
    edges = add_selection_columns(
        scores.edges().assign(**{"support": 1, "q_value": 0} | columns), dataset, 0.05
    )
    return edges.set_index(edges.regulator + edges.target)


def test_indirect_edge_of_a_chain_is_dropped_and_its_intermediate_named():
    edges = select_edges(simulate_chain())
    assert edges.via.dropna().to_dict() == {"ac": "b"}
    assert edges.selected.to_dict() == {"ab": True, "bc": True, "ac": False}


@pytest.mark.parametrize(
    "dataset", [simulate_chain(0.5), replace(simulate_chain(), regulators=np.array([0, 1]))]
)
def test_direct_effects_and_edges_to_non_regulators_are_selected(dataset):
    assert select_edges(dataset).selected.all()


def test_selection_requires_support_and_a_small_q_value():
    edges = select_edges(simulate_chain(), support=[0.6, 0.58, 1], q_value=[0.05, 0, 0.051])
    assert edges.selected.tolist() == [True, False, False]
    assert not select_edges(simulate_chain(), q_value=1).selected.any()


def test_intermediate_of_an_undirected_edge_may_be_a_non_regulator():
    edges = select_edges(replace(simulate_chain(), regulators=np.array([0, 2])))
    assert edges.via.dropna().to_dict() == {"ac": "b"}
