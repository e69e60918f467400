/** Text as one argument of a POSIX shell. */
export const posixQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** cmd and PowerShell agree only on double quotes. Where those would not keep the text as it is, PowerShell's rules hold. */
export const windowsQuoted = (text: string): string =>
  /["$`]|%.+%|\\$/.test(text) ? `'${text.replaceAll("'", "''")}'` : `"${text}"`;

/** Text as one argument of a command that the user is advised to type, in quotes unless it is a plain word. */
export function argument(text: string): string {
  if (/^\w[\w./=-]*$/.test(text)) return text;
  return process.platform === "win32" ? windowsQuoted(text) : posixQuoted(text);
}
