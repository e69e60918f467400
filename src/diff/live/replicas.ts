import { at, DiffError } from "../../../adapters/errors.js";
import { notReplica, type Peer, type Position, type Replication } from "../../../adapters/replication.js";
import type { Gap } from "../../model/ledger.js";
import { allFinished, type Link } from "../../runtime/link.js";
import type { Monitor } from "../../runtime/workspace.js";
import type { Side } from "../../source/side.js";
import { now, pause, pollingPause } from "./pause.js";

/** The source's position at a moment. Times are this machine's, so the servers' clocks need not agree. */
interface Mark {
  readonly at: number;
  readonly position: Position;
}

const inSeconds = (seconds: number) => `${Number(seconds.toFixed(1))} s`;

/** What a run knows of how far one replica has come. All the tables that travel this way share it. */
class Stream {
  /** The replica has all that the source had at this moment. */
  #reachedAt = -Infinity;
  /** Positions that it has not been seen to reach, oldest first. */
  #marks: Mark[] = [];
  /** The oldest of them, which is kept when the others are thinned out. */
  #oldest: Mark | undefined;
  #pausing: Promise<void> | undefined;

  constructor(private readonly replication: Replication) {}

  async mark(): Promise<Mark> {
    const mark = { at: now(), position: await this.replication.position() };
    this.#oldest ??= mark;
    return mark;
  }

  async lagAt(mark: Mark): Promise<string | undefined> {
    const lag = await mark.position.lag();
    if (lag === undefined) this.#reachedAt = Math.max(this.#reachedAt, mark.at);
    if (this.#oldest && this.#oldest.at <= this.#reachedAt) this.#oldest = undefined;
    if (lag !== undefined && mark.at < (this.#oldest?.at ?? Infinity)) this.#oldest = mark;
    return lag;
  }

  /** The seconds that it is known to be behind, if those are more than `patience`, whichever table first waited. */
  async overdue(patience: number): Promise<number | undefined> {
    const oldest = this.#oldest;
    const age = oldest ? now() - oldest.at : -Infinity;
    return oldest && age >= patience && (await this.lagAt(oldest)) !== undefined ? age : undefined;
  }

  /** Waits until the replica has a position that is no older than `maxLag`. */
  untilWithin(maxLag: number, signal: AbortSignal, onLag: (lag: string, waited: number) => void): Promise<void> {
    const poll = async () => {
      const start = now();
      // Asking early saves a replica with a small, steady lag from pausing the scan.
      while (now() - this.#reachedAt > maxLag / 4) {
        const asked = now();
        this.#marks = this.#marks.filter(({ at }) => at >= asked - maxLag && at > this.#reachedAt);
        if (asked - (this.#marks.at(-1)?.at ?? -Infinity) >= maxLag / 4) this.#marks.push(await this.mark());
        let lag: string | undefined;
        for (const mark of this.#marks) lag ??= await this.lagAt(mark);
        if (lag === undefined || this.#reachedAt >= now() - maxLag) return;
        onLag(lag, now() - start);
        await pause(pollingPause(start), signal);
      }
    };
    this.#pausing ??= poll().finally(() => (this.#pausing = undefined));
    return this.#pausing;
  }
}

/** By the replica's link, which lasts as long as its run. */
const STREAMS = new WeakMap<Link, Map<string, Stream>>();

const peerOf = ({ link, table }: Side): Peer => ({
  label: link.connection.label,
  path: table.path,
  rows: (query) => link.rows(query),
});

async function streamOf(monitor: Monitor, source: Side, replica: Side): Promise<Stream> {
  const { findReplication: find } = replica.link.connection;
  if (!find || find !== source.link.connection.findReplication) {
    const named = ({ name, engine }: Side) => ({ label: `${name} (${engine})` });
    throw notReplica(
      named(source),
      named(replica),
      "positions are known between two PostgreSQL, MySQL or MariaDB servers",
    );
  }
  const replication = await find(peerOf(source), peerOf(replica));
  monitor.log("info", `${replica.name} follows ${source.name} by ${replication.name}.`);
  const streams = STREAMS.get(replica.link) ?? new Map<string, Stream>();
  const id = `${source.link.order} ${replication.name}`;
  const stream = streams.get(id) ?? new Stream(replication);
  STREAMS.set(replica.link, streams.set(id, stream));
  return stream;
}

/** The sides after the first, as replicas of it. */
export class Replicas {
  private constructor(
    private readonly monitor: Monitor,
    private readonly replicas: readonly { side: Side; stream: Stream }[],
  ) {}

  /** Rejects if one of them is not. */
  static async of(monitor: Monitor, sides: readonly Side[]): Promise<Replicas> {
    const open = async (side: Side) => ({ side, stream: await streamOf(monitor, at(sides, 0), side) });
    return new Replicas(monitor, await allFinished(sides.slice(1).map(open)));
  }

  /**
   * Waits up to `patience` seconds for all that the source has now, and gives a gap for each replica that is still
   * behind. `meanwhile` is called between two polls.
   */
  async catchUp(patience: number, meanwhile?: () => Promise<unknown>): Promise<Gap[]> {
    const wait = async ({ side, stream }: (typeof this.replicas)[number], index: number): Promise<Gap[]> => {
      const mark = await stream.mark();
      for (let lag = await stream.lagAt(mark); lag !== undefined; lag = await stream.lagAt(mark)) {
        const seconds = await stream.overdue(patience);
        if (seconds !== undefined) {
          const detail = `${side.name} did not catch up in time: it is at least ${inSeconds(seconds)} behind, by ${lag}. Check its replication, or raise --sync.`;
          return [{ kind: "replica_lag", source: side.name, detail, inconclusive: true }];
        }
        await pause(Math.min(pollingPause(mark.at), patience), this.monitor.signal);
        if (index === 0) await meanwhile?.();
      }
      return [];
    };
    return (await allFinished(this.replicas.map(wait))).flat();
  }

  /** Returns once no replica is more than `maxLag` seconds behind. Only the run's `--timeout` ends the pause sooner. */
  async untilWithin(maxLag: number): Promise<void> {
    const { monitor } = this;
    for (const { side, stream } of this.replicas) {
      let isAnnounced = false;
      await stream.untilWithin(maxLag, monitor.signal, (lag, waited) => {
        if (!isAnnounced && waited >= Math.min(maxLag, 1)) {
          isAnnounced = true;
          monitor.log("notice", `Pausing for --max-lag: ${side.name} is behind by ${lag}.`);
        }
        const { timeout } = side.link.host;
        if (!timeout || waited < timeout) return;
        throw new DiffError("TIMEOUT", {
          problem: `The scan paused for ${timeout} s, and ${side.name} is still behind by ${lag}.`,
          remedy: "Check its replication, or raise --max-lag or --timeout.",
        });
      });
    }
  }
}
