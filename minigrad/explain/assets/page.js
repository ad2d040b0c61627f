// Every line, box and statement stands for some ops. Selecting one selects its ops, and whatever
// stands for any of those lights up. Text from the script enters the page as text nodes only.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const MOST_TABLE_ROWS = 200;
const ROLES = ["update", "forward", "variable", "input", "gradient", "pruned"];
const TOKENS = /(#.*)|("""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|\b(def|class|return|for|while|in|if|elif|else|with|as|import|from|lambda|del|None|True|False)\b/g;

const opsOf = new WeakMap(); // element -> the ops that it stands for
const opsAtLine = new Map(); // "file,line" -> ops
data.ops.forEach((op, number) => {
  for (const line of new Set(op.lines.map(String))) {
    if (!opsAtLine.has(line)) opsAtLine.set(line, []);
    opsAtLine.get(line).push(number);
  }
});

let selected = new Set();
let file = 0;
let step = data.versions.length; // one past the last pass is the final code
let zoom = 1;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function fill(id, children) {
  byId(id).replaceChildren();
  for (const child of children) byId(id).append(child);
}

function link(target, ops) {
  if (!ops.length) return;
  opsOf.set(target, ops);
  target.classList.add("linked");
  target.addEventListener("click", () => select(ops, target));
}

/** Python source as a list of lines, each a list of coloured pieces. */
function coloured(text) {
  const lines = [[]];
  text.split(TOKENS).forEach((piece, index) => {
    const kind = ["", "comment", "string", "keyword"][index % 4];
    (piece ?? "").split("\n").forEach((part, isNext) => {
      if (isNext) lines.push([]);
      if (part) lines.at(-1).push(kind ? element("span", kind, part) : part);
    });
  });
  return lines;
}

function row(className, margin, pieces, aside = "") {
  const text = element("span", "text", ...pieces);
  text.style.setProperty("--indent", `${text.textContent.search(/\S|$/) + 2}ch`);
  const parts = [element("span", "margin", margin), text, element("span", "aside", aside)];
  return element("div", `row ${className}`, ...parts);
}

// The three panes

function showScript() {
  const faulty = new Set(data.findings.flatMap((finding) => finding.lines.map(String)));
  const runs = new Set(data.runLines.map(String));
  // A line that is aligned with a far bracket would start beyond the pane's edge.
  const text = data.files[file].text.trimEnd().replace(/^ {20,}/gm, " ".repeat(20));
  const lines = coloured(text).map((pieces, index) => {
    const key = `${file},${index + 1}`;
    const ops = opsAtLine.get(key) ?? [];
    const role = ROLES.find((name) => ops.some((op) => data.ops[op].role === name)) ?? "";
    const line = row(role, index + 1, pieces, runs.has(key) ? "◀ this run" : "");
    line.classList.toggle("the-run", runs.has(key));
    line.classList.toggle("faulty", faulty.has(key));
    line.dataset.line = index + 1;
    link(line, ops);
    return line;
  });
  byId("file").value = file;
  fill("script", lines);
}

function showGraph() {
  const view = data.views[byId("view").value];
  if (!view) return fill("graph", [element("p", "note", data.notes.graph)]);
  byId("graph").innerHTML = view.svg; // Graphviz's own markup, with every label escaped
  for (const title of byId("graph").querySelectorAll("title")) title.remove();
  for (const [id, ops] of Object.entries(view.nodes)) link(byId(id), ops);
  zoomBy(1 / zoom);
  byId("graph").scrollLeft = (byId("graph").scrollWidth - byId("graph").clientWidth) / 2;
}

/** At zoom 1 the picture fits the pane's width, unless that would make it too small to read. */
function zoomBy(factor) {
  const svg = byId("graph").querySelector("svg");
  if (!svg) return;
  zoom *= factor;
  const natural = svg.viewBox.baseVal.width;
  const fitted = Math.min(Math.max(byId("graph").offsetWidth - 20, 0.7 * natural), 1.3 * natural);
  svg.style.width = `${fitted * zoom}px`;
}

function showCode() {
  if (!data.versions.length) return fill("code", [element("p", "note", data.notes.code)]);
  const isFinal = step === data.versions.length;
  const version = isFinal ? data.versions.findLast((v) => !v.isSkipped) : data.versions[step];
  const rows = version.rows.filter(([mark]) => !isFinal || mark !== "-");
  const lines = rows.map(([mark, text, op, shape]) => {
    const change = isFinal ? "" : { "+": "added", "-": "removed", " ": "" }[mark];
    const role = data.ops[op]?.role ?? "";
    const pieces = coloured(text.replace(/^ {4}/, "  "))[0];
    const line = row(`${change} ${role}`, change && mark, pieces, shape);
    link(line, op === null ? [] : [op]);
    return line;
  });
  const constants = Object.entries(version.constants);
  fill("code", [...lines, ...constants.map(([name, is]) => row("constant", "", [`# ${name}: ${is}`]))]);
  [...byId("passes").children].forEach((b, index) => b.classList.toggle("current", index === step));
  const effect = version.isSkipped ? "Skipped." : `It leaves ${version.size}.`;
  byId("purpose").textContent = isFinal
    ? `The function that Session.run calls: ${version.size}. ${data.notes.code ?? "Step back to see each pass."}`
    : `${version.purpose} ${step && !version.isSkipped && isIdle(version) ? "No change here." : effect}`;
}

const isIdle = (version) => version.rows.every(([mark]) => mark === " ");

function goToStep(wanted) {
  step = Math.max(0, Math.min(data.versions.length, wanted));
  showCode();
  light();
  reveal(byId("code").querySelector(".added, .removed"));
}

// Selecting

function select(ops, origin) {
  selected = new Set(ops);
  const main = ops.reduce((best, op) => (interest(op) >= interest(best) ? op : best), ops[0]);
  const [where] = data.ops[main]?.lines ?? [];
  const isInScript = byId("script").contains(origin);
  if (where && where[0] !== file && !isInScript) showFile(where[0]);
  light();
  showOps(ops, main);
  if (where && !isInScript) reveal(scriptLine(where[1]));
  for (const pane of [byId("graph"), byId("code")]) {
    if (!pane.contains(origin)) reveal(pane.querySelector(".lit:not(.variable)") ?? pane.querySelector(".lit"));
  }
}

/** Of the selected ops, the one whose source is shown is the last that does forward work. */
function interest(number) {
  const { type, role } = data.ops[number];
  const isMinor = ["Const", "Shape", "Rank", "Range", "Identity", "NoOp"].includes(type);
  return isMinor ? 0 : role === "pruned" ? 1 : role === "forward" ? 3 : 2;
}

function light() {
  for (const target of document.querySelectorAll("main .linked")) {
    target.classList.toggle("lit", opsOf.get(target).some((op) => selected.has(op)));
  }
  byId("graph").classList.toggle("has-selection", !!byId("graph").querySelector(".lit"));
}

const scriptLine = (number) => byId("script").querySelector(`[data-line="${number}"]`);

function reveal(target) {
  if (!target) return;
  const pane = target.closest(".scroll");
  const [inner, outer] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += inner.left - outer.left - outer.width / 3;
  }
}

function showFile(number) {
  file = number;
  showScript();
  light();
}

/** The table of the selected ops, or of the slowest when none is selected. */
function showOps(ops, main) {
  const slowest = [...data.ops.keys()].filter((op) => data.ops[op].time);
  slowest.sort((a, b) => data.ops[b].time - data.ops[a].time);
  const isPruned = (op) => data.ops[op].role === "pruned";
  const listed = ops.length ? [...ops].sort((a, b) => isPruned(a) - isPruned(b)) : slowest;
  const cells = (tag, texts) => texts.map((text) => element(tag, "", text));
  const rows = listed.slice(0, MOST_TABLE_ROWS).map((number) => {
    const op = data.ops[number];
    const value = op.role === "pruned" ? "not needed by this run" : op.value;
    const texts = [op.name, op.type, op.shape, value, op.time ? op.time.toFixed(1) : ""];
    const line = element("tr", `linked ${op.role}`, ...cells("td", texts));
    line.title = texts.join("\n");
    line.classList.toggle("current", number === main);
    line.addEventListener("click", () => {
      select([number], line);
      showOps(ops, number);
    });
    return line;
  });
  fill("ops", [element("tr", "", ...cells("th", ["op", "type", "shape", "value", "µs"])), ...rows]);
  reveal(byId("ops").querySelector(".current"));
  const cut = listed.length > rows.length ? `, of which the first ${rows.length} are listed` : "";
  byId("ops-title").textContent = ops.length
    ? `${ops.length} selected op${ops.length > 1 ? "s" : ""}${cut}`
    : "The slowest ops. Click a line, a box or a statement to see its counterparts; Esc clears.";
  byId("source").textContent =
    data.types[data.ops[main]?.type] ?? "Select an op to read its kernel, shape rule and gradient.";
}

// Setting up

function showFinding(finding, index) {
  const text = element("pre", "", finding.text);
  const box = element("details", "", element("summary", "", finding.title), text);
  box.open = index === 0;
  box.addEventListener("click", () => {
    const [where] = finding.lines;
    select(finding.op === null ? (opsAtLine.get(String(where)) ?? []) : [finding.op], box);
    if (where && where[0] !== file) showFile(where[0]);
    if (where) reveal(scriptLine(where[1]));
  });
  return box;
}

function passButton(name, index) {
  const version = data.versions[index];
  const look = version?.isSkipped ? "idle skipped" : index && version && isIdle(version) ? "idle" : "";
  const button = element("button", look, name);
  button.addEventListener("click", () => goToStep(index));
  return button;
}

const count = (role) => data.ops.filter((op) => op.role === role).length;
byId("summary").textContent =
  `${data.hasTrained ? "Its first training step" : "No training step was seen. Its largest run"} needs ` +
  `${data.ops.length - count("pruned")} of the graph's ${data.ops.length} ops; ` +
  `${count("gradient")} of those compute gradients.`;
fill("findings", data.findings.length ? data.findings.map(showFinding) : [element("p", "", `✓ ${data.allClear}`)]);
fill("file", data.files.map(({ name }, index) => new Option(name, index)));
fill("view", data.views.map(({ name }, index) => new Option(name, index)));
fill("passes", data.versions.length ? [...data.versions.map((v) => v.name), "final"].map(passButton) : []);
byId("file").hidden = data.files.length < 2;
byId("view").hidden = data.views.length < 2;

byId("file").addEventListener("change", () => showFile(Number(byId("file").value)));
byId("view").addEventListener("change", () => { showGraph(); light(); });
byId("zoom-in").addEventListener("click", () => zoomBy(1.25));
byId("zoom-out").addEventListener("click", () => zoomBy(0.8));
byId("earlier").addEventListener("click", () => goToStep(step - 1));
byId("later").addEventListener("click", () => goToStep(step + 1));
window.addEventListener("resize", () => zoomBy(1));
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape") select([], null);
  if (target.tagName === "SELECT") return;
  if (key === "ArrowLeft") goToStep(step - 1);
  if (key === "ArrowRight") goToStep(step + 1);
});

showScript();
showGraph();
showCode();
showOps([]);
byId("script").scrollTop = byId("script").scrollHeight; // so that the model comes in near the top
reveal(byId("script").querySelector(".faulty") ?? byId("script").querySelector(".linked:not(.pruned)"));
