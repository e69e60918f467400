#!/usr/bin/env bash
# Tests the object stores' SDKs against MinIO, Azurite and a local front for Google Cloud Storage, and Iceberg catalogs on them.
set -euo pipefail
cd "$(dirname "$0")"
bin=../../node_modules/.bin

programs=$($bin/tsx programs.ts)
while IFS= read -r variable; do export "${variable?}"; done <<<"$programs"
vitest=($bin/vitest run --config "$PWD/vitest.config.ts" "$@")

# The SDKs look for credentials on the network, so where it can be done they get none but loopback.
if unshare -rn ip link set lo up 2>/dev/null; then
  exec unshare -rn sh -c 'ip link set lo up && exec "$@"' sh "${vitest[@]}"
fi
exec "${vitest[@]}"
