// A line through the mean that the reader turns. A notebook may hold several of these.
for (const figure of document.querySelectorAll(".longaxis .turner:not([data-ready])")) {
  figure.dataset.ready = "";
  const { points, covariance, best } = JSON.parse(figure.querySelector("script").textContent);
  const [[xx, xy], [, yy]] = covariance;
  const total = xx + yy;
  const slider = figure.querySelector("input");
  const plane = figure.querySelector(".plane");
  const zoom = 160 / (Math.max(...points.map((point) => Math.hypot(...point))) || 1);
  const dots = points.map(([x, y]) => [x * zoom, -y * zoom]);

  const direction = (degrees) => [Math.cos, Math.sin].map((f) => f((degrees * Math.PI) / 180));
  const variance = (degrees) => {
    const [c, s] = direction(degrees);
    return Math.max(0, xx * c * c + 2 * xy * c * s + yy * s * s);
  };
  const onChart = (degrees, value) => [2 * degrees, (-150 * value) / total];
  const trace = (part, path) => figure.querySelector(`[data-part=${part}]`).setAttribute("d", path);
  const spots = (places) => places.map((place) => `M${place}h0`).join("");
  const show = (name, text) => (figure.querySelector(`output[name=${name}]`).textContent = text);
  const decimals = Math.min(20, Math.max(0, 4 - Math.floor(Math.log10(total))));

  const draw = () => {
    const degrees = slider.valueAsNumber;
    const [c, s] = direction(degrees);
    const feet = dots.map(([x, y]) => [c * (c * x - s * y), -s * (c * x - s * y)]);
    const [kept, lost] = [variance(degrees), variance(degrees + 90)];
    trace("line", `M${[-168 * c, 168 * s]}L${[168 * c, -168 * s]}`);
    trace("errors", dots.map((dot, row) => `M${dot}L${feet[row]}`).join(""));
    trace("feet", spots(feet));
    trace("now", `M${2 * degrees} 0V-150`);
    trace("readings", spots([onChart(degrees, kept), onChart(degrees, lost)]));
    show("angle", `${degrees.toFixed(2)}°`);
    show("kept", kept.toFixed(decimals));
    show("lost", lost.toFixed(decimals));
    show("total", (kept + lost).toFixed(decimals));
    figure.querySelector(".bar div").style.width = `${(100 * kept) / total}%`;
  };
  const turnTo = (degrees) => {
    slider.value = (degrees + 360) % 180;
    draw();
  };
  const follow = (event) => {
    if (!event.buttons) return;
    const screen = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = screen.matrixTransform(plane.getScreenCTM().inverse());
    turnTo((Math.atan2(-y, x) * 180) / Math.PI);
  };

  const curve = (lead) => Array.from({ length: 181 }, (_, a) => onChart(a, variance(a + lead)));
  trace("points", spots(dots));
  trace("keptCurve", `M${curve(0).join("L")}`);
  trace("lostCurve", `M${curve(90).join("L")}`);
  slider.addEventListener("input", draw);
  slider.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    turnTo(Math.round(slider.valueAsNumber) + step);
  });
  plane.addEventListener("pointerdown", follow);
  plane.addEventListener("pointermove", follow);
  figure.querySelector("button").addEventListener("click", () => turnTo(best));
  turnTo(Math.round(best) + 60);
}
