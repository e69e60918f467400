"""Writes sales.orders with pyiceberg and prints its metadata file, or with "read" its ids. The catalog is given as JSON."""

import json
import sys
from decimal import Decimal

import pyarrow as pa
from pyiceberg.catalog import load_catalog

catalog = load_catalog("test", **json.loads(sys.argv[1]))
if sys.argv[2:] == ["read"]:
    print(sorted(catalog.load_table("sales.orders").scan().to_arrow()["id"].to_pylist()))
    sys.exit()


def rows(text_column, *values):
    schema = pa.schema([("id", pa.int64()), (text_column, pa.string()), ("amount", pa.decimal128(9, 2))])
    return pa.Table.from_pylist([dict(zip(schema.names, (id, text, Decimal(amount)))) for id, text, amount in values], schema)


first = rows("state", (1, "placed", "1.50"), (2, "placed", "2.50"), (3, "sent", "3.50"))
catalog.create_namespace("sales")
table = catalog.create_table("sales.orders", first.schema)
table.append(first)
table.update_schema().rename_column("state", "status").commit()
table.append(rows("status", (4, "sent", "4.50")))
table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "before").commit()
table.delete("id = 1")
table.overwrite(rows("status", (2, "placed", "2.51")), overwrite_filter="id = 2")
table.append(rows("status", (2**53 + 1, "new", "0.01")))
print(table.metadata_location)
