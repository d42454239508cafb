// The scores in two or three dimensions, with a choice of axes and colouring.
for (const figure of document.querySelectorAll(".longaxis .explorer")) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const form = figure.querySelector("form");
  const plot = figure.querySelector(".plot");
  const controls = form.elements;
  const rows = data.names.map((_, row) => row);
  const size = Math.min(8, Math.max(3, 22 * rows.length ** -0.2));
  const symbols = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "x"];
  const solidSymbols = ["circle", "diamond", "square"];

  // Plotly reads its strings as a kind of HTML.
  const literal = (text) => text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
  let webgl;
  const hasWebgl = () => (webgl ??= Boolean(document.createElement("canvas").getContext("webgl")));

  const valueOf = ({ names, codes }, row) => (names.length ? names[codes[row]] : (codes[row] ?? ""));
  const hoverText = (row, axes) =>
    [
      `<b>${literal(data.names[row])}</b>`,
      ...data.colourings.map((c) => literal(`${c.title}: ${valueOf(c, row)}`)),
      axes.map((axis) => `PC${axis + 1} ${+data.scores[axis][row].toPrecision(4)}`).join(", "),
    ].join("<br>");

  const points = (members, axes, marker, rest = {}) => ({
    type: axes.length === 3 ? "scatter3d" : rows.length > 3000 && hasWebgl() ? "scattergl" : "scatter",
    mode: "markers",
    ...Object.fromEntries(axes.map((a, at) => ["xyz"[at], members.map((r) => data.scores[a][r])])),
    hovertext: members.map((row) => hoverText(row, axes)),
    hoverinfo: "text",
    marker: { size: axes.length === 3 ? size / 2.2 : size, opacity: 0.8, line: { width: 0 }, ...marker },
    showlegend: false,
    ...rest,
  });

  // See `Outline` in groups.py.
  const ellipse = ([means, deviations, lags], [i, j], colour, legendgroup) => {
    const turns = Array.from({ length: 91 }, (_, step) => (step * Math.PI) / 45);
    const wave = (axis, lag) =>
      turns.map((turn) => means[axis] + data.style.radius * deviations[axis] * Math.cos(turn + lag));
    const look = { mode: "lines", line: { color: colour, width: 1.3 }, hoverinfo: "skip" };
    return { x: wave(i, 0), y: wave(j, lags[i][j]), ...look, showlegend: false, legendgroup };
  };

  const byGroup = (colouring, axes) =>
    colouring.names.flatMap((name, code) => {
      const [color, outline] = [colouring.colours[code], colouring.outlines[code]];
      const shapes = axes.length === 3 ? solidSymbols : symbols;
      const symbol = shapes[code % shapes.length];
      const members = rows.filter((row) => colouring.codes[row] === code);
      const entry = { name: literal(name), showlegend: true, legendgroup: `group ${code}` };
      const cloud = points(members, axes, { color, symbol }, entry);
      if (symbol.startsWith("triangle")) cloud.marker.size *= 1.3; // They look smaller.
      const isOutlined = outline && axes.length === 2 && controls.outlines.checked;
      return isOutlined ? [cloud, ellipse(outline, axes, color, entry.legendgroup)] : [cloud];
    });

  const byQuantity = ({ title, codes }, axes) => {
    const known = rows.filter((row) => codes[row] !== null);
    const colorbar = { title: { text: literal(title), side: "right" }, thickness: 12, outlinewidth: 0 };
    return [
      points(rows.filter((row) => codes[row] === null), axes, { color: data.style.blank }),
      points(known, axes, { color: known.map((row) => codes[row]), colorscale: "Viridis", colorbar }),
    ];
  };

  const traces = (axes, colouring) => {
    const ring = { symbol: "circle-open", color: "#22262b", size: size + 6, line: { width: 1 } };
    const visible = data.unusual.length <= 30 || "legendonly"; // Many would hide the cloud.
    const entry = { name: data.words.unusual, showlegend: true, visible };
    const rings = points(data.unusual, axes, ring, entry);
    const clouds = !colouring
      ? [points(rows, axes, { color: data.style.plain })]
      : (colouring.names.length ? byGroup : byQuantity)(colouring, axes);
    return data.unusual.length ? [...clouds, rings] : clouds;
  };

  const layout = (axes) => {
    const [xaxis, yaxis, zaxis] = axes.map((axis) => ({
      title: { text: literal(data.axes[axis]) },
      gridcolor: axes.length === 3 ? "#d0d4da" : "#eceef1",
      zerolinecolor: "#b8bcc2",
      automargin: true,
    }));
    const isEqual = controls.equal.checked;
    const camera = { eye: { x: 1.3, y: -1.7, z: 0.9 }, center: { x: 0, y: 0, z: -0.2 } };
    return {
      font: { family: getComputedStyle(figure).fontFamily, size: 13, color: "#22262b" },
      margin: { t: 30, r: 10, b: zaxis ? 0 : 45, l: zaxis ? 0 : 50 },
      legend: { orientation: "h", yanchor: "bottom", y: 1, itemsizing: "constant", tracegroupgap: 0 },
      hovermode: "closest",
      hoverlabel: { bgcolor: "#fff", font: { color: "#22262b" }, align: "left" },
      // On a touch screen, dragging must scroll the page.
      ...(!zaxis && matchMedia("(pointer: coarse)").matches && { dragmode: false }),
      ...(zaxis
        ? { scene: { xaxis, yaxis, zaxis, camera, aspectmode: isEqual ? "data" : "cube" } }
        : { xaxis, yaxis: { ...yaxis, scaleanchor: isEqual && "x" } }),
    };
  };

  const draw = () => {
    const wantsSolid = controls.view?.value === "3";
    const isSolid = wantsSolid && hasWebgl();
    const axes = [..."xyz".slice(0, isSolid ? 3 : 2)].map((name) => +controls[name].value);
    const colouring = data.colourings[controls.colour.value];
    figure.querySelector(".warning").hidden = isSolid === wantsSolid;
    if (controls.z) controls.z.parentElement.hidden = !isSolid;
    controls.outlines.parentElement.hidden = isSolid || !colouring?.names.length;
    const tools = isSolid ? ["resetCameraDefault3d"] : ["zoom2d", "pan2d", "autoScale2d"];
    Plotly.react(plot, traces(axes, colouring), layout(axes), {
      responsive: true,
      displaylogo: false,
      scrollZoom: false,
      modeBarButtons: [[...tools, "toImage"]],
      toImageButtonOptions: { filename: "scores", scale: 3 },
      locale: "page",
      locales: { page: { dictionary: data.words.tools } },
    });
  };

  form.addEventListener("change", draw);
  // Printing lays the page out anew and sends no resize event.
  matchMedia("print").addEventListener("change", () => Plotly.relayout(plot, { autosize: true }));
  draw();
}
