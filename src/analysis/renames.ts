/** From this similarity up, two names are likely to be one column's. */
const LIKELY_RENAME = 0.8;

const PREFIX_WEIGHT = 0.1;
const LONGEST_PREFIX = 4;

/**
 * The Jaro-Winkler similarity of two texts, from 0 to 1. The packages jaro-winkler and @skyra/jaro-winkler score some
 * pairs of names otherwise, which would change the pairs that --fuzzy-map makes.
 */
export function jaroWinkler(first: string, second: string): number {
  if (first === second) return 1;
  const [left, right] = [[...first], [...second]];
  const reach = Math.max(0, Math.floor(Math.max(left.length, right.length) / 2) - 1);
  const taken = right.map(() => false);
  const matched = left.filter((character, place) => {
    const found = right.findIndex(
      (other, index) => other === character && !taken[index] && Math.abs(index - place) <= reach,
    );
    if (found >= 0) taken[found] = true;
    return found >= 0;
  });
  const matches = matched.length;
  if (matches === 0) return 0;
  const outOfOrder = right.filter((_, index) => taken[index]).filter((other, index) => other !== matched[index]);
  const jaro = (matches / left.length + matches / right.length + (matches - (outOfOrder.length >> 1)) / matches) / 3;
  let prefix = 0;
  while (prefix < Math.min(LONGEST_PREFIX, matches) && left[prefix] === right[prefix]) prefix += 1;
  return jaro > 0.7 ? jaro + prefix * PREFIX_WEIGHT * (1 - jaro) : jaro;
}

const bare = (name: string) => name.toLowerCase().replace(/[\s_.-]+/g, "") || name;

/** How alike two column names are. Letter case and separators do not count, so `user_id` and `userId` score 1. */
export const nameSimilarity = (left: string, right: string): number =>
  Number(jaroWinkler(bare(left), bare(right)).toFixed(3));

export interface Rename {
  left: string;
  right: string;
  /** Of the names. */
  similarity: number;
  /** The share of sampled values that are equal, if that is why the pair is suggested. */
  equalValues?: number;
}

/** Pairs names that only the left has with names that only the right has, the likeliest first. Each is used once. */
export function likelyRenames(lefts: readonly string[], rights: readonly string[], least = LIKELY_RENAME): Rename[] {
  const candidates = lefts
    .flatMap((left) =>
      rights
        .map((right) => ({ left, right, similarity: nameSimilarity(left, right) }))
        .filter(({ similarity }) => similarity >= least),
    )
    .sort((a, b) => b.similarity - a.similarity);
  return eachOnce(candidates);
}

/** The pairs, less those with a column that an earlier pair has taken. */
export function eachOnce(candidates: readonly Rename[]): Rename[] {
  const [lefts, rights] = [new Set<string>(), new Set<string>()];
  return candidates.filter(
    ({ left, right }) => !lefts.has(left) && !rights.has(right) && lefts.add(left) && rights.add(right),
  );
}
