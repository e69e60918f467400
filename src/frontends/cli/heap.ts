/** A later V8 may lack the flag, and would complain on standard error. */
const LAST_KNOWN_V8 = 14;

function setGrowth(factor: number): void {
  if (Number.parseInt(process.versions.v8, 10) > LAST_KNOWN_V8) return;
  process.getBuiltinModule("node:v8").setFlagsFromString(`--semi-space-growth-factor=${factor}`);
}

/**
 * Stops V8's young generation from growing, until the function that it gives is called. A scan passes on many buffers and
 * keeps none, and a larger generation only frees them later. Code caches are tied to the flags, so this is for large scans only.
 */
export function holdHeap(): () => void {
  setGrowth(1);
  return () => setGrowth(2);
}
