/** A later V8 may lack a flag, and would complain on standard error. */
const LAST_KNOWN_V8 = 14;

const FLAGS = [
  // A scan passes on many buffers and keeps none, and a larger young generation only frees them later.
  { usual: "semi-space-growth-factor=2", inScan: "semi-space-growth-factor=1" },
  // Those that outlive it wait for a full collection, which V8 would put off until the heap is up to four times as large.
  { usual: "heap-growing-percent=0", inScan: "heap-growing-percent=150" },
  // V8 would start a full collection a young generation's size below its limit, which a small heap is at from the start.
  { usual: "incremental-marking-soft-trigger=0", inScan: "incremental-marking-soft-trigger=90" },
  // The engines keep the cores busy, so a collection would wait for its helpers' turns.
  { usual: "parallel-scavenge", inScan: "no-parallel-scavenge" },
  // Its code runs for seconds only, so inlining much takes longer to compile than it saves.
  { usual: "max-inlined-bytecode-size-cumulative=920", inScan: "max-inlined-bytecode-size-cumulative=100" },
];

function setFlags(which: "usual" | "inScan"): void {
  if (Number.parseInt(process.versions.v8, 10) > LAST_KNOWN_V8) return;
  for (const flag of FLAGS) process.getBuiltinModule("node:v8").setFlagsFromString(`--${flag[which]}`);
}

/** Holds until the function that it gives is called. Code caches are tied to the flags, so this is for large scans only. */
export function tuneForScan(): () => void {
  setFlags("inScan");
  return () => setFlags("usual");
}
