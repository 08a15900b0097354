// Defines <dollhouse-chart>, which draws its data-chart with uPlot. New data keeps the zoom and the cursor.
(() => {
  /**
   * @typedef {import("uplot")} Plot
   * @typedef {{name: string, values: (number | null)[], colour: string | null, style: string}} Series
   * @typedef {object} Chart
   * @property {string} unit
   * @property {number | null} firstDay
   * @property {number[]} x
   * @property {Series[]} series
   * @property {[number, string][]} marks
   * @property {number[]} thin
   * @property {boolean} bars
   * @property {number | null} top
   */

  const HEIGHT = 230;
  const DAY_MS = 86_400_000;
  const WHOLE_STEPS = Array.from({ length: 27 }, (_, at) => [1, 2, 5][at % 3] * 10 ** Math.floor(at / 3));
  /** @type {Record<string, {colour: string, row: number}>} */
  const MARKS = {
    planted: { colour: "planted", row: 0 },
    warning: { colour: "amber", row: 1 },
    rollback: { colour: "fail", row: 2 },
  };
  const darkness = matchMedia("(prefers-color-scheme: dark)");

  /** @param {string} name */
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

  /** @param {number} day Since 1970 began. */
  const date = (day) => new Date(day * DAY_MS).toISOString().slice(0, 10);

  /** @param {Plot} plot @param {Chart} chart */
  function shadeThinSteps(plot, { x, thin }) {
    const { ctx, bbox } = plot;
    /** @param {number} at */
    const edge = (at) => Math.min(Math.max(plot.valToPos(at, "x", true), bbox.left), bbox.left + bbox.width);
    const half = (x[1] - x[0]) / 2;
    ctx.save();
    ctx.fillStyle = "#8883";
    for (const at of thin) {
      const [left, right] = [x[at] - half, x[at] + half].map(edge).map(Math.round);
      ctx.fillRect(left, bbox.top, right - left, bbox.height);
    }
    ctx.restore();
  }

  /** @param {Plot} plot @param {Chart} chart */
  function drawMarks(plot, { marks }) {
    const { ctx, bbox } = plot;
    const size = 4 * devicePixelRatio;
    ctx.save();
    for (const [at, kind] of marks) {
      const x = plot.valToPos(at, "x", true);
      if (x < bbox.left || x > bbox.left + bbox.width) continue;
      ctx.fillStyle = colour(MARKS[kind].colour);
      ctx.fillRect(x, bbox.top, devicePixelRatio / 2, bbox.height);
      ctx.beginPath();
      ctx.arc(x, bbox.top + bbox.height - size * (2 + 2.6 * MARKS[kind].row), size, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }

  /** @param {Chart} chart @param {number} at @returns {import("uplot").Series} */
  function line({ series, bars }, at) {
    const colours = colour("series").split(",");
    const { name: label, colour: own, style } = series[at];
    const stroke = own ? colour(own) : colours[at % colours.length];
    /** @type {import("uplot").Series} */
    const common = { label, stroke, value: (_, it) => (it == null ? "" : String(Number(it.toPrecision(3)))) };
    if (bars) {
      const align = series.length > 1 ? (at === 0 ? -1 : 1) : 0;
      const paths = uPlot.paths.bars?.({ size: [0.85 / series.length, 60], align });
      return { ...common, fill: stroke, width: 0, paths, points: { show: false } };
    }
    // Neither of these may stretch the axis, or a dip in quality would be too small to see.
    if (style === "dots")
      return { ...common, auto: false, class: "dots", paths: () => null, points: { show: true, size: 5 } };
    if (style === "reference") return { ...common, auto: false, width: 1, dash: [4, 3], points: { show: false } };
    // Once the colours run out, dashes tell the lines apart.
    const dash = at < colours.length ? [] : [6, 4];
    return { ...common, width: 1.8, dash, points: { show: (plot) => plot.data[0].length < 12 } };
  }

  /** @param {() => Chart} current The chart as it is when it is drawn. @returns {Omit<import("uplot").Options, "width">} */
  function options(current) {
    const chart = current();
    const { unit, firstDay, x, bars, top } = chart;
    const axis = { stroke: colour("soft"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
    const half = bars ? (x[1] - x[0]) / 2 : 0;
    /** @type {import("uplot").Axis} */
    const across =
      firstDay == null
        ? { label: unit, labelSize: 14, labelFont: "12px system-ui" }
        : { space: 90, values: (_, days) => days.map((day) => date(firstDay + day)) };
    /** @type {import("uplot").Range.Function} */
    const range = (_, low, high) => {
      const most = Math.max(high ?? 0, top ?? 0) || 1;
      return bars || low == null ? [0, most] : [Math.max(0, low - 0.2 * (most - low) - 0.01), most];
    };
    /** @param {number} at */
    const place = (at) => (firstDay == null ? `${unit} ${at}` : date(firstDay + at));
    return {
      height: HEIGHT,
      padding: [10, firstDay == null ? 16 : 36, 0, 0],
      scales: { x: { time: false, range: (_, low, high) => [low - half, high + half] }, y: { range } },
      axes: [
        { ...axis, ...across, size: 32, ...(x.every(Number.isInteger) && { incrs: WHOLE_STEPS }) },
        { ...axis, size: 48 },
      ],
      series: [
        { label: " ", value: (_, it) => (it == null ? "" : place(it)) },
        ...chart.series.map((_, at) => line(chart, at)),
      ],
      legend: { markers: { dash: (plot, at) => (plot.series[at].dash?.length ? "dashed" : "solid") } },
      hooks: { drawAxes: [(plot) => shadeThinSteps(plot, current())], draw: [(plot) => drawMarks(plot, current())] },
    };
  }

  /** What cannot change without a new plot. @param {Chart} chart */
  const layout = ({ unit, firstDay, top, series }) =>
    JSON.stringify([unit, firstDay, top, series.map((it) => it.name)]);

  class ChartElement extends HTMLElement {
    static observedAttributes = ["data-chart"];
    /** @type {Chart | undefined} */
    #chart;
    /** @type {Plot | undefined} */
    plot;
    #resizing = new ResizeObserver(() => this.plot?.setSize({ width: this.clientWidth, height: HEIGHT }));
    #recolour = () => this.#draw({ afresh: true });

    connectedCallback() {
      this.#draw({ afresh: false });
      this.#resizing.observe(this);
      darkness.addEventListener("change", this.#recolour);
    }

    disconnectedCallback() {
      this.#resizing.disconnect();
      darkness.removeEventListener("change", this.#recolour);
      // It may only be moving.
      queueMicrotask(() => this.isConnected || this.#clear());
    }

    attributeChangedCallback() {
      if (this.plot) this.#draw({ afresh: false });
    }

    #clear() {
      this.plot?.destroy();
      this.plot = undefined;
    }

    /** The range of x on show, if that is less than all. */
    #zoom() {
      const { min, max } = this.plot?.scales.x ?? {};
      const x = this.#chart?.x ?? [];
      return min != null && max != null && (min > x[0] || max < x[x.length - 1]) ? { min, max } : null;
    }

    /** @param {{afresh: boolean}} how */
    #draw({ afresh }) {
      /** @type {Chart} */
      const chart = JSON.parse(this.dataset.chart ?? "");
      /** @type {import("uplot").AlignedData} */
      const data = [chart.x, ...chart.series.map((it) => it.values)];
      const zoom = this.#zoom();
      if (afresh || !this.#chart || layout(this.#chart) !== layout(chart)) this.#clear();
      this.#chart = chart;
      if (this.plot) this.plot.setData(data, !zoom);
      else this.plot = new uPlot({ ...options(() => this.#chart ?? chart), width: this.clientWidth }, data, this);
      if (zoom) this.plot.setScale("x", zoom);
    }
  }

  customElements.define("dollhouse-chart", ChartElement);
})();
