import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom/worker";
import { visible } from "../escape.js";
import { type Html, html, trusted } from "./markup.js";

/** The width of a letter of a label, in pixels. There is no browser to measure it. */
const LETTER = 7.4;
/** These are about half as wide again, or more. */
const WIDE = /[A-Zmw<>@%#&=+\u2e80-\uffff]/g;
const LONGEST_LABEL = 28;

/** A long label loses its middle, since names that begin alike mostly differ at their end. */
export function label(text: string): string {
  const letters = [...visible(text)];
  if (letters.length > LONGEST_LABEL) letters.splice(LONGEST_LABEL / 2, letters.length - LONGEST_LABEL, "…");
  return letters.join("");
}

export const roomFor = (labels: readonly string[]): number =>
  14 + LETTER * Math.max(0, ...labels.map((text) => text.length + 0.7 * (text.match(WIDE)?.length ?? 0)));

/** A chart as SVG, drawn here so that the page needs no script to show it. */
export function plot(options: Plot.PlotOptions): string {
  const { document } = parseHTML("<!doctype html><html></html>");
  const chart = Plot.plot({ document, className: "chart", ...options });
  // The page styles all charts at once.
  chart.querySelector("style")?.remove();
  // The figure is described as a whole, and a group with no role may not have a label.
  for (const group of chart.querySelectorAll("g[aria-label]")) group.removeAttribute("aria-label");
  chart.setAttribute("font-size", "13");
  return chart.toString();
}

export const figure = (description: string, svg: string): Html =>
  html`<div class="scroll chart-frame" tabindex="0" role="img" aria-label="${description}">${trusted(svg)}</div>`;
