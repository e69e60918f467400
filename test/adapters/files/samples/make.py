"""Writes the samples that no JavaScript library can. Needs pyarrow, fastavro, cramjam and zstandard."""
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

wide = pa.decimal256(60, 9)
numbers = [Decimal("1234567890123456789012345678901234567890.123456789"), Decimal("-0.5"), None]
table = pa.table({"n": pa.array(numbers, wide), "list": pa.array([[n] for n in numbers], pa.list_(wide))})
pq.write_table(table, "wide-decimals.parquet", store_schema=False)

table = pa.table({
    "id": [1, 2],
    "small": pa.array([200, None], pa.uint8()),
    "at": pa.array([1700000000123456, 1700000000123457], pa.timestamp("us")),
    "n": pa.array(numbers[:2], wide),
})
pq.write_table(table, "wide-among-others.parquet", store_schema=False, row_group_size=1)

for name, unit, values in [("nanos", "ns", [1700000000123456789, -1]), ("micros", "us", [1700000000123456, None]), ("far", "s", [253402300799])]:
    table = pa.table({"at": pa.array(values, pa.timestamp(unit))})
    pq.write_table(table, f"int96-{name}.parquet", use_deprecated_int96_timestamps=True, store_schema=False)

for unit in ["s", "ms", "us", "ns"]:
    counts, duration = [5, -1500, -(2**63), None], pa.duration(unit)
    steps = pa.array([[{"n": 5, "took": count}] for count in counts], pa.list_(pa.struct({"n": pa.int64(), "took": duration})))
    pq.write_table(pa.table({"id": [1, 2, 3, 4], "wait": pa.array(counts, duration), "steps": steps}), f"durations-{unit}.parquet")

schema = {"type": "record", "name": "row", "fields": [{"name": "id", "type": "long"}, {"name": "s", "type": "string"}]}
for codec in ["deflate", "snappy", "zstandard", "bzip2", "xz"]:
    with open(f"{codec}.avro", "wb") as file:
        fastavro.writer(file, schema, [{"id": 2**53 + 1, "s": "é"}, {"id": -(2**63), "s": ""}], codec=codec, sync_interval=1)
