"""Validated inputs, the readers that make them from files, and the bundled data sets."""

from pymc_dx.data.coding import NOT_DONE
from pymc_dx.data.datasets import DATASETS, load_dataset
from pymc_dx.data.readers import OPTIONS, read_data, read_studies, read_subjects
from pymc_dx.data.studies import Studies
from pymc_dx.data.subjects import Subjects

__all__ = [
    "DATASETS",
    "NOT_DONE",
    "OPTIONS",
    "Studies",
    "Subjects",
    "load_dataset",
    "read_data",
    "read_studies",
    "read_subjects",
]
