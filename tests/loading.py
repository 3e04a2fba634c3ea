"""Loading of a data set with its reading options as keywords."""

from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions


def load_with_options(source, **options):
    return load_dataset(source, DataOptions(**options))
