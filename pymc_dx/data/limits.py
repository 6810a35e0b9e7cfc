"""How large the data may be. Each limit is checked before the work that it guards."""

from pymc_dx.errors import DataError

MAX_TESTS = 30
MAX_GROUP = 10  # tests in one dependent group, whose table has 2^k cells
MAX_SUBJECTS = 50_000_000  # in one data set, or in one study of a meta-analysis
MAX_ROWS = 2_000_000  # distinct combinations of results, population and covariates
MAX_POPULATIONS = 10_000
MAX_STUDIES = 10_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000  # rows times columns in a file
MAX_FILE_BYTES = 1_000_000_000  # a workbook is measured unzipped


def enforce(found: int, limit: int, what: str, remedy: str) -> None:
    """Refuse data that have more than `limit` of something."""
    if found > limit:
        raise DataError(f"the data have {found:,} {what}, and the limit is {limit:,}. {remedy}")
