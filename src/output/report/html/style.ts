export const LIGHT = `color-scheme: light; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #596375; --line: #e1e5eb;
  --idle: #e3e7ed; --unchanged: #c3cad4; --changed: #e09112; --removed: #d9434e; --added: #22996a; --link: #1d5fd1;
  --red: #a81c2a; --red-wash: #ffdcdf; --green: #12643f; --green-wash: #cdf2df; --amber: #7a4a00; --amber-wash: #fff1d6;`;

export const DARK = `color-scheme: dark; --page: #0f131a; --card: #181e28; --ink: #e6eaf0; --soft: #9da8ba; --line: #2a3341;
  --idle: #2a3341; --unchanged: #4a566a; --changed: #f0a92e; --removed: #f0626c; --added: #3cbf88; --link: #82b1ff;
  --red: #ffb8bd; --red-wash: #5a2028; --green: #9fe8c4; --green-wash: #17492f; --amber: #ffd591; --amber-wash: #3a2c10;`;

export const STYLE = `
:root { ${LIGHT} --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media screen { :root[data-theme="dark"] { ${DARK} } }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme="light"]) { ${DARK} } }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 Inter, system-ui, "Segoe UI", sans-serif; }
main { max-width: 1100px; margin: 0 auto; padding: 24px 24px 48px; }
a { color: var(--link); }
code, .value { font: 12.5px/1.6 var(--mono); }
dl, dd, p, h1, h2, h3, h4 { margin: 0; }

header { display: grid; grid-template-columns: 1fr auto; align-items: center; gap: 10px; margin-bottom: 20px; }
.brand { color: var(--soft); font-weight: 600; }
h1 { grid-column: 1 / -1; font-size: 22px; line-height: 1.45; font-weight: 600; overflow-wrap: anywhere; }
button, input, select { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 7px; }
button { padding: 4px 12px; cursor: pointer; }
button:hover { border-color: var(--soft); }
button[aria-disabled="true"] { color: var(--soft); border-color: var(--line); cursor: default; }
.origin { grid-column: 1 / -1; margin-top: -6px; overflow-wrap: anywhere; }
.filter { padding: 0; text-align: left; background: none; border: 0; border-radius: 2px; cursor: auto; user-select: text; }
.explorable [data-filter] { cursor: pointer; }
.explorable .filter { text-decoration: underline dotted var(--soft) 1px; text-underline-offset: 4px; }
.explorable :is(.filter, span[data-filter]):hover { color: var(--link); }
.explorable rect[data-filter]:hover { fill-opacity: 0.07; }
.badge { padding: 2px 9px; border-radius: 6px; font-size: 12.5px; font-weight: 600; background: var(--idle); }
h1 .badge { margin-right: 6px; padding: 3px 12px; font-size: 20px; }
.badge.same { color: var(--green); background: var(--green-wash); }
.badge.different, .badge.missing { color: var(--red); background: var(--red-wash); }
.badge.error, .badge.inconclusive { color: var(--amber); background: var(--amber-wash); }
.note, small { color: var(--soft); font-size: 13px; font-weight: 400; }
.remark { padding-left: 12px; border-left: 3px solid var(--link); overflow-wrap: anywhere; }
.cause { min-width: 24ch; }
.cause small { display: block; font-size: 12px; }
.cause code { display: inline-block; margin-right: 4px; padding: 1px 5px; border-radius: 4px; font-size: 11.5px; color: var(--ink); background: var(--idle); }
.lead { margin-bottom: 12px; font-size: 15px; overflow-wrap: anywhere; }
.warnings { margin: 0 0 16px; padding: 10px 16px; list-style: none; border-radius: 10px; overflow-wrap: anywhere;
  color: var(--amber); background: var(--amber-wash); }

.card { margin-bottom: 16px; padding: 18px 22px; background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.card > :first-child { font-size: 16px; font-weight: 600; }
.card > * + * { margin-top: 12px; }
.card > .warnings { margin-bottom: 0; }
#record h3 { margin: 20px 0 -8px; font-size: 14px; font-weight: 600; }
details + .card { margin-top: 12px; }
.card > :first-child + .note { margin-top: 2px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 12px; }
.tile dt { color: var(--soft); text-transform: capitalize; }
.tile dt + dd { font-size: 28px; line-height: 1.25; font-weight: 600; }
.tile.zero dt + dd { color: var(--soft); font-weight: 400; }
.tile dt::before, .kind::before, .legend span::before { content: ""; display: inline-block;
  width: 10px; height: 10px; margin-right: 7px; border-radius: 3px; background: var(--tone, var(--link)); }
.unchanged { --tone: var(--unchanged); } .changed { --tone: var(--changed); }
.partial { --tone: #8b6fd6; } .removed { --tone: var(--removed); } .added { --tone: var(--added); }

.row-bars { display: grid; grid-template-columns: auto 1fr auto; align-items: center; gap: 8px 12px; font-size: 13px; }
.row-bars div { display: flex; height: 24px; }
.row-bars i { min-width: 4px; background: var(--tone); }
.row-bars span { text-align: right; }

/* A shadow shows on each side that has more to see. At either end, a patch that scrolls with the content covers it. */
.scroll { position: relative; overflow-x: auto; background: linear-gradient(to right, var(--card) 50%, transparent) left / 48px 100% local,
  linear-gradient(to left, var(--card) 50%, transparent) right / 48px 100% local,
  linear-gradient(to right, var(--unchanged), transparent) left / 14px 100%,
  linear-gradient(to left, var(--unchanged), transparent) right / 14px 100%; background-repeat: no-repeat; }
.chart-frame > svg { display: block; max-width: 100%; height: auto; font-family: inherit; }
.chart { overflow: visible; font-family: inherit; }
.paper { fill: none; } .fill-idle { fill: var(--idle); } .fill-unchanged { fill: var(--unchanged); }
.fill-changed { fill: var(--changed); }

.legend span { margin-right: 20px; }
.histograms { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)); gap: 16px 28px; }
.histogram { min-width: 0; margin: 0; }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 6px 20px 6px 0; text-align: left; vertical-align: baseline; }
th:last-child, td:last-child { padding-right: 0; }
th { color: var(--soft); font-size: 12.5px; font-weight: 500; white-space: nowrap; }
td { border-top: 1px solid var(--line); }
.figure { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.figure b { display: inline-block; min-width: 4.5em; font-weight: 400; }
.meter { display: inline-block; width: 90px; height: 10px; }
.meter i { display: block; min-width: 2px; height: 100%; border-radius: 2px; background: var(--changed); }

.controls { display: flex; flex-wrap: wrap; gap: 10px 12px; }
.controls label { flex: 1 1 22%; min-width: 140px; }
.controls .field-text { flex: 2 1 44%; }
.controls label span { display: block; color: var(--soft); font-size: 12.5px; }
.controls :is(input, select) { width: 100%; height: 34px; padding: 0 8px; text-overflow: ellipsis; }
::placeholder { color: var(--soft); opacity: 1; }
.bar, .pager { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; margin-top: 12px; }
.bar { min-height: 31px; margin-bottom: 4px; }
.bar [role="status"] { margin-right: auto; font-weight: 600; scroll-margin-top: 16px; }
.pager :is(input, select) { height: 31px; padding: 0 6px; }
.pager input { width: 6em; }
.pager .field-size { margin-left: auto; }
.pager .field-size span { margin-right: 8px; color: var(--soft); }
.preparing { display: block; margin-top: 12px; }
.preparing progress { width: 120px; margin-right: 8px; vertical-align: middle; accent-color: var(--link); }
.asked[aria-busy="true"] :is(.found, [role="status"]) { opacity: 0.5; transition: opacity 0s 0.3s; }
.found .side { width: 36%; }
main > .note { margin-bottom: 16px; }
.found tr + tr td { padding-top: 0; border-top: 0; }
.kind, .found .none { white-space: nowrap; }
.pair { display: inline-block; margin-right: 10px; }
.pair code { color: var(--soft); }
details.more { padding: 0; border: 0; }
.more summary { padding: 2px 0; color: var(--soft); font-size: 12.5px; }
.back { margin-top: 12px; }
.value { display: inline-block; width: max-content; max-width: 46ch; overflow-wrap: anywhere; unicode-bidi: plaintext; }
code { unicode-bidi: isolate; }
.value, .filter, .pair { baseline-source: first; }
mark { padding: 1px 0; border-radius: 3px; font-weight: 600; color: inherit; background: var(--amber-wash); }
.before mark { color: var(--red); background: var(--red-wash); }
.after mark { color: var(--green); background: var(--green-wash); }
.none { color: var(--soft); font-family: Inter, system-ui, sans-serif; }
mark .none { padding: 0 4px; color: inherit; }
.sign { margin: 0 1px; padding: 0 3px; border: 1px solid; border-radius: 3px; font-size: 10px; white-space: nowrap; }
.space { position: relative; white-space: pre; }
.space::before { content: "␣"; position: absolute; }

details { border-top: 1px solid var(--line); }
details[open] { padding-bottom: 20px; }
summary { padding: 12px 0; cursor: pointer; }
summary h2 { display: inline; margin: 0 6px 0 4px; font-size: 17px; font-weight: 600; overflow-wrap: anywhere; }
.settings { display: flex; flex-wrap: wrap; gap: 8px 32px; padding: 4px 22px; font-size: 13px; overflow-wrap: anywhere; }
.settings dt { color: var(--soft); }

@media screen and (max-width: 760px) {
  main { padding: 16px 10px; }
  h1, h1 .badge { font-size: 17px; }
  .card { padding: 14px; }
  th, td { padding-right: 12px; }
  .meter { width: 36px; }
  .value { max-width: 22ch; }
  .found :is(.before, .after) .value { width: auto; min-width: 10ch; }
  .controls .field-text { flex-basis: 100%; }
  .kind { font-size: 0; }
  .kind::before { margin: 0; }
  .pager .field-size { margin-left: 0; }
  .card > .chart-frame > svg { max-width: none; }
}
@media print {
  @page { margin: 14mm; }
  body { background: none; font-size: 11px; print-color-adjust: exact; }
  main { max-width: none; padding: 0; }
  h1, h1 .badge { font-size: 17px; }
  button:not(.filter), .controls, .pager, .back, details:not([open]) { display: none; }
  .card { padding: 12px 0; border-width: 1px 0 0; border-radius: 0; }
  .settings { padding: 0; }
  .scroll { overflow: visible; background: none; }
  tr, .tiles, .card:has(.chart-frame), .histogram { break-inside: avoid; }
  h2, h3, h4, summary { break-after: avoid; }
  th, td { padding: 3px 8px 3px 0; vertical-align: top; white-space: normal; overflow-wrap: anywhere; }
  td:first-child code { overflow-wrap: normal; }
  code, .value { width: auto; font-size: 10px; }
  .meter { display: none; }
}
`;
