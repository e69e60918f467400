// A lazy import of the library itself would bundle all of it.
export { Type, tableFromIPC } from "@uwdata/flechette";
