"""The published data sets that come with the package."""

from importlib import resources

import pandas as pd

from pymc_dx.errors import DataError, suggestion

DATASETS = ("childhood_tb", "strongyloides", "hui_walter", "mri", "in_house")


def load_dataset(name: str) -> pd.DataFrame:
    """Load a bundled data set.

    "childhood_tb", "strongyloides" and "hui_walter" have one row a pattern of results, with its
    count. "mri" and "in_house" have one row a study. The documentation cites their sources.

    Examples
    --------
    >>> int(load_dataset("childhood_tb")["count"].sum())
    749
    """
    if name not in DATASETS:
        raise DataError(f"there is no bundled data set {name!r}. {suggestion(name, DATASETS)}")
    with (resources.files("pymc_dx.data") / "bundled" / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)
