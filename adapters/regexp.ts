/** A pattern that matches just this text, outside a character class. */
export const escapeRegExp = (literal: string): string => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches the whole of a name, where `%` stands for any run of characters. */
export const wildcardPattern = (wanted: string, flags = ""): RegExp =>
  new RegExp(`^${wanted.split("%").map(escapeRegExp).join(".*")}$`, `s${flags}`);
