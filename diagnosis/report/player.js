// What is shown, at which moment, and the controls that change that.

async function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const byId = (id) => document.getElementById(id);
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const report = await (await inflated(byId("data").textContent)).json();
const solids = report.solids.map((solid) => prepared(solid, report.quantum));
for (const film of report.cases.flatMap((each) => each.films)) {
  const poses = (film.poses = new Int16Array(await (await inflated(film.poses)).arrayBuffer()));
  for (let at = 7 * film.bodies; at < poses.length; at++) poses[at] += poses[at - 7 * film.bodies];
}

const camera = { azimuth: -0.4, elevation: 0.42, distance: 1.55 };
let shown, views, lines, span, frame = 0, playing = null, dragging = false, pending = false;

function show(index) {
  pause();
  byId("scenes").selectedIndex = index = clamp(index, 0, report.cases.length - 1);
  const { films, causes } = (shown = report.cases[index]);
  span = byId("scrubber").max = Math.max(1, ...films.map((film) => film.frames - 1));
  byId("verdict").dataset.kind = causes[0].kind;
  byId("verdict").replaceChildren(...verdictOf(shown, report.period));
  views = films.map((film, n) => viewOf(film, n ? null : causes[0].call));
  byId("views").replaceChildren(...views.map((view) => view.figure));
  byId("timelines").replaceChildren(...views.map((view) => view.timeline));
  const [listing, other] = films.map((film) => report.listings[film.program]);
  lines = listing.map((pieces, n) => lineOf(pieces, n + 1));
  for (const { line } of causes) lines[line - 1]?.classList.add("blamed");
  byId("program").replaceChildren();
  for (const line of lines) byId("program").append(line);
  if (other && other !== listing) byId("program").append(make("h2", {}, "The edit"), ...changes(listing, other));
  seek(faultFrame());
}

function changes(listing, other) {
  const old = new Set(listing.map(String));
  const all = other.map((pieces, n) => lineOf(pieces, n + 1));
  const changed = all.filter((_, n) => !old.has(String(other[n])));
  for (const line of changed) line.classList.add("changed");
  return changed.length ? changed : all;
}

function viewOf(film, guilty) {
  const canvas = make("canvas", { role: "img", ariaLabel: `${film.title}, in 3D` });
  const status = make("span", { className: film.failure ? "bad" : "good" }, film.status);
  const doing = make("div", { className: "doing" });
  const figure = make("figure", {}, canvas, make("figcaption", {}, make("span", {}, film.title), status), doing);
  const timeline = timelineOf(film, span, guilty, shown.films.length > 1);
  const lanes = timeline.querySelector(".lanes");
  onDrag(canvas, (event) => orbit(-event.movementX / 150, event.movementY / 150));
  onDrag(lanes, (event) => jump((span * (event.clientX - lanes.getBoundingClientRect().left)) / lanes.clientWidth));
  canvas.onwheel = (event) => event.ctrlKey && (event.preventDefault(), orbit(0, 0, Math.exp(event.deltaY / 400)));
  const stage = new Stage(canvas, film, film.solids.map((index) => solids[index]), report.quantum);
  return { film, figure, timeline, doing, stage };
}

function onDrag(node, move) {
  node.onpointerdown = (event) => {
    node.setPointerCapture(event.pointerId);
    dragging = true;
    (node.onpointermove = move)(event);
  };
  node.onlostpointercapture = () => {
    [node.onpointermove, dragging] = [null, false];
    redraw();
  };
}

// The end of the guilty call; or else of the run, if that failed.
function faultFrame() {
  const { films: [film], causes: [cause] } = shown;
  const call = film.calls[cause.call];
  return call ? call.step + call.steps : cause.kind === "none" ? 0 : film.frames - 1;
}

const callAt = (film) => film.calls.findLastIndex((call) => call.step < frame);

function seek(to) {
  byId("scrubber").value = frame = clamp(Math.round(to), 0, span);
  byId("clock").textContent = `${(frame * report.period).toFixed(1)} s`;
  const [film] = shown.films, index = callAt(film), call = film.calls[index];
  const look = film.looks.findLast((each) => each.step <= frame && each.asked);
  const stopped = film.failure && frame >= film.frames - 1;
  const lit = lines[(stopped ? film.failure.line : call?.line) - 1];
  byId("program").querySelector(".lit")?.classList.remove("lit");
  lit?.classList.add("lit");
  if (lit) byId("program").scrollTop = lit.offsetTop - byId("program").clientHeight / 2;
  byId("now").replaceChildren(...momentOf(call, index + 1, look));
  for (const { film, timeline, doing } of views) {
    const call = film.calls[callAt(film)];
    timeline.querySelector(".playhead").style.left = percent(frame / span);
    doing.textContent = frame >= film.frames - 1 ? "ended" : call ? `${call.module} ${call.about}` : "start";
  }
  redraw();
}

function redraw() {
  if (pending) return;
  pending = true;
  requestAnimationFrame(() => {
    pending = false;
    for (const { film, stage } of views) {
      const goal = frame < film.frames - 1 && film.calls[callAt(film)]?.goal;
      stage.draw(Math.min(frame, film.frames - 1), camera, goal, !playing && !dragging);
    }
    document.body.dataset.frame = frame;
  });
}

function jump(to) {
  pause();
  seek(to);
}

function orbit(around, over, zoom = 1) {
  camera.azimuth += around;
  camera.elevation = clamp(camera.elevation + over, 0.03, 1.5);
  camera.distance = clamp(camera.distance * zoom, 0.5, 4);
  redraw();
}

function play() {
  const from = frame < span ? frame : 0, began = performance.now();
  const tick = () => {
    seek(from + (performance.now() - began) / 1000 / report.period);
    if (frame < span) playing = requestAnimationFrame(tick);
    else pause();
  };
  byId("play").textContent = "Pause";
  playing = requestAnimationFrame(tick);
}

function pause() {
  if (playing) redraw();
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  redraw();
}

const ends = () => shown.films[0].calls.map((call) => call.step + call.steps);
const toggle = () => (playing ? pause() : play());
const KEYS = {
  " ": toggle,
  arrowleft: (event) => jump(frame - (event.shiftKey ? 10 : 1)),
  arrowright: (event) => jump(frame + (event.shiftKey ? 10 : 1)),
  home: () => jump(0),
  end: () => jump(span),
  "[": () => jump(ends().findLast((step) => step < frame) ?? 0),
  "]": () => jump(ends().find((step) => step > frame) ?? span),
  g: () => jump(faultFrame()),
  a: () => orbit(-0.15, 0),
  d: () => orbit(0.15, 0),
  w: () => orbit(0, 0.1),
  s: () => orbit(0, -0.1),
  "+": () => orbit(0, 0, 0.87),
  "=": () => orbit(0, 0, 0.87),
  "-": () => orbit(0, 0, 1.15),
  n: () => show(byId("scenes").selectedIndex + 1),
  p: () => show(byId("scenes").selectedIndex - 1),
  t: switchTheme,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  const theirs = event.target.matches("select") || (event.key === " " && event.target.matches("button"));
  if (!action || theirs || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action(event);
});
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
byId("play").onclick = toggle;
byId("theme").onclick = switchTheme;
byId("scrubber").oninput = (event) => jump(event.target.valueAsNumber);
byId("scenes").onchange = (event) => show(event.target.selectedIndex);
byId("scenes").append(...report.cases.map(({ scene, causes: [cause] }) => {
  const culprit = cause.kind === "none" ? "no fault" : cause.kind === "scene" ? "scene" : cause.name ?? cause.kind;
  return make("option", {}, `${scene} · ${culprit}`);
}));
if (report.runs > 1) {
  byId("rates").hidden = false;
  byId("rates").append(...ratesOf(report));
}
show(0);
