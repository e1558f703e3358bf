// The page's parts. Every string goes in as a text node or a property, and never as markup.

function make(tag, properties = {}, ...children) {
  const { style, data, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  Object.assign(node.dataset, data);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

const percent = (share) => `${100 * share}%`;
const rounded = (share) => `${Math.round(100 * share)}%`;
const millimetres = (metres) => (1000 * metres).toFixed(1);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const isWrong = (question) => question.answer !== question.truth;
const brokeOwn = (call) => call.conditions.some((x) => x.part === "after" && !x.holds);

function verdictOf({ causes: [cause, ...also], symptom, notes, films }, period) {
  const [{ calls, frames }] = films;
  const done = `${calls.length} calls of modules in ${((frames - 1) * period).toFixed(1)} simulated seconds`;
  const rows = [
    symptom ? ["Symptom", symptom] : ["The run", `ended as the program says, after ${done}`],
    ["Cause", cause.reason],
    ["Proof", cause.proof],
    ...also.map((other) => ["Also", `${other.headline}: ${other.reason}`]),
    ...notes.map((note) => ["Note", note]),
  ];
  const terms = rows.filter(([, text]) => text).flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]);
  return [make("h1", {}, capital(cause.headline)), make("dl", {}, ...terms)];
}

function lineOf(pieces, number) {
  const words = pieces.map(([text, role]) => make("span", { data: role ? { role } : {} }, text));
  return make("div", { className: "line" }, make("span", {}, number), make("span", {}, ...words));
}

function curve(className, stretches) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  const drawn = stretches.filter((points) => points.length);
  path.setAttribute("class", className);
  path.setAttribute("d", drawn.map((points) => "M" + points.map(([x, y]) => `${x} ${1 - y}`).join("L")).join(""));
  return path;
}

function timelineOf(film, span, guilty, titled) {
  const calls = film.calls.map((call, index) => {
    const marks = [call.kind, brokeOwn(call) && "lapse", index === guilty && "guilty"];
    return make("div", {
      className: ["call", ...marks.filter(Boolean)].join(" "),
      title: `call ${index + 1}: ${call.module} ${call.about}, line ${call.line}`,
      style: { left: percent(call.step / span), width: percent(call.steps / span) },
    }, make("span", {}, call.module));
  });
  const questions = film.looks.filter((look) => look.asked).map((look) => make("div", {
    className: look.questions.some(isWrong) ? "question lapse" : "question",
    title: `${look.asked} asked`,
    style: { left: percent(look.step / span) },
  }));
  const sure = film.looks.filter((look) => look.confidence !== null);
  const curves = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  curves.setAttribute("viewBox", `0 0 ${span} 1`);
  curves.setAttribute("preserveAspectRatio", "none");
  curves.append(
    curve("confidence", [sure.flatMap((look, n) => [look.step, sure[n + 1]?.step ?? film.frames - 1].map((x) => [x, look.confidence]))]),
    curve("proximity", film.calls.map((call) => call.proximity.map((value, n) => [call.step + n, value]))),
  );
  const lane = (marks) => marks.reduce((node, mark) => (node.append(mark), node), make("div", { className: "lane" }));
  return make("div", { className: "timeline" },
    titled && make("h2", {}, film.title),
    make("div", { className: "labels" }, ...["modules", "questions", "0 to 1"].map((text) => make("span", {}, text))),
    make("div", { className: "lanes" }, lane(calls), lane(questions), curves, make("div", { className: "playhead" })),
  );
}

function row(holds, text, value) {
  const tone = holds ? "good" : "bad";
  return make("tr", {},
    make("td", { className: `mark ${tone}` }, holds ? "✓" : "✗"),
    make("td", { className: holds ? "" : tone }, text),
    make("td", { className: "soft" }, value),
  );
}

function momentOf(call, number, look) {
  const parts = [];
  if (call) {
    const owed = { sight: "perception ", before: "starts ", after: "" };
    const rows = call.conditions.map((x) => row(
      x.holds,
      owed[x.part] + x.rule,
      x.off_by === null ? "" : `${millimetres(x.off_by)} mm off, limit ${Math.round(1000 * x.limit)}`,
    ));
    parts.push(make("h2", {}, `Call ${number}: conditions of ${call.module}`), make("table", {}, ...rows));
  }
  if (look) {
    const shown = [...look.questions].sort((a, b) => isWrong(b) - isWrong(a)).slice(0, 5);
    const rows = shown.map((x) => row(!isWrong(x), x.text, isWrong(x) ? `${x.answer}; in truth ${x.truth}` : x.answer));
    const sure = look.confidence === null ? "" : `, ${rounded(look.confidence)} sure`;
    parts.push(make("h2", {}, `Latest questions: ${look.asked}${sure}`), make("table", {}, ...rows));
  }
  return parts.length ? parts : [make("p", { className: "soft" }, "Nothing has been asked or called yet.")];
}

function ratesOf({ runs, rates, patterns }) {
  const cells = (tag, ...values) => make("tr", {}, ...values.map((value) => make(tag, {}, value)));
  const rows = rates.map(([culprit, line, count, rate, low, high]) => cells(
    "td", culprit, line, count, `${rounded(rate)} (${rounded(low)} to ${rounded(high)})`,
    make("div", { className: "bar" },
      make("div", { style: { left: percent(low), width: percent(high - low) } }),
      make("div", { style: { left: percent(rate) } })),
  ));
  const table = make("table", {}, cells("th", "At fault", "Line", "Runs", "Rate (95% interval)", ""), ...rows);
  const body = rows.length ? table : make("p", {}, "No fault in any of them.");
  return [make("h2", {}, `All ${runs} runs`), body, ...patterns.map((text) => make("p", {}, text))];
}
