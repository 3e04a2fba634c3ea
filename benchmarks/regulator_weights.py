"""Fit the weights of the regulator model, and replace those in the package. Downloads the human libraries."""

import argparse
import json
from pathlib import Path

from genewire.differential.scoring import model, training
from genewire.differential.scoring.libraries import load_knowledge
from genewire.io.organisms import load_organism

# The weights for commercial use are fixed, so that they do not depend on non-commercial data. The curated
# library counts twice as much as each of the others, as it does in the ranking of edges.
COLLECTRI_WEIGHT = 0.4
OTHER_LIBRARY_WEIGHT = 0.2


def write_weights(organism):
    """Fit the weights without the held-out regulators, and replace those of the package."""
    features = training.compute_reference_features(organism)
    is_fitted = ~training.find_held_out_signatures(load_knowledge(organism))
    fitted_weights = training.fit_feature_weights(
        features.values[is_fitted], features.true_indices[is_fitted]
    )
    weights = {
        "all": dict(zip(features.names, fitted_weights.round(3).tolist(), strict=True)),
        "commercial": {
            name: COLLECTRI_WEIGHT if name.startswith("collectri") else OTHER_LIBRARY_WEIGHT
            for name in training.compute_commercial_features(organism).names
        },
    }
    Path(model.__file__).with_name(model.FEATURE_WEIGHTS_FILE).write_text(
        json.dumps(weights, indent=2) + "\n"
    )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    write_weights(load_organism("human"))
