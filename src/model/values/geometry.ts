import type { ColumnType } from "../../../adapters/kinds.js";
import { spelledBytes } from "./bytes.js";
import { attempt, Cursor, refuse } from "./cursor.js";

/** By their number in WKB, less one. */
const SHAPES = [
  "POINT",
  "LINESTRING",
  "POLYGON",
  "MULTIPOINT",
  "MULTILINESTRING",
  "MULTIPOLYGON",
  "GEOMETRYCOLLECTION",
];
const AXES = ["", "Z", "M", "ZM"];

interface Geometry {
  readonly wkt: string;
  readonly srid?: string;
}

const group = (items: readonly string[]) => (items.length > 0 ? `(${items.join(",")})` : "EMPTY");
const tagged = (shape: string, axes: string, body: string) =>
  axes || body === "EMPTY" ? [shape, axes, body].filter(Boolean).join(" ") : shape + body;
// WKB has no other way to write an empty point.
const point = (position: string) => (/^NaN( NaN)+$/.test(position) ? "EMPTY" : `(${position})`);

/** WKB from this byte on, in its ISO form or PostGIS's. */
function fromWkb(bytes: Buffer, start: number): Geometry {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let place = start;
  let srid: string | undefined;
  const pass = (size: number) => {
    place += size;
    return place - size;
  };
  function shape(wanted?: string): string {
    const order = view.getUint8(pass(1));
    const integer = () => view.getUint32(pass(4), order === 1);
    const code = order > 1 ? refuse() : integer();
    if (code & 0x20000000) srid = String(integer());
    const plain = code & 0x1fffffff;
    const name = SHAPES[(plain % 1000) - 1] ?? refuse();
    const axes = AXES[Math.floor(plain / 1000) | (code >>> 31) | ((code >>> 29) & 2)] ?? refuse();
    const position = () =>
      Array.from({ length: 2 + axes.length }, () => view.getFloat64(pass(8), order === 1)).join(" ");
    const several = (item: () => string) => {
      const length = integer();
      return length > bytes.length ? refuse() : group(Array.from({ length }, item));
    };
    const body = () => {
      if (name === "POINT") return point(position());
      if (name === "LINESTRING") return several(position);
      if (name === "POLYGON") return several(() => several(position));
      return several(() => shape(/^MULTI(.*)/.exec(name)?.[1]));
    };
    return !wanted ? tagged(name, axes, body()) : wanted === name ? body() : refuse();
  }
  const wkt = shape();
  return place === bytes.length ? { wkt, srid } : refuse();
}

/** MySQL puts the SRID in front. */
function fromBytes(bytes: Buffer): Geometry {
  const stored = bytes[4] === 1 ? attempt(() => fromWkb(bytes, 4)) : undefined;
  return stored ? { ...stored, srid: String(bytes.readUInt32LE()) } : fromWkb(bytes, 0);
}

const NUMBER = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)/iy;
const [OPEN, COMMA, CLOSE] = [/\s*\(\s*/y, /\s*,\s*/y, /\s*\)/y];
const coordinate = (cursor: Cursor) => Number(cursor.need(NUMBER).replace(/inf.*/i, "Infinity"));

function wktShape(cursor: Cursor): string {
  const name = cursor.need(new RegExp(SHAPES.join("|"), "iy")).toUpperCase();
  let axes = cursor
    .take(/\s*(ZM|Z|M)/iy)
    ?.trim()
    .toUpperCase();
  const position = () => {
    const numbers = [coordinate(cursor)];
    while (cursor.take(/\s+(?![\s,)])/y)) numbers.push(coordinate(cursor));
    axes ??= ["", "Z", "ZM"][numbers.length - 2];
    return axes?.length === numbers.length - 2 ? numbers.join(" ") : refuse();
  };
  const several = (item: () => string) => {
    if (cursor.take(/\s*EMPTY/iy)) return "EMPTY";
    cursor.need(OPEN);
    return group(cursor.list(COMMA, CLOSE, item));
  };
  const body = (shape: string): string => {
    if (shape === "POINT") return several(position).replace(/^\((.*)\)$/, (_, inside) => point(inside));
    if (shape === "LINESTRING") return several(position);
    if (shape === "POLYGON") return several(() => several(position));
    if (shape === "GEOMETRYCOLLECTION") return several(() => wktShape(cursor));
    const isBare = () => shape === "MULTIPOINT" && cursor.take(/(?![(e])/iy) !== undefined;
    return several(() => (isBare() ? point(position()) : body(shape.slice("MULTI".length))));
  };
  const written = body(name);
  return tagged(name, axes ?? "", written);
}

/** WKT, or a point, segment or open path of PostgreSQL's. */
function fromText(cursor: Cursor): Geometry {
  const srid = cursor.take(/SRID=[^;]+;/iy)?.slice("SRID=".length, -1);
  const pair = () => {
    const [, x, , y] = [
      cursor.need(OPEN),
      coordinate(cursor),
      cursor.need(COMMA),
      coordinate(cursor),
      cursor.need(CLOSE),
    ];
    return `${x} ${y}`;
  };
  if (cursor.text.startsWith("(")) return { wkt: tagged("POINT", "", point(pair())) };
  return {
    srid,
    wkt: cursor.take("[") ? tagged("LINESTRING", "", group(cursor.list(COMMA, "]", pair))) : wktShape(cursor),
  };
}

function geoJsonText(document: unknown): string {
  const { type, coordinates, geometries, ...rest } = Object(document);
  const nested = (part: unknown): string => {
    if (!Array.isArray(part)) refuse();
    return part.length > 0 && part.every(Number.isFinite) ? part.join(" ") : group(part.map(nested));
  };
  if (typeof type !== "string" || !/^[a-z]+$/i.test(type) || Object.keys(rest).length > 0) refuse();
  if (geometries)
    return Array.isArray(geometries) && !coordinates ? `${type} ${group(geometries.map(geoJsonText))}` : refuse();
  const body = nested(coordinates);
  return /^[(E]/.test(body) ? `${type} ${body}` : `${type}(${body})`;
}

function fromGeoJson(text: string): Geometry {
  const { crs, ...shape } = JSON.parse(text);
  const srid = crs && (/EPSG:+(\d+)$/.exec(crs.properties?.name)?.[1] ?? refuse());
  return { wkt: Cursor.whole(geoJsonText(shape), wktShape), srid };
}

function parseGeometry(text: string): Geometry {
  const [, srid, hex] = /^SRID=([^;]+);([\da-f]+)$/i.exec(text) ?? [];
  if (srid && hex) return { ...parseGeometry(hex), srid };
  const bytes = spelledBytes(text.replace(/^0x|^(?=[\da-f]+$)/i, "\\x"));
  if (bytes) return fromBytes(bytes);
  return text.startsWith("{") ? fromGeoJson(text) : Cursor.whole(text, fromText);
}

/** WKT in one spelling, after any SRID but 0. Text that is no geometry stays as it is. */
export function canonicalGeometry(text: string, withSrid = true): string {
  const { wkt = text, srid = "0" } = attempt(() => parseGeometry(text)) ?? {};
  return withSrid && srid !== "0" ? `SRID=${srid};${wkt}` : wkt;
}

/** Text, bytes and JSON may have an SRID too. */
export const mayStateSrid = ({ notation, srid }: ColumnType): boolean => notation !== "geometry" || srid !== undefined;

/** Whether two canonical values are one shape, and one of them leaves its SRID open. */
export function isSameButForSrid(left: ColumnType, right: ColumnType): ((a: string, b: string) => boolean) | undefined {
  if (left.srid !== undefined && right.srid !== undefined) return undefined;
  const isBareCopy = (bare: string, { srid }: ColumnType, other: string) =>
    srid === undefined && bare === canonicalGeometry(other, false);
  return (a, b) => isBareCopy(a, left, b) || isBareCopy(b, right, a);
}
