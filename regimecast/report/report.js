// Unpacks the figures (see payload.py), and draws those of a tab when it is first opened.
"use strict";

const PHONE = 560;
const LARGE_MAP = 820;
const LEGEND_LINE = 30;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

async function unpack() {
  const text = atob(document.getElementById("figures").textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(10);
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const planes = bytes.subarray(end + 1);
  const numbers = planes.map((_, i) => planes[(i % 4) * (planes.length / 4) + (i >> 2)]);
  return { ...head, numbers: new Float32Array(numbers.buffer) };
}

// A fresh copy of a figure with its arrays in place, since Plotly changes what it is given.
function expand(node, store) {
  if (node === null || typeof node !== "object") return node;
  if (Array.isArray(node)) return node.map((item) => expand(item, store));
  if ("$text" in node) return store.texts[node.$text];
  const reference = node.$numbers ?? node.$days;
  if (!reference) return Object.fromEntries(Object.entries(node).map(([key, item]) => [key, expand(item, store)]));
  const [start, rows, columns] = reference;
  const take = (from, length) => Array.from(store.numbers.subarray(from, from + length));
  if (columns !== undefined) return Array.from({ length: rows }, (_, row) => take(start + row * columns, columns));
  // Dates go as text, because Plotly would read a number in the reader's time zone.
  return node.$days ? take(start, rows).map((day) => new Date(day * 864e5).toISOString().slice(0, 10)) : take(start, rows);
}

function plainText(html) {
  const box = document.createElement("textarea");
  box.innerHTML = html;
  return box.value;
}

// A map is only as tall as its shape needs.
function fitHeight(data, layout, width) {
  if (layout.scene || data[0]?.type === "heatmap") return Math.min(layout.height, width + 60);
  if (!layout.yaxis?.scaleanchor) return layout.height ?? 360;
  const [across, up] = [layout.xaxis, layout.yaxis].map(({ range }) => range[1] - range[0]);
  return Math.round(Math.min(layout.height, width * Math.max(up / across, 0.4) + (layout.sliders ? 120 : 30)));
}

async function draw(figure, store) {
  const plot = store.plots[figure.dataset.plot];
  const area = figure.querySelector(".plot");
  const choice = figure.querySelector("select")?.selectedIndex ?? 0;
  const room = area.clientWidth;
  const state = `${choice} ${room}`;
  if (!room || figure.dataset.drawn === state) return;

  const { data, layout = {}, frames } = expand(plot.specs[choice], store);
  // The large map keeps room for its cell ids, and scrolls sideways on a phone.
  const width = layout.yaxis?.scaleanchor && figure.matches(".full") ? Math.max(room, LARGE_MAP) : room;
  figure.querySelector("h3").textContent = plainText(layout.title?.text ?? "");
  Object.assign(layout, { title: undefined, template: store.template, width, height: fitHeight(data, layout, width) });
  layout.margin = { ...layout.margin, t: 12 };
  const phone = innerWidth < PHONE;
  if (phone) Object.assign(layout, { font: { size: 11 }, dragmode: layout.scene ? "turntable" : false });
  if (width > room) layout.legend = { orientation: "v", x: 0.5, xanchor: "center" };
  const config = {
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    scrollZoom: false,
    displayModeBar: phone || figure.classList.contains("small") ? false : "hover",
    modeBarButtons: [layout.scene ? ["toImage", "resetCameraLastSave3d"] : ["toImage", "resetScale2d"]],
  };
  area.style.height = `${layout.height}px`;
  await Plotly.newPlot(area, { data, layout, frames, config });
  // A legend of several lines adds to the figure, and takes nothing from the plot.
  const extra = Math.round(area.querySelector(".legend .bg")?.getBBox().height ?? 0) - LEGEND_LINE;
  if (extra > 10) {
    area.style.height = `${layout.height + extra}px`;
    await Plotly.relayout(area, { height: layout.height + extra });
  }
  area.scrollLeft = (width - room) / 2;
  figure.dataset.drawn = state;
}

function start(store) {
  const figures = all("figure[data-plot]");
  let queue = Promise.resolve();
  const drawVisible = (first = []) => {
    for (const figure of [...first, ...figures]) {
      // The pause lets the page paint and answer between figures.
      const pause = () => figure.offsetWidth && new Promise((resume) => setTimeout(resume));
      queue = queue.then(() => draw(figure, store)).then(pause).catch(console.error);
    }
  };

  for (const figure of figures) {
    const menu = figure.querySelector("select");
    if (!menu) continue;
    const plot = store.plots[figure.dataset.plot];
    menu.append(...plot.choices.map((choice) => new Option(choice)));
    menu.selectedIndex = plot.first;
    menu.addEventListener("change", () => {
      const chosen = menu.selectedOptions[0].textContent;
      for (const other of all("select").filter((other) => other !== menu && other.name === menu.name)) {
        const index = [...other.options].findIndex((option) => option.textContent === chosen);
        if (index >= 0) other.selectedIndex = index;
      }
      drawVisible([figure]);
    });
  }

  const tabs = all("[role=tab]");
  for (const [position, tab] of tabs.entries()) {
    tab.addEventListener("click", () => {
      for (const other of tabs) {
        other.setAttribute("aria-selected", other === tab);
        document.getElementById(other.getAttribute("aria-controls")).hidden = other !== tab;
      }
      document.querySelector("main").scrollIntoView();
      drawVisible();
    });
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) tabs.at((position + step) % tabs.length).focus();
    });
  }
  new ResizeObserver(() => drawVisible()).observe(document.querySelector("main"));
}

// Plotly rejects a promise, with no reason, whenever an animation is paused.
addEventListener("unhandledrejection", (event) => event.reason === undefined && event.preventDefault());
unpack().then(start);
