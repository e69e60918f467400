/** While another thread works on the last part of a query, DuckDB's first spins on a core. So it starts with one. */
export interface Threads {
  useAllCores(): Promise<void>;
  /** For work that runs so many queries at once. If they fill the cores, each keeps to one thread. */
  sideBySide<T>(queries: number, work: () => Promise<T>): Promise<T>;
}

export function shareThreads(most: number, setThreads: (count: number) => Promise<void>): Threads {
  let [count, isOnAllCores, crowds] = [1, false, 0];
  let setting = Promise.resolve();

  function update(): Promise<void> {
    const wanted = isOnAllCores && crowds === 0 ? most : 1;
    const set = () => setThreads(wanted);
    if (wanted !== count) [count, setting] = [wanted, setting.then(set, set)];
    return setting;
  }

  return {
    useAllCores() {
      isOnAllCores = true;
      return update();
    },
    async sideBySide(queries, work) {
      if (queries < most) return work();
      crowds += 1;
      try {
        await update();
        return await work();
      } finally {
        crowds -= 1;
        await update();
      }
    },
  };
}
