// The webcam's page: the camera, the gaze or eye contact, and the buttons that start tasks.

import { byId, colour, element, show, surface } from "./dom.js";
import { Link } from "./link.js";
import { Stage } from "./stage.js";
import { makeTasks } from "./webcam-tasks.js";

const TRACE_SECONDS = 10;

const link = await Link.open();
const settings = await link.call("settings");
const stage = new Stage(link);
const trace = [];
let misses = null;
let running = null;

document.body.dataset.page = settings.contact ? "contact" : "gaze";
byId("demo").hidden = !settings.demo;
byId("border").checked = settings.features === "reflection";
show(byId("features"), `Features: ${settings.features}`);
const rows = settings.measurements.map((name) => element("tr", {}, element("td", {}, name), element("td"), element("td")));
byId("measurements").append(...rows);

for (const [name, task] of Object.entries(makeTasks(link, stage, settings, (id) => byId(id).checked))) {
  byId(name).onclick = async () => {
    if (running) return;
    let result = { text: "Cancelled.", tone: "" };
    running = name;
    try {
      await stage.run(async () => (result = await task()), { fullscreen: true });
    } catch (error) {
      result = { text: `That failed: ${error.message}`, tone: "bad" };
    }
    running = null;
    misses = result.misses ?? (name === "calibrate" ? null : misses);
    show(byId("result"), result.text, result.tone);
  };
}

link.closed.then(() => show(byId("status"), "The command has stopped", "bad"));
link.repeat(15, async () => {
  if (running && running !== "practise") return; // a visible gaze would draw the eyes off the dot
  const state = await link.call("state");
  if (running) return stage.point(state.gaze && [state.gaze.x, state.gaze.y]);
  drawStatus(state);
  if (settings.contact) drawContact(state);
  else drawScreen(state.gaze);
  await drawCamera(await link.call("picture"), state.box);
});

function drawStatus({ rate, lag, why, gaze, calibrated, values }) {
  show(byId("rate"), `${Math.round(rate)} frames/s`, rate >= 20 ? "good" : "warn");
  show(byId("lag"), lag ? `Lag ${Math.round(1000 * lag)} ms` : "Lag not measured", lag ? "good" : "");
  if (settings.contact) show(byId("status"), values ? "Face found" : `No answer: ${why}`, values ? "good" : "bad");
  else if (!gaze) show(byId("status"), `No gaze: ${why}`, why === "not calibrated" ? "" : "bad");
  else if (gaze.head_moved) show(byId("status"), "Your head has moved: sit back, or teach by clicking", "warn");
  else show(byId("status"), "Tracking", "good");
  byId("validate").disabled = byId("practise").disabled = !calibrated;
}

async function drawCamera(picture, box) {
  if (!picture) return;
  const image = await createImageBitmap(picture);
  const { pen, width, height } = surface(byId("camera"));
  const scale = Math.min(width / image.width, height / image.height);
  const [across, down] = [scale * image.width, scale * image.height];
  pen.transform(-1, 0, 0, 1, (width + across) / 2, (height - down) / 2); // as in a mirror
  pen.drawImage(image, 0, 0, across, down);
  image.close();
  if (!box) return;
  Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 2 });
  pen.strokeRect(box[0] * across, box[1] * down, (box[2] - box[0]) * across, (box[3] - box[1]) * down);
}

function drawScreen(gaze) {
  const { pen, width, height } = surface(byId("screen"));
  const ring = (x, y, radius, name) => {
    pen.strokeStyle = colour(name);
    pen.beginPath();
    pen.arc(x * width, y * height, radius, 0, 2 * Math.PI);
    pen.stroke();
  };
  pen.lineWidth = 2;
  misses?.x.forEach((x, index) => {
    const [y, gazeX, gazeY] = [misses.y[index], misses.gaze_x[index], misses.gaze_y[index]];
    ring(x, y, 5, gazeX === null ? "bad" : "muted");
    if (gazeX === null) return;
    ring(gazeX, gazeY, 1.5, "accent");
    pen.lineTo(x * width, y * height);
    pen.stroke();
  });
  if (gaze) ring(gaze.x, gaze.y, 12, gaze.head_moved ? "warn" : "right");
}

function drawContact({ contact, values, range }) {
  const digits = (value, index) => value.toFixed(index < 6 ? 3 : 1);
  rows.forEach(({ cells }, index) => {
    show(cells[1], values ? digits(values[index], index) : "");
    show(cells[2], range ? range[index].map((value) => digits(value, index)).join(" to ") : "");
  });
  if (contact !== null) show(byId("contact"), `${contact >= 0.5 ? "Looking at the camera" : "Looking elsewhere"}: ${contact.toFixed(2)}`, contact >= 0.5 ? "good" : "");
  else show(byId("contact"), !range ? "Not enrolled" : values ? "Unlike the training faces" : "No open eyes", "");

  const now = link.now();
  trace.push([now, contact]);
  while (trace[0][0] < now - TRACE_SECONDS) trace.shift();
  const { pen, width, height } = surface(byId("trace"));
  pen.fillStyle = colour("line");
  pen.fillRect(0, height / 2, width, 1);
  pen.fillStyle = colour("accent");
  for (const [t, value] of trace) {
    if (value !== null) pen.fillRect(width * (1 - (now - t) / TRACE_SECONDS) - 3, (1 - value) * (height - 6) + 2, 3, 2);
  }
}
