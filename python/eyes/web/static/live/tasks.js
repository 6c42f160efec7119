// The tasks. Each shows its dots at (yaw, pitch) and gives {text, tone} for the wearer, and perhaps what it measured.

import { Refused } from "../link.js";
import { Stage } from "../stage.js";
import { toneOf } from "./drawing.js";

const MARGIN = 0.92; // dots keep within this share of the window
const TRIES = 2;
const SETTLE = 0.7; // seconds for the eyes to reach a dot
const FEWEST_DOTS = 18; // of the oval's 27; fewer leave too much of the view to guesswork
const PRACTICE = { targets: 10, yaw: 26, pitch: 16 };

const tangent = (degrees) => Math.tan((degrees * Math.PI) / 180);
const degrees = (value) => `${value.toFixed(2)}°`;

export class Tasks {
  #link;
  #plans;
  #demo;
  #stage;
  #field = null;

  constructor(link, plans, demo) {
    [this.#link, this.#plans, this.#demo] = [link, plans, demo];
    this.#stage = new Stage(link, {
      locate: (angles) => this.#locate(angles),
      onShow: ([yaw, pitch], moving) => moving && this.#tellWearer("look", { yaw, pitch, task: true, moving }),
    });
  }

  get running() {
    return this.#stage.running;
  }

  /** Runs the task of that name, in a window that spans `field` degrees from left to right. */
  async run(name, field) {
    this.#field = field;
    let outcome = { text: "Cancelled.", tone: "" };
    const resized = () => this.#stage.cancel(); // the dots' angles would change
    try {
      await this.#stage.run(async () => {
        addEventListener("resize", resized);
        outcome = await this[name]();
      });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      outcome = { text: `Failed: ${error.message}.`, tone: "bad" };
    } finally {
      removeEventListener("resize", resized);
      this.#tellWearer("light", { level: 0.5 });
    }
    return outcome;
  }

  async calibrate() {
    const [stage, oval] = [this.#stage, this.#plans.oval];
    await this.#ready("Look at the middle of each dot.");
    const calibration = await stage.call("start");
    let [missed, brightness] = [0, null];
    for (const [index, [yaw, pitch]] of this.#fitted(oval).entries()) {
      if (oval[index][2] !== brightness) {
        brightness = oval[index][2];
        this.#light(brightness);
        await this.#dot([yaw, pitch], 0.2); // while the pupils adapt
      }
      const refusal = await this.#tried([yaw, pitch], (span) => stage.call("add_dot", { calibration, ...span, yaw, pitch }));
      if (refusal && oval.length - ++missed < FEWEST_DOTS) {
        throw new Refused(`${missed} dots were refused, the last because ${refusal}. Nothing has changed`);
      }
      stage.progress((index + 1) / oval.length);
    }
    return this.#fit(calibration);
  }

  async pursuit() {
    const [path, seconds] = [this.#fitted(this.#plans.path), this.#plans.path_seconds];
    await this.#ready("Follow the dot with your eyes.");
    const calibration = await this.#stage.call("start");
    const places = [];
    const along = (t) => {
      const step = (t / seconds) * (path.length - 1);
      const [before, after] = [path[Math.floor(step)], path[Math.ceil(step)]];
      return before.map((angle, axis) => angle + (step % 1) * (after[axis] - angle));
    };
    this.#light(0);
    await this.#stage.follow(along, seconds, (t, place) => {
      places.push([t, ...place]);
      this.#light((t - places[0][0]) / seconds); // so that the pupils are seen at every size
    });
    await this.#stage.call("add_targets", { calibration, places });
    return this.#fit(calibration);
  }

  async validate() {
    const dots = this.#fitted(this.#plans.validation).map((dot) => [Math.random(), dot]);
    await this.#ready("Look at the middle of each dot. This only measures.");
    const looks = [];
    for (const [, dot] of dots.sort(([first], [second]) => first - second)) {
      const { t0, t1 } = await this.#dot(dot, 0.6);
      this.#stage.progress(looks.push([t0, t1, ...dot]) / dots.length);
    }
    const { looks: measured, measures } = await this.#stage.call("measure", { looks });
    const misses = measured.map((look) => look[4]).filter((miss) => miss !== null);
    if (!misses.length) throw new Refused("the tracker gave no gaze");
    const [median, lost] = [measures.accuracy[0], looks.length - misses.length];
    const worst = Math.max(...misses);
    const text = `Validated on ${misses.length} dots: median error ${degrees(median)}, worst ${degrees(worst)}.`;
    return {
      text: text + (lost ? ` ${lost} had no gaze.` : ""),
      tone: lost ? "warn" : toneOf(median),
      looks: measured,
      measures,
    };
  }

  async check() {
    await this.#ready("Look at the middle of the dot.");
    let first; // of the clicks that taught
    const refusal = await this.#tried([0, 0], async ({ t1 }) => {
      const lesson = await this.#stage.call("click", { t: t1, yaw: 0, pitch: 0 });
      if (!lesson.taught) return "the eyes were not seen resting on the dot";
      first ??= lesson;
      return lesson.waiting.length ? `the ${lesson.waiting[0]} eye was not seen resting on the dot` : null;
    });
    if (!first) throw new Refused(refusal);
    const text = first.miss === null ? "Checked" : `Checked: the gaze had been ${degrees(first.miss)} off`;
    return { text: refusal ? `${text}, but ${refusal}.` : `${text}.`, tone: refusal ? "warn" : "good", looks: [] };
  }

  async practice() {
    const [stage, looks] = [this.#stage, []];
    await this.#ready("Look at each dot, then click or press Space while you still do.");
    const [[across, up]] = this.#fitted([[PRACTICE.yaw, PRACTICE.pitch]]);
    while (looks.length < PRACTICE.targets) {
      const [yaw, pitch] = [across, up].map((reach) => reach * (2 * Math.random() - 1));
      const { t1 } = await this.#dot([yaw, pitch], this.#demo ? 0.45 : 0); // a press before the eyes come is ignored
      const t = this.#demo ? t1 : (await stage.press()).t;
      const { gaze, miss, taught } = await stage.call("click", { t, yaw, pitch });
      stage.progress(looks.push([yaw, pitch, ...gaze, miss]) / PRACTICE.targets);
      stage.mark(taught);
      stage.point(miss === null ? null : gaze); // shown any sooner, it would draw the eyes away
      await stage.wait(0.4);
      stage.point(null);
    }
    const misses = looks.map((look) => look[4] ?? Infinity).sort((first, second) => first - second);
    const median = (misses[(misses.length - 1) >> 1] + misses[misses.length >> 1]) / 2;
    if (median === Infinity) throw new Refused("most clicks had no gaze");
    return { text: `Practised ${looks.length} clicks: median miss ${degrees(median)}.`, tone: toneOf(median), looks };
  }

  // Past this point there is no cancelling, so the wearer hears the result even after Escape.
  async #fit(calibration) {
    this.#stage.hideDot();
    this.#stage.say("Fitting…");
    await this.#stage.frame();
    return { text: `Calibrated: ${await this.#link.call("fit", { calibration })}.`, tone: "good", looks: [] };
  }

  // Shows a dot until `use` has nothing against its span; gives the last objection if it never does.
  async #tried(dot, use) {
    for (let tries = 1;; tries++) {
      const refusal = await use(await this.#dot(dot, 0.5));
      if (!refusal) return null;
      this.#stage.mark(false);
      await this.#stage.wait(0.25);
      if (tries === TRIES) return refusal;
    }
  }

  // The span of a look. A simulated wearer's counts from being told, however late the page then draws.
  async #dot([yaw, pitch], hold) {
    const told = this.#demo && await this.#stage.call("look", { yaw, pitch, task: true });
    const span = await this.#stage.dot([yaw, pitch], { settle: SETTLE, hold });
    return told ? { t0: told + SETTLE, t1: told + SETTLE + hold } : span;
  }

  async #ready(text) {
    await this.#stage.showDot([0, 0]);
    if (!this.#demo) return this.#stage.ready(`${text}\nFace this dot squarely, and keep your head still.`);
    this.#tellWearer("look", { yaw: 0, pitch: 0 });
    this.#stage.say(`${text}\nThe simulated wearer does it. Escape cancels.`);
    await this.#stage.wait(1.2);
    this.#stage.say("");
  }

  #light(level) {
    this.#stage.background(0.04 + 0.8 * level);
    this.#tellWearer("light", { level });
  }

  #tellWearer(name, named) {
    if (this.#demo) this.#link.call(name, named).catch(() => {});
  }

  // The window is flat, and faced at its middle.
  #locate([yaw, pitch]) {
    const distance = innerWidth / 2 / tangent(this.#field / 2);
    const up = (distance * tangent(pitch)) / Math.cos((yaw * Math.PI) / 180);
    return [0.5 - (distance * tangent(yaw)) / innerWidth, 0.5 - up / innerHeight];
  }

  // The dots, drawn in along each axis as far as the window needs.
  #fitted(dots) {
    let fitted = dots.map((dot) => dot.slice(0, 2));
    for (const axis of [0, 1]) {
      while (fitted.some((dot) => Math.abs(2 * this.#locate(dot)[axis] - 1) > MARGIN)) {
        fitted = fitted.map((dot) => dot.with(axis, 0.98 * dot[axis]));
      }
    }
    return fitted;
  }
}
