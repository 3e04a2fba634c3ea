import numpy as np
from helpers import ROOT

from genewire.io.public.ecoli import read_modules


def test_modules_have_the_documented_genes_and_links():
    sizes = {
        number: (*expression.values.shape, np.count_nonzero(adjacency + adjacency.T))
        for number, (expression, adjacency) in read_modules(ROOT / "resources").items()
    }
    assert sizes == {  # module: (samples, genes, links)
        81: (278, 7, 12),
        6: (278, 13, 32),
        12: (278, 10, 18),
        75: (278, 16, 36),
        88: (278, 18, 34),
        96: (278, 98, 100),
        94: (278, 77, 58),
    }
