# The Polars baseline: counts the rows of two files in which any column differs.
import sys

import polars as pl

SCANS = {"csv": pl.scan_csv, "jsonl": pl.scan_ndjson, "parquet": pl.scan_parquet}
formats = [path.rsplit(".", 1)[1] for path in sys.argv[1:3]]
right = SCANS[formats[1]](sys.argv[2])
# Text is read as the types of the file that it is set against.
typed = {} if formats[0] == formats[1] else {"schema": right.collect_schema()}
left = SCANS[formats[0]](sys.argv[1], **typed)
differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_right")) for name in left.collect_schema())
print(left.join(right, on="id", how="full").filter(differs).select(pl.len()).collect(engine="streaming").item())
