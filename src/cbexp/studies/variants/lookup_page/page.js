// Shows the matches. Text enters the page only as text nodes, so none can become markup.

const SVG = "http://www.w3.org/2000/svg";
const BANDS = ["low", "middle", "high"];
const SHEET_PADDING = 34, PAPER_WIDTH = 690;
const MOST_ROWS = 1000;
const TYPING_PAUSE_MS = 150;
let data, matcher, rows = [], listed = [], shown = null, printsAll = false;

const byId = (id) => document.getElementById(id);
const short = (name) => name.split(":").pop();
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
const isKnown = (value) => value !== null && value !== undefined;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

function button(text, kind, action) {
  const node = html("button", { type: "button", class: kind }, text);
  node.addEventListener("click", action);
  return node;
}

async function load() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const loaded = await new Response(stream).json();
  for (const columns of [loaded.variants, ...loaded.keys, ...loaded.models.map((model) => model.results)]) {
    for (const [name, column] of Object.entries(columns)) {
      if (column?.codes) columns[name] = column.codes.map((code) => column.levels[code] ?? null);
    }
  }
  return loaded;
}

// Rows: one for each line, each variant that it names, and each model that covers the gene.

function rowsOf(input, match) {
  if (match.problem) return [{ input, reason: match.problem }];
  const pick = (columns, variant) =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[variant]]));
  return match.variants.flatMap((variant) => data.models
    .filter((model) => Object.hasOwn(model.proteins, data.variants.gene[variant]))
    .map((model) => ({
      input, model, reading: reading(match), ...pick(data.variants, variant), ...pick(model.results, variant),
    })));
}

function reading({ variants, presumed }) {
  const remarks = [];
  if (presumed?.menu === "build") remarks.push(`no build was stated; read on ${presumed.frame}, the only one known to fit`);
  if (presumed?.menu === "numbering") remarks.push("no transcript was stated; read in the only numbering that fits");
  if (variants.length > 1) remarks.push(`one of ${variants.length} base changes that give this protein change`);
  return remarks.join("; ") || null;
}

function cautions(row) {
  return [
    row.exon_edge && data.checkSplicing,
    row.note,
    row.in_training && `the model learned from this variant, so its score is no independent evidence${
      isKnown(row.out_of_fold_score) ? `; without it, the score was ${row.out_of_fold_score.toFixed(3)}` : ""}`,
    row.reading,
  ].filter(Boolean).map(sentence);
}

const evidence = (row) => row.evidence_status === "given" ? row.evidence.replaceAll("_", " ") : row.evidence_status;
const isPp3 = (row) => row.evidence.startsWith("PP3");
const callBadge = (row) => html("span", { class: `call ${BANDS[row.model.calls.indexOf(row.call)]}` }, row.call);

function knownAround(row, least, most) {
  const lists = new Map();
  const near = knownIn(row).filter(({ at }) => Math.abs(at - row.residue) >= least && Math.abs(at - row.residue) <= most);
  for (const known of near.sort((one, other) => other.label - one.label)) {
    const title = `${known.verdict} in ${known.source}`;
    lists.set(title, [...lists.get(title) ?? [], known]);
  }
  return [...lists];
}
const knownIn = (row) => row.model.known.filter((known) => known.protein === row.model.proteins[row.gene]);

// The table

function table() {
  const headings = ["You typed", "Variant", "Score", "Call", "ACMG evidence", "Notes"];
  const notes = (row) => [
    ...[row.evidence_note, isPp3(row) && row.overlaps].filter(Boolean).map(sentence), ...cautions(row),
  ].join(" ");
  const line = (row) => {
    const name = row.gene && [
      button(`${row.gene} ${short(row.hgvs_p)}`, "link", () => show(row, true)),
      html("small", {}, short(row.hgvs_c)),
      row.mane && html("small", {}, `MANE: ${row.mane}`),
    ];
    const cells = isKnown(row.score)
      ? [row.input, name, [row.score.toFixed(3), html("small", {}, row.model.label.replace(row.model.run, row.model.run.slice(0, 8)))], callBadge(row), evidence(row), notes(row)]
      : [row.input, name];
    return html("tr", {},
      cells.slice(0, row.gene ? undefined : 1).map((cell, place) => html("td", { "data-title": headings[place] }, cell)),
      !isKnown(row.score) && html("td", { colspan: row.gene ? 4 : 5, class: "problem" },
        row.gene ? `No score from ${row.model.label}: ${row.reason}.` : row.reason));
  };
  return html("table", {},
    html("thead", {}, html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)))),
    html("tbody", {}, listed.slice(0, MOST_ROWS).map(line)),
    listed.length > MOST_ROWS && html("caption", {}, `The first ${MOST_ROWS} of ${listed.length} rows. The download has all.`));
}

function spreadsheetCell(value) {
  if (!isKnown(value)) return "";
  if (typeof value !== "string") return String(value);
  const text = /^['\s]*[=+\-@]/.test(value.normalize("NFKC")) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function download() {
  const known = (row, least, most) => row.gene && knownAround(row, least, most)
    .map(([title, own]) => `${title}: ${own.map((each) => each.name).join(", ")}`).join("; ");
  const records = rows.map((row) => ({
    ...row,
    model: row.model?.label,
    base_margin: isKnown(row.score) ? row.model.base : null,
    known_at_residue: known(row, 0, 0),
    known_nearby: known(row, 1, data.nearby),
  }));
  const first = ["input", "gene", "hgvs_c", "hgvs_p", "score", "call", "evidence", "evidence_status",
    "evidence_note", "overlaps", "exon_edge", "reason", "note", "reading", "model", "grch37", "grch38", "mane"];
  const rest = data.models.flatMap((model) => Object.keys(model.results));
  const names = [...new Set([...first, ...rest, "base_margin", "known_at_residue", "known_nearby"])];
  const lines = [names, ...records.map((record) => names.map((name) => record[name]))];
  const text = lines.map((cells) => `${cells.map(spreadsheetCell).join(",")}\r\n`).join("");
  const url = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  html("a", { href: url, download: "variants.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

// A variant's own page

function sheet(row, width) {
  const hasScore = isKnown(row.score);
  return html("article", { class: "sheet" },
    html("h2", {}, `${row.gene} ${short(row.hgvs_p)}`),
    row.mane && html("p", {}, "On MANE Select: ", html("b", {}, row.mane), ". All else on this page is in CardioBoost's numbering."),
    names(row),
    hasScore ? verdicts(row) : html("p", { class: "caution" }, `No score: ${row.reason}.`),
    cautions(row).map((text) => html("p", { class: "caution" }, text)),
    hasScore && themes(row),
    html("h3", {}, "Along the protein"),
    plot(row, width),
    html("h3", {}, "Known variants that the model learned from"),
    neighbours(row),
    html("p", { class: "small" },
      `Model ${row.model.label}${row.model.label.includes(row.model.run) ? "" : `, run ${row.model.run}`}; cbexp ${data.version}. For research use. `,
      "A score is one line of evidence, and no classification. It does not predict splicing."));
}

function names(row) {
  const mane = data.genes[row.gene].mane;
  const frequency = row.fact_gnomad_frequency;
  const entries = {
    "Base change": row.hgvs_c,
    "MANE Select": mane && (row.mane ? mane : `${mane}:${short(row.hgvs_c)}`),
    GRCh37: row.grch37,
    GRCh38: row.grch38,
    Disease: row.phenotype,
    [data.facts.fact_gnomad_frequency.title]: isKnown(frequency) && (frequency ? frequency.toExponential(1) : "not seen"),
    "CardioBoost's score": row.published_score?.toFixed(3),
  };
  return html("dl", {}, Object.entries(entries).filter(([, value]) => value)
    .map(([title, value]) => html("div", {}, html("dt", {}, title), html("dd", {}, value))));
}

function verdicts(row) {
  const { low, high, calls } = row.model;
  const bands = [low >= 0 && `${calls[0]} up to ${low.toFixed(2)}`, high <= 1 && `${calls[2]} from ${high.toFixed(2)}`];
  const why = {
    given: "Calibrated within the gene, on variants that the model had not seen.",
    uninformative: "Within this gene, such a score supports neither PP3 nor BP4.",
    withheld: row.evidence_note && sentence(row.evidence_note),
  };
  return html("div", { class: "verdicts" },
    html("div", {},
      html("h3", {}, "Score, from 0 to 1"),
      html("p", { class: "large" }, html("b", { class: "score" }, row.score.toFixed(3)), " ", callBadge(row)),
      html("p", { class: "small" }, `Calls: ${bands.filter(Boolean).join("; ") || "none"}.`,
        row.imputed > 0 && ` Missing inputs that were filled in: ${row.imputed}.`)),
    html("div", {},
      html("h3", {}, "ACMG evidence"),
      html("p", { class: "large" }, html("b", {}, evidence(row))),
      html("p", { class: "small" }, why[row.evidence_status]),
      row.overlaps && html("p", {}, "Known variants nearby are part of this score. ",
        isPp3(row) ? html("b", {}, sentence(row.overlaps)) : `If you count it as evidence, ${row.overlaps}.`)));
}

function themes(row) {
  const hasThemes = isKnown(row.model.base);
  const largest = Math.max(2, ...Object.keys(data.themes).map((name) => Math.abs(row[name] ?? 0)));
  const bar = (part) => svg("svg", { viewBox: "-50 0 100 10", preserveAspectRatio: "none", class: "bar", "aria-hidden": true },
    svg("rect", { x: Math.min(0, 50 * part / largest), width: Math.abs(50 * part / largest), y: 1, height: 8, class: part > 0 ? "high" : "low" }),
    svg("path", { d: "M0 0V10", class: "axis" }));
  const line = (title, part, picture, values) => html("div", { class: "theme" },
    title, html("span", { class: "number" }, part), html("span", {}, picture), html("span", { class: "values" }, values));
  const lines = Object.entries(data.themes).map(([name, theme]) => {
    const values = Object.entries(data.facts)
      .filter(([column, fact]) => fact.theme === name && isKnown(row[column]))
      .map(([column, fact]) => html("span", {}, `${fact.title}: `, html("b", {}, String(row[column]).replace("-", "−")),
        row.model.unread.includes(column) ? " (not used by this model)" : ""));
    const isUsed = isKnown(row[name]);
    return (isUsed || values.length > 0) && line(html("b", {}, theme.title), isUsed ? signed(row[name]) : hasThemes && "not used",
      isUsed && bar(row[name]), values.length ? values : html("span", { class: "small" }, theme.meaning));
  });
  if (!hasThemes) return [html("h3", {}, "Facts about the variant"), lines];
  const total = Object.keys(data.themes).reduce((sum, name) => sum + (row[name] ?? 0), row.model.base);
  return [
    html("h3", {}, "What is behind the score"),
    html("p", { class: "small" }, "In log odds, against a typical variant among those that the model learned from. Plus raises the score. Themes overlap, so each shows only what it adds to the others.",
      !data.withSourceValues && " This copy leaves out REVEL, CADD, gnomAD and the conservation values, for want of a licence."),
    line(html("span", {}, "A typical variant"), signed(row.model.base)),
    lines,
    line(html("b", {}, "Total"), html("b", {}, signed(total)), null, `which is a score of ${row.score.toFixed(3)}`),
  ];
}

function scoresAlong(model, gene, step) {
  const bins = [];
  model.results.score.forEach((score, variant) => {
    if (score === null || data.variants.gene[variant] !== gene) return;
    (bins[Math.floor((data.variants.residue[variant] - 1) / step)] ??= []).push(score);
  });
  return bins;
}

function plot(row, width) {
  const [left, right, top, bottom] = [70, width - 14, 18, 118];
  const length = data.genes[row.gene].length;
  const step = Math.ceil(3 * length / (right - left));
  const x = (residue) => +(left + (right - left) * (residue - 0.5) / length).toFixed(1);
  const y = (score) => +(bottom - (bottom - top) * score).toFixed(1);
  const text = (at, height, anchor, words) => svg("text", { x: at, y: height, "text-anchor": anchor }, words);
  const bins = (row.model.along ??= {})[`${row.gene} ${step}`] ??= scoresAlong(row.model, row.gene, step);
  const strokes = (from, to) => bins.map((scores, bin) =>
    `M${x(Math.min(length, (bin + 0.5) * step + 0.5))} ${y(from(scores)) + 1}V${y(to(scores)) - 1}`).join("");
  const mean = (scores) => scores.reduce((sum, score) => sum + score) / scores.length;
  const thickness = (right - left) * step / length;
  const track = (label, height, title) => [
    text(left - 6, height + 9, "end", title),
    svg("path", { class: `known ${label ? "high" : "low"}`,
      d: knownIn(row).filter((known) => known.label === label).map((known) => `M${x(known.at)} ${height}v10`).join("") }),
  ];
  const spacing = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000].find((each) => length / each < (right - left) / 45);
  const ticks = Array.from({ length: Math.floor(length / spacing) }, (_, place) => (place + 1) * spacing);
  const here = x(row.residue);
  return html("figure", {},
    svg("svg", { viewBox: `0 0 ${width} 176`, class: "protein", role: "img", "aria-label": `Scores and known variants along ${row.gene}` },
      svg("path", { class: "range", "stroke-width": thickness + 0.3, d: strokes((all) => Math.min(...all), (all) => Math.max(...all)) }),
      svg("path", { class: "mean", "stroke-width": thickness, d: strokes(mean, mean) }),
      [row.model.low, row.model.high].filter((limit) => limit >= 0 && limit <= 1)
        .map((limit) => svg("path", { class: "limit", d: `M${left} ${y(limit)}H${right}` })),
      svg("path", { class: "axis", d: `M${left} ${top}V${bottom}M${left} 155H${right}${ticks.map((at) => `M${x(at)} 155v4`).join("")}` }),
      text(left - 6, y(1) + 4, "end", "1"), text(left - 6, y(0.5) + 4, "end", "score"), text(left - 6, y(0) + 1, "end", "0"),
      track(1, 125, "pathogenic"), track(0, 140, row.model.calls[0] === "benign" ? "benign" : "other"),
      text(left - 6, 171, "end", "residue"), ticks.map((at) => text(x(at), 171, "middle", String(at))),
      svg("path", { class: "here", d: `M${here} ${top - 3}V155` }),
      isKnown(row.score) && svg("circle", { cx: here, cy: y(row.score), r: 4.5 }),
      text(Math.min(right - 24, here), 10, "middle", short(row.hgvs_p))),
    html("figcaption", { class: "small" }, "Grey is the range of all variants' scores, and the dark marks their mean. ",
      "Dashes mark the limits of the calls. Below are the known variants."));
}

function neighbours(row) {
  const part = (title, lists) => html("div", { class: "neighbours" }, html("b", {}, title),
    html("div", {}, !lists.length && html("p", {}, "None"), lists.map(([heading, known]) => html("p", {},
      html("b", { class: known[0].label ? "high" : "low" }, `${sentence(heading).slice(0, -1)}: `),
      known.map((each) => each.name.replaceAll(" ", "\u00a0")).join(", ")))));
  return [part(`At residue ${row.residue}`, knownAround(row, 0, 0)), part(`Within ${data.nearby} residues`, knownAround(row, 1, data.nearby))];
}

// Events

function show(row, scroll) {
  shown = row;
  const width = Math.max(300, byId("sheets").clientWidth - SHEET_PADDING);
  byId("sheets").replaceChildren(...row ? [sheet(row, width)] : []);
  [...byId("results").querySelectorAll("tbody tr")].forEach((line, place) => line.classList.toggle("shown", listed[place] === row));
  byId("print").hidden = !row;
  if (scroll) byId("sheets").scrollIntoView();
}

function search() {
  const lines = byId("names").value.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
  const matches = matcher.matchAll(lines, { build: byId("build").value, numbering: byId("numbering").value });
  const byLine = lines.map((line, place) => rowsOf(line, matches[place]));
  const scored = byLine.filter((own) => own.some((row) => isKnown(row.score))).length;
  rows = byLine.flat();
  byId("status").textContent = lines.length ? `Scored ${scored} of ${lines.length}.` : "";
  if (rows.length > 1 && scored) byId("status").append(" Choose a variant to see its page.");
  byId("results").classList.toggle("single", rows.length === 1 && scored === 1);
  byId("unscored").hidden = scored === 0 || rows.every((row) => isKnown(row.score));
  const onlyUnscored = !byId("unscored").hidden && byId("unscored").control.checked;
  listed = onlyUnscored ? rows.filter((row) => !isKnown(row.score)) : rows;
  byId("results").replaceChildren(...rows.length ? [table()] : []);
  byId("actions").hidden = !rows.length;
  byId("print-all").hidden = rows.filter((row) => row.gene).length < 2;
  show(rows.find((row) => row.gene), false);
}

function searchFor(text) {
  byId("names").value = text;
  search();
}

function followAddress() {
  // A percent sign that starts no escape is kept as it is.
  const name = new URLSearchParams(`name=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("name");
  if (name) searchFor(name);
}

function layOutForPaper() {
  const printed = printsAll ? rows : [shown];
  byId("sheets").replaceChildren(...printed.filter((row) => row?.gene).map((row) => sheet(row, PAPER_WIDTH)));
}

function printSheets(all) {
  printsAll = all;
  print();
}

function introduce() {
  const example = data.models[0].results.score.findIndex((score, variant) => score > 0.9 && !data.variants.mane[variant]);
  const { gene, hgvs_c, hgvs_p, grch38 } = data.variants;
  const texts = example < 0 ? [] : [`${gene[example]} ${short(hgvs_p[example])}`, `${gene[example]}:${short(hgvs_c[example])}`,
    grch38[example] && `GRCh38:${grch38[example]}`].filter(Boolean);
  filled(byId("examples"), { class: "small" }, [texts.length > 0 && "Such as ", texts.map((text) => button(text, "link", () => searchFor(text)))]);
  byId("numbering").parentNode.hidden = !data.variants.mane.some(Boolean);
  filled(byId("about"), { class: "small" }, data.models.map((model) => html("p", {}, html("b", {}, `Model ${model.label}`),
    ` scores ${model.results.score.filter(isKnown).length.toLocaleString("en")} variants in ${Object.keys(model.proteins).sort().join(", ")}.`)));
}

load().then((loaded) => {
  data = loaded;
  matcher = new Matcher(data);
  introduce();
  let pending;
  byId("names").addEventListener("input", () => {
    clearTimeout(pending);
    pending = setTimeout(search, TYPING_PAUSE_MS);
  });
  for (const id of [...Object.keys(data.choices), "unscored"]) byId(id).addEventListener("change", search);
  byId("download").addEventListener("click", download);
  byId("print").addEventListener("click", () => printSheets(false));
  byId("print-all").addEventListener("click", () => printSheets(true));
  addEventListener("beforeprint", layOutForPaper);
  addEventListener("afterprint", () => {
    printsAll = false;
    show(shown, false);
  });
  addEventListener("hashchange", followAddress);
  byId("names").disabled = false;
  byId("names").focus();
  search();
  followAddress();
}, () => {
  byId("status").textContent = "The page cannot read its data. Open it in a current browser, or get a new copy of the file.";
});
