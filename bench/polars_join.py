# The Polars baseline: counts the rows of two files in which any column differs.
import sys

import polars as pl

if sys.argv[2].endswith(".csv"):
    left, right = pl.scan_csv(sys.argv[1]), pl.scan_csv(sys.argv[2])
else:
    right = pl.scan_parquet(sys.argv[2])
    is_csv = sys.argv[1].endswith(".csv")
    left = pl.scan_csv(sys.argv[1], schema=right.collect_schema()) if is_csv else pl.scan_parquet(sys.argv[1])
differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in left.collect_schema())
print(left.join(right, on="id", how="full").filter(differs).select(pl.len()).collect(engine="streaming").item())
