// The live page: asks for the tracker's newest state, and shows it.

import { byId, element, show } from "../dom.js";
import { Gone, Link } from "../link.js";
import { EYES, signed, toneOf } from "./drawing.js";
import { decode, EyeCard } from "./eye.js";
import { anglesAt, drawField, drawGrid, drawSlip, drawTrace } from "./plots.js";
import { Tasks } from "./tasks.js";

const VIEWS_PER_SECOND = 30;
const STATES_PER_SECOND = 2;
const MEASURES = {
  accuracy: ["Accuracy", "°", 2],
  rms_s2s: ["RMS-S2S", "°", 2],
  std: ["STD", "°", 2],
  bcea: ["BCEA", " deg²", 3],
  data_loss: ["Data loss", "%", 1],
};

const link = await Link.open();
const settings = await link.call("settings");
const tasks = new Tasks(link, settings.plans, settings.demo);
const cards = EYES.map((name, eye) => new EyeCard(name, settings.upside_down[eye]));
const buttons = [...byId("tasks").children];
const plot = { gaze: null, trace: [], looks: [], now: 0, seconds: settings.trace_seconds, notice: "" };
let [after, earlier, shownAdvice] = [0, [], ""];
let spanned = null; // the window's width when its degrees were typed or last used

async function showView() {
  if (tasks.running) return;
  const view = await link.call("view", { after });
  const pictures = await Promise.all(view.eyes.map((eye) => eye && decode(eye.jpeg)));
  cards.forEach((card, eye) => card.draw(view.eyes[eye], pictures[eye]));
  [after, plot.gaze, plot.now] = [view.after, view.gaze, link.now()];
  plot.trace = plot.trace.concat(view.trace).filter(([t]) => t > plot.now - plot.seconds);
  const { gaze } = plot;
  const reading = gaze && `yaw ${signed(gaze.yaw)}    pitch ${signed(gaze.pitch)}    ± ${gaze.uncertainty.toFixed(1)}°`;
  drawField(plot);
  drawTrace(plot);
  show(byId("reading"), reading ?? "");
}

async function showState() {
  const { tracker, advice } = await link.call("state");
  if (tasks.running) return;
  const { status, fit, health } = tracker ?? {};
  const flowing = Boolean(tracker) && Object.values(fit).some((seen) => seen.n);
  const made = status?.calibration;
  const connection = flowing ? [made ? "Tracking" : "Watching", "good"] : [advice[0].title, "bad"];
  show(byId("connection"), ...connection);
  byId("calibration").hidden = !tracker;
  show(
    byId("calibration"),
    made ? `Calibrated ${String(made.made).slice(0, 16)}` : "Not calibrated",
    made ? "good" : "warn",
  );
  plot.notice = flowing && !made ? "Calibrate to see the gaze" : "";
  cards.forEach((card, eye) => card.count(health?.rates[eye], fit?.[eye]));
  showCost(health);
  showSlip(status?.eyes);
  showAdvice(advice);
  for (const button of buttons) {
    button.disabled = !flowing || !(made || ["calibrate", "pursuit"].includes(button.id));
    button.classList.toggle("primary", advice.some(({ task }) => task === button.id));
  }
}

// Over the last five seconds.
function showCost(health) {
  earlier = health ? [...earlier.filter(({ pid }) => pid === health.pid), health].slice(-5 * STATES_PER_SECOND) : [];
  byId("cost").hidden = earlier.length < 2;
  if (earlier.length < 2) return;
  const since = (key) => health[key] - earlier[0][key];
  const share = (100 * since("cpu_seconds")) / since("seconds");
  show(
    byId("cost"),
    `${share.toFixed(1)}% of a core, ${since("dropped")} frames dropped`,
    since("dropped") ? "warn" : "good",
  );
}

function showSlip(eyes) {
  const rows = EYES.map((name) => {
    const slip = eyes?.[name].slip_deg;
    const cells = [signed(slip?.[0]), signed(slip?.[1]), slip ? `${eyes[name].clicks}` : "–"];
    return element("tr", { className: name }, element("th", {}, name), ...cells.map((text) => element("td", {}, text)));
  });
  byId("slips").replaceChildren(...rows);
  drawSlip(eyes);
}

function showAdvice(advice) {
  if (JSON.stringify(advice) === shownAdvice) return;
  shownAdvice = JSON.stringify(advice);
  const items = advice.map(({ tone, title, text }) => {
    const parts = text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
    const item = element("li", {}, element("b", {}, title), ...parts);
    item.dataset.tone = tone;
    return item;
  });
  byId("advice").replaceChildren(...items);
}

function showMeasures(measures) {
  const figures = Object.entries(MEASURES).map(([key, [name, unit, digits]]) => {
    const [value, low, high] = measures?.[key] ?? [];
    const interval = low == null ? "" : `${low.toFixed(digits)} to ${high.toFixed(digits)}`;
    const figure = element("dd", { id: key }, value == null ? "–" : value.toFixed(digits) + unit);
    figure.append(element("small", { title: "95% interval" }, interval));
    if (key === "accuracy" && value != null) figure.dataset.tone = toneOf(value);
    return element("div", {}, element("dt", {}, name), figure);
  });
  byId("quality").replaceChildren(...figures);
}

// Wrong degrees would scale every later gaze, and no task could reveal it.
function doubtAboutWidth() {
  if (!byId("width").checkValidity()) {
    return "First say how many degrees this window spans, from 30 to 120. It spans 53° from as far away as it is wide.";
  }
  const changed = spanned && Math.abs((innerWidth * devicePixelRatio) / spanned - 1) > 0.02;
  spanned = innerWidth * devicePixelRatio;
  if (changed && !settings.demo) return "The window's width has changed. Check the degrees it spans, and start again.";
}

async function runTask(name) {
  if (tasks.running) return;
  const doubt = doubtAboutWidth();
  if (doubt) {
    byId("width").focus();
    return show(byId("outcome"), doubt, "warn");
  }
  show(byId("outcome"), "", "");
  try {
    const { text, tone, looks, measures } = await tasks.run(name, byId("width").valueAsNumber);
    show(byId("outcome"), text, tone);
    byId("outcome").focus(); // on the button, one Space too many would start the task again
    if (!looks) return; // nothing has changed
    drawGrid(plot.looks = looks);
    showMeasures(measures);
  } catch (error) {
    if (!(error instanceof Gone)) throw error;
  }
}

function steerWearer() {
  const tell = (name, named) => link.call(name, named).catch(() => {});
  let pause;
  byId("simulated").hidden = byId("mischief").hidden = false;
  byId("nudge").onclick = () => tell("nudge");
  byId("reseat").onclick = () => tell("reseat");
  byId("field").title = "The simulated wearer looks where you point";
  byId("field").onpointermove = (event) => {
    const [yaw, pitch] = anglesAt(event);
    clearTimeout(pause);
    pause = setTimeout(tell, 40, "look", { yaw, pitch });
  };
}

byId("width").value = settings.field ?? "";
byId("width").oninput = () => (spanned = innerWidth * devicePixelRatio);
for (const button of buttons) button.onclick = () => runTask(button.id);
if (settings.demo) steerWearer();
showMeasures(null);
new ResizeObserver(() => drawGrid(plot.looks)).observe(byId("grid"));
link.repeat(VIEWS_PER_SECOND, showView);
link.repeat(STATES_PER_SECOND, showState);
link.closed.then(() => {
  document.body.classList.add("gone");
  show(byId("connection"), "eyes live has stopped", "bad");
  for (const button of document.querySelectorAll("button")) button.disabled = true;
});
