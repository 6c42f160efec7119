// The gaze in the field of view, the gaze over time, and the slip. Left in a plot is the wearer's left.

import { byId, surface } from "../dom.js";
import { disc, EYES, INK, line, ring, toneOf, write } from "./drawing.js";

const FIELD = [36, 23]; // degrees that the plot shows at least, each way from its middle
const TRAIL_SECONDS = 2.5;
const TRACE_DEGREES = 35;
const LONGEST_GAP = 0.3; // seconds between samples that a line still joins

const fieldScale = (width, height) => Math.min(width / FIELD[0], height / FIELD[1]) / 2;

/** The (yaw, pitch) under a pointer event on the field's plot. */
export function anglesAt({ target, offsetX, offsetY }) {
  const scale = fieldScale(target.clientWidth, target.clientHeight);
  return [(target.clientWidth / 2 - offsetX) / scale, (target.clientHeight / 2 - offsetY) / scale];
}

function fieldSurface(id) {
  const { pen, width, height } = surface(byId(id));
  const scale = fieldScale(width, height);
  return { pen, width, height, scale, at: (yaw, pitch) => [width / 2 - yaw * scale, height / 2 - pitch * scale] };
}

/** What lies still behind the gaze. Each look has a target's yaw and pitch, the gaze's, and the degrees between. */
export function drawGrid(looks) {
  const { pen, width, height, scale, at } = fieldSurface("grid");
  line(pen, [[0, height / 2], [width, height / 2], null, [width / 2, 0], [width / 2, height]], INK.line);
  for (const degrees of [10, 20, 30, 40]) {
    ring(pen, at(0, 0), degrees * scale, INK.line);
    const x = at(-degrees, 0)[0] + 4;
    if (x < width - 24) write(pen, [x, height / 2 + 10], `${degrees}°`, "left");
  }
  write(pen, [10, height / 2 - 10], "left", "left");
  write(pen, [width - 10, height / 2 - 10], "right", "right");
  write(pen, [width / 2 + 6, 12], "up", "left");
  write(pen, [width / 2 + 6, height - 12], "down", "left");

  for (const [targetYaw, targetPitch, yaw, pitch, miss] of looks) {
    const [target, ink] = [at(targetYaw, targetPitch), INK[toneOf(miss)]];
    ring(pen, target, 8, INK.muted, 1.2, 0.8);
    write(pen, [target[0], target[1] + 20], miss === null ? "lost" : `${miss.toFixed(1)}°`, "center", ink);
    if (miss === null) continue;
    line(pen, [target, at(yaw, pitch)], ink, 1.5);
    disc(pen, at(yaw, pitch), 3, ink);
  }
}

export function drawField({ gaze, trace, now, notice }) {
  const { pen, width, height, scale, at } = fieldSurface("field");
  const trail = trace.filter(([t]) => t > now - TRAIL_SECONDS);
  for (let start = 0; start < trail.length; start += 12) {
    const piece = trail.slice(start, start + 13);
    const fresh = 1 - (now - piece[0][0]) / TRAIL_SECONDS;
    line(pen, joined(piece, ([, yaw, pitch]) => at(yaw, pitch)), INK.accent, 1.6, 0.7 * Math.min(fresh, 1));
  }
  if (gaze) {
    const spot = at(gaze.yaw, gaze.pitch);
    disc(pen, spot, Math.max(gaze.uncertainty * scale, 9), INK.accent, 0.16);
    ring(pen, spot, Math.max(gaze.uncertainty * scale, 9), INK.accent, 1.5);
    disc(pen, spot, 4, INK.text);
    for (const eye of EYES) if (gaze[eye]) disc(pen, at(...gaze[eye]), 2.5, INK[eye]);
  }
  if (notice) write(pen, [width / 2, height / 2 - 5 * scale], notice, "center", INK.text);
}

export function drawTrace({ trace, now, seconds }) {
  const { pen, width, height } = surface(byId("trace"));
  const margin = 32;
  const y = (degrees) => (height / 2) * (1 - degrees / TRACE_DEGREES);
  const x = (t) => width - ((now - t) / seconds) * (width - margin);
  for (const degrees of [-30, -15, 0, 15, 30]) {
    line(pen, [[margin, y(degrees)], [width, y(degrees)]], INK.line, 1, degrees ? 0.55 : 1);
    write(pen, [margin - 6, y(degrees)], `${degrees}°`.replace("-", "−"), "right");
  }
  line(pen, joined(trace, ([t, , pitch]) => [x(t), y(pitch)]), INK.pitch, 1.5);
  line(pen, joined(trace, ([t, yaw]) => [x(t), y(yaw)]), INK.accent, 1.5);
}

/** Where each eye sits in the headset, against where it sat for the calibration. */
export function drawSlip(eyes) {
  const { pen, width, height } = surface(byId("slip"));
  const slips = EYES.map((name) => eyes?.[name]).map((eye) => (eye?.slip_deg ? eye : null));
  const reach = 10 * Math.max(1, ...slips.map((eye) => Math.ceil(Math.hypot(...(eye?.slip_deg ?? [])) / 9)));
  const [middle, scale] = [[width / 2, height / 2], (height / 2 - 1) / reach];
  disc(pen, middle, reach * scale, INK.page);
  for (const share of [0.5, 1]) ring(pen, middle, share * reach * scale, INK.line);
  line(pen, [[1, height / 2], [width - 1, height / 2], null, [width / 2, 1], [width / 2, height - 1]], INK.line);
  write(pen, [width - 4, height / 2 + 9], `${reach}°`, "right");
  slips.forEach((eye, index) => {
    if (!eye) return;
    const [spot, ink] = [middle.map((centre, axis) => centre - eye.slip_deg[axis] * scale), INK[EYES[index]]];
    disc(pen, spot, Math.min(eye.slip_sd ?? 0, reach / 2) * scale, ink, 0.15);
    line(pen, [middle, spot], ink, 1.5, 0.7);
    disc(pen, spot, 3.5, ink);
  });
}

// Points for `line`, broken where the gaze was lost or no frames came.
function joined(samples, place) {
  return samples.flatMap((sample, index) => {
    if (sample[1] === null) return [null];
    return index && sample[0] - samples[index - 1][0] > LONGEST_GAP ? [null, place(sample)] : [place(sample)];
  });
}
