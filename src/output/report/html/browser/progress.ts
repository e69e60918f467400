import { all, one } from "./dom.js";

/** Has the server build its index at once, while the reader is still at the top of the page, and shows how far it is. */
export async function showProgress(): Promise<void> {
  const notes = all(".preparing");
  if (notes.length === 0) return;
  try {
    const response = await fetch("?answer=progress");
    const reader = response.ok ? response.body?.pipeThrough(new TextDecoderStream()).getReader() : undefined;
    for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
      const percent = Number(read.value.trim().split("\n").at(-1));
      for (const note of notes) {
        note.hidden = false;
        one<HTMLProgressElement>("progress", note).value = percent;
      }
    }
  } catch {
    // Each explorer's own request fails too, and says why.
  }
  for (const note of notes) note.remove();
}
