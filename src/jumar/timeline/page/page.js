"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const report = document.getElementById("report");
const tip = document.getElementById("tip");
const ROW = 18, GUTTER = 86, AXIS = 22, MOST_ARROWS = 150, NARROWEST_US = 0.01;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const percent = (share) => `${Math.round(share * 100)}%`;
const duration = (us) => (us >= 999.5 ? `${+(us / 1000).toPrecision(3)} ms` : `${+us.toPrecision(3)} µs`);

// Strings become text nodes, so nothing that a user wrote is ever parsed.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const heading = (tag, title, aside) => element(tag, "", title, element("small", "", aside));

function overview(launch) {
  const pipes = launch.loads.map(([name, busy]) => {
    const load = busy / launch.time_us;
    const figures = [duration(busy), percent(load)].map((text) => element("span", "", text));
    return element("div", "pipe", element("span", "", name), bar(name.split(" ")[0], load), ...figures);
  });
  const words = [
    ...launch.facts.map((fact) => element("p", "", fact)),
    ...[...launch.advice, ...launch.notes].map((text) => element("p", "advice", text)),
  ];
  return element("div", "overview", element("div", "", ...pipes), element("div", "", ...words));
}

function bar(pipe, share) {
  const filled = element("div");
  Object.assign(filled.style, { width: `${Math.min(share, 1) * 100}%`, background: `var(--${pipe}, var(--faint))` });
  return element("div", "track", filled);
}

function choose(row) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  row?.classList.add("chosen");
  row?.scrollIntoView({ block: "center" });
}

function criticalPath(launch, sourceRows) {
  const whole = launch.time_us - launch.overhead_us;
  const rows = launch.steps.filter((step) => step.time_us >= whole / 200).map((step) => {
    const share = step.time_us / whole, link = element("button", "place", step.place);
    link.onclick = () => choose(sourceRows.get(`${step.file}:${step.line}`));
    const where = element("span", "code", link, ` ${step.source}`, element("small", "", ` ${step.called_from}`));
    const figures = [duration(step.time_us), percent(share)].map((text) => element("span", "", text));
    return element("div", "step", element("span", "", `${step.core} ${step.pipe}`), bar(step.pipe, share), ...figures, where);
  });
  return [heading("h2", "Critical path", "the chain of work that ends last, by line; only these lines hold the launch up"), ...rows];
}

function changes({ words, kernels }) {
  const row = ({ what, before_us, after_us, verdict, place, source }) => element(
    "tr", "",
    ...[what, duration(before_us), "→", duration(after_us)].map((text) => element("td", "", text)),
    element("td", after_us < before_us ? "better" : "worse", verdict),
    element("td", "", `${place}  ${source}`),
  );
  const parts = kernels.flatMap((kernel) => [
    element("p", "", element("strong", "", kernel.words)),
    ...kernel.tables.flatMap(([title, rows]) => [element("p", "faint", title), element("table", "", ...rows.map(row))]),
    ...kernel.notes.map((note) => element("p", "", note)),
  ]);
  return element("section", "changes", element("h2", "", words), ...parts);
}

class Timeline {
  constructor(launch, sourceRows) {
    Object.assign(this, { launch, sourceRows, canvas: element("canvas", "timeline") });
    this.rows = new Map(launch.lanes.map(([lane, name], row) => [lane, { row, name, pipe: name.split(" ")[1] }]));
    this.spans = launch.spans.map(([lane, start, end, site, bytes, source, setAt]) => (
      { lane, start, end, site, bytes, source, setAt }
    ));
    this.last = this.spans.reduce((last, span) => Math.max(last, span.end), 0);
    [this.from, this.to] = [launch.overhead_us, this.last];
    const { canvas } = this;
    canvas.style.height = `${AXIS + ROW * this.rows.size}px`;
    canvas.tabIndex = 0;
    canvas.setAttribute("aria-label", "Timeline of each pipe; plus and minus zoom, and the arrow keys move");
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(this.timeAt(event.offsetX), Math.exp(event.deltaY / 400));
    };
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.grabbed = this.timeAt(event.offsetX);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.pan(this.xAt(this.grabbed) - event.offsetX);
      else this.explain(event);
    };
    canvas.onpointerleave = () => (tip.hidden = true);
    canvas.ondblclick = (event) => this.showSource(event);
    canvas.onkeydown = ({ key, ctrlKey, metaKey, altKey }) => {
      if (ctrlKey || metaKey || altKey) return;
      if (["+", "=", "-"].includes(key)) this.zoom((this.from + this.to) / 2, key === "-" ? 2 : 0.5);
      if (key === "ArrowLeft" || key === "ArrowRight") this.pan(key === "ArrowLeft" ? -100 : 100);
    };
  }

  get scale() { return (this.canvas.clientWidth - GUTTER) / (this.to - this.from); }
  xAt(time) { return GUTTER + (time - this.from) * this.scale; }
  timeAt(x) { return this.from + (x - GUTTER) / this.scale; }
  top(lane) { return AXIS + ROW * this.rows.get(lane).row; }

  show(from, width) {
    tip.hidden = true;
    this.from = Math.min(Math.max(from, 0), this.last - width);
    this.to = this.from + width;
    this.draw();
  }

  zoom(time, factor) {
    const before = this.to - this.from, width = Math.min(Math.max(before * factor, NARROWEST_US), this.last);
    this.show(time - ((time - this.from) * width) / before, width);
  }

  pan(pixels) { this.show(this.from + pixels / this.scale, this.to - this.from); }

  spanAt({ offsetX, offsetY }) {
    if (offsetX < GUTTER) return undefined;
    const time = this.timeAt(offsetX), slack = 1 / this.scale, row = Math.floor((offsetY - AXIS) / ROW);
    const near = (span) => this.rows.get(span.lane).row === row && span.start - slack <= time && time <= span.end + slack;
    return this.spans.find((span) => span.end > span.start && near(span));
  }

  explain(event) {
    const span = this.spanAt(event);
    tip.hidden = !span;
    if (!span) return;
    const [, , call, place] = this.launch.sites[span.site];
    const what = span.source === null ? call || "work" : `waits for ${this.rows.get(span.source)?.name ?? "another block"}`;
    const bytes = span.bytes ? `, ${span.bytes.toLocaleString("en")} bytes` : "";
    tip.textContent = `${what}: ${duration(span.end - span.start)}${bytes}\n${place}`;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
    const below = event.clientY + 16, fits = below + tip.offsetHeight <= innerHeight;
    tip.style.top = `${fits ? below : event.clientY - 8 - tip.offsetHeight}px`;
  }

  showSource(event) {
    const span = this.spanAt(event);
    choose(span && this.sourceRows.get(this.launch.sites[span.site].slice(0, 2).join(":")));
  }

  drawAxis(pen, height) {
    const rough = 110 / this.scale, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      const x = this.xAt(tick * step);
      pen.fillStyle = colour("rule");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colour("faint");
      if (x < this.canvas.clientWidth - 50) pen.fillText(`${+(tick * step).toFixed(4)} µs`, x + 4, 14);
    }
  }

  drawSpans(pen, visible) {
    const fills = new Map([...this.rows].map(([lane, { pipe }]) => [lane, colour(pipe)])), stall = colour("stall");
    const { scale } = this;
    for (const span of visible.filter((each) => each.end > each.start)) {
      const x = GUTTER + (span.start - this.from) * scale, width = (span.end - span.start) * scale, y = this.top(span.lane);
      pen.fillStyle = span.source === null ? fills.get(span.lane) : stall;
      if (span.source === null) pen.fillRect(x, y + 2, Math.max(width - (width > 4), 0.3), ROW - 4);
      else pen.fillRect(x, y + ROW / 2 - 0.5, width, 1);
    }
  }

  drawArrows(pen, waits) {
    pen.strokeStyle = pen.fillStyle = colour("ink");
    pen.globalAlpha = 0.6;
    for (const wait of waits.length <= MOST_ARROWS ? waits : []) {
      const x = this.xAt(wait.end), y = this.top(wait.lane) + ROW / 2, origin = this.top(wait.source) + ROW / 2;
      const back = origin < y ? -5 : 5;
      pen.stroke(new Path2D(`M${this.xAt(wait.setAt)} ${origin}L${x} ${y}`));
      pen.fill(new Path2D(`M${x} ${y}l-2.5 ${back}h5z`));
    }
    pen.globalAlpha = 1;
  }

  draw() {
    const { canvas } = this, pen = canvas.getContext("2d"), height = canvas.clientHeight;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    this.drawAxis(pen, height);
    const visible = this.spans.filter((span) => span.end >= this.from && span.start <= this.to);
    this.drawSpans(pen, visible);
    this.drawArrows(pen, visible.filter((span) => span.end > span.start && this.rows.has(span.source)));
    pen.clearRect(0, 0, GUTTER, height);
    pen.fillStyle = colour("ink");
    for (const [lane, { name }] of this.rows) pen.fillText(name, 0, this.top(lane) + 13);
  }
}

function memoryMap(memory) {
  const fills = [null, colour("read"), colour("ink"), colour("ink")];
  const rows = memory.rows.flatMap(({ buffer, place, source, cells }) => {
    const canvas = Object.assign(element("canvas"), { width: cells.length, height: 1 }), pen = canvas.getContext("2d");
    [...cells].forEach((use, cell) => {
      pen.fillStyle = fills[use];
      if (fills[use]) pen.fillRect(cell, 0, 1, 1);
    });
    return [Object.assign(element("span", "", element("strong", "", buffer), ` ${place}  ${source}`), { title: source }), canvas];
  });
  const buffers = memory.buffers.flatMap(({ names, start, end }) => {
    const extent = element("div", "extent"), share = (bytes) => `${(100 * bytes) / 1024 / memory.kilobytes}%`;
    Object.assign(extent.style, { marginLeft: share(start), width: share(end - start) });
    return [element("span", "", element("strong", "", names.join(", ")), ` bytes ${start} to ${end}`), element("div", "buffer", extent)];
  });
  const marks = [0, 1, 2, 3, 4].map((quarter) => element("div", "", `${(memory.kilobytes * quarter) / 4} KB`));
  return [
    heading("h2", `${memory.name} map`, `block 0 touches ${percent(memory.used)}; pale bytes are read, and solid ones written`),
    element("div", "cells", ...buffers, ...rows, element("div"), element("div", "scale", ...marks)),
  ];
}

function annotated(launch, { file, name, lines }, sourceRows) {
  const rows = lines.map(([number, text], index) => {
    const isHere = (place) => place.file === file && place.line === number;
    const columns = [[launch.critical_path, "time_us"], [launch.lines, "busy_us"], [launch.lines, "stall_us"]];
    const cells = columns.map(([costs, figure]) => {
      const byPipe = new Map();
      for (const cost of costs.filter((each) => isHere(each) || each.callers?.some(isHere))) {
        byPipe.set(cost.pipe, (byPipe.get(cost.pipe) ?? 0) + cost[figure]);
      }
      const shown = [...byPipe].filter(([, time]) => time >= launch.time_us / 1000).sort((one, other) => other[1] - one[1]);
      const cell = element("td", "", shown.map(([pipe, time]) => `${pipe} ${duration(time)}`).join("\n"));
      const [pipe, longest] = shown[0] ?? [], share = percent(Math.min(1, longest / launch.time_us));
      const tint = `color-mix(in srgb, var(--${figure === "stall_us" ? "stall" : pipe}, gray) 30%, transparent)`;
      if (shown.length) cell.style.background = `linear-gradient(to right, ${tint} ${share}, transparent ${share})`;
      return cell;
    });
    const isGap = index > 0 && lines[index - 1][0] !== number - 1;
    const row = element("tr", isGap ? "gap" : "", element("td", "", `${number}`), ...cells, element("td", "", text));
    sourceRows.set(`${file}:${number}`, row);
    return row;
  });
  const titles = element("tr", "", ...["line", "critical", "busy", "stalled", ""].map((title) => element("th", "", title)));
  return [heading("h2", name, "busy and stalled are means over the cores; a call includes the lines of its helper"), element("div", "source", element("table", "", titles, ...rows))];
}

function show(launch) {
  const sourceRows = new Map(), timeline = launch.spans.length ? new Timeline(launch, sourceRows) : null;
  const help = "bars are work and red lines are waits; scroll to zoom, drag to move, double-click for the source";
  report.replaceChildren(
    heading("h1", `${launch.kernel}: estimated ${duration(launch.time_us)}`, `${launch.where}, ${launch.headline}`),
    ...(data.changes ? [changes(data.changes)] : []),
    ...criticalPath(launch, sourceRows),
    heading("h2", "Busy pipes", `${launch.bound} is the busiest`),
    overview(launch),
    ...(timeline ? [heading("h2", "Timeline", help), timeline.canvas] : []),
    element("p", "faint", launch.left_out),
    ...launch.memories.flatMap(memoryMap),
    ...launch.sources.flatMap((source) => annotated(launch, source, sourceRows)),
  );
  window.onresize = () => timeline?.draw();
  timeline?.draw();
}

const chooser = document.getElementById("launches");
chooser.append(...data.launches.map(({ kernel, where, time_us }) => new Option(`${kernel}: ${duration(time_us)} (${where})`)));
chooser.onchange = () => show(data.launches[chooser.selectedIndex]);
// A canvas keeps the colours that it was drawn in.
if (data.launches.length) matchMedia("(prefers-color-scheme: dark)").onchange = chooser.onchange;
chooser.hidden = data.launches.length < 2;
document.getElementById("note").textContent = data.note + (data.hidden ? ` ${data.hidden} shorter launches are not shown.` : "");
if (data.launches.length) show(data.launches[0]);
else report.replaceChildren(element("h1", "", "No kernel was launched, so there is nothing to estimate."));
