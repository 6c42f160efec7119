// What the webcam's page does on the stage. Each task gives the line to show when it is over.

import { element } from "./dom.js";
import { Refused } from "./link.js";

const TRIES = 3; // of a dot whose look does not count
const AWAY = [[0.1, 0.1], [0.5, 0.55], [0.9, 0.1], [0.15, 0.85], [0.28, 0.12], [0.85, 0.85], [0.5, 0.3], [0.72, 0.12], [0.5, 0.9], [0.1, 0.5], [0.9, 0.5], [0.35, 0.4]];

const shuffled = (items) => items.map((item) => [Math.random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);

/** `option(name)` says whether a box is ticked. */
export function makeTasks(link, stage, { seconds, dots, demo, saves }, option) {
  const tell = (scene, t = link.now()) => demo && link.call("show", { t, scene }).catch(() => {});
  stage.onShow = ([x, y]) => tell({ x, y });

  /** The span of a look, once the camera has seen it. */
  async function look([x, y], hold) {
    const { t0, t1 } = await stage.dot([x, y], { settle: seconds.settle, hold });
    return { t0, t1: await link.call("seen", { t0, t1 }), x, y };
  }

  /** The same with a digit that flashes when the eyes should be there. Refused unless it is typed back. */
  async function provenLook(place, hold) {
    const digit = String(Math.floor(10 * Math.random()));
    const { t0 } = await stage.dot(place, { settle: seconds.settle, hold: 0 });
    stage.label(digit);
    await stage.wait(seconds.calibration);
    stage.label("");
    await stage.wait(hold - seconds.calibration);
    const t1 = await link.call("seen", { t0, t1: t0 + hold });
    stage.say("Type the digit");
    const { key } = await stage.press({ keys: /^[\d ]$/, clicks: false });
    stage.say("");
    if (key !== digit) throw new Refused("the digit was not typed back");
    return { t0, t1, x: place[0], y: place[1] };
  }

  /** Gives each place's look to `use`. One that is refused comes round again. Says how many never counted, and why. */
  async function visit(places, hold, use) {
    const queue = shuffled(places).map((place) => ({ place, tries: 1 }));
    const lost = [];
    for (const [index, { place, tries }] of queue.entries()) {
      stage.progress(index / queue.length);
      try {
        await use(await (option("digits") ? provenLook : look)(place, hold));
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        stage.mark(false);
        await stage.wait(0.3);
        if (tries < TRIES) queue.push({ place, tries: tries + 1 });
        else lost.push(error.message);
      }
    }
    return lost.length ? ` ${lost.length} dots did not count: ${lost[0]}.` : "";
  }

  async function start(instruction, { calibrated = false } = {}) {
    tell({ sway: 0, level: 0.5 });
    await stage.ready(instruction);
    await link.call("begin", { screen: [innerWidth, innerHeight], calibrated });
  }

  /** Places are fractions of the screen, which those of a window are not. */
  function startOnScreen(instruction, options) {
    if (!document.fullscreenElement) throw new Refused("the browser did not allow the full screen");
    return start(instruction, options);
  }

  const unsaved = (flag) => (saves ? "" : ` It lasts until the command stops; ${flag} keeps it.`);
  const dotsInstruction = () => `Look at each dot${option("digits") ? ", then type the digit that flashed on it" : ""}.`;

  return {
    async calibrate() {
      await startOnScreen(dotsInstruction());
      let lost = await visit(dots.calibration, seconds.calibration, (span) => link.call("dot", span));
      if (option("head")) {
        stage.hideDot();
        await stage.ready("Keep your eyes on the dot.\nMeanwhile, slowly turn, nod and lean your head.");
        tell({ sway: 1 });
        const span = await look([0.5, 0.5], seconds.head);
        tell({ sway: 0 });
        await link.call("dot", { ...span, moving: true }).catch((error) => (lost += ` The head movement did not count: ${error.message}.`));
      }
      const fit = await link.call("fit").catch((error) => Promise.reject(new Refused(`${error.message}.${lost}`)));
      return { text: `Calibrated on ${fit.dots} dots.${unsaved("--save-calibration")} Validate to learn the error.${lost}`, tone: lost ? "warn" : "good" };
    },

    async validate() {
      await startOnScreen(dotsInstruction(), { calibrated: true });
      const spans = [];
      const lost = await visit(dots.validation, seconds.validation, ({ t0, t1, x, y }) => spans.push([t0, t1, x, y]));
      const result = await link.call("validate", { dots: spans });
      const tone = result.error === null || result.error > 0.1 ? "bad" : result.error > 0.05 ? "warn" : "good";
      return { text: result.summary + lost, tone, misses: result.dots };
    },

    async practise() {
      await startOnScreen("Look at each target and click it.", { calibrated: true });
      const target = stage.root.appendChild(element("button", { className: "target primary", ariaLabel: "Target" }));
      let learnt = 0;
      try {
        for (const [index, [x, y]] of shuffled(AWAY).entries()) {
          stage.progress(index / AWAY.length);
          Object.assign(target.style, { left: `${100 * x}vw`, top: `${100 * y}vh` });
          tell({ x, y });
          let pressed;
          do pressed = await stage.press({ keys: /^$/ });
          while (!target.matches(":hover"));
          const taught = await link.call("click", { t: pressed.t, x, y });
          if (!taught.startsWith("nothing")) learnt++;
          stage.say(`That click taught ${taught}`);
        }
      } finally {
        target.remove();
      }
      return { text: `Learnt from ${learnt} of ${AWAY.length} clicks.`, tone: 2 * learnt > AWAY.length ? "good" : "warn" };
    },

    async loopback() {
      await start("The screen will flash for 15 seconds.\nIt goes dark and bright, at most twice a second.\nSkip this if flashing light affects you. Otherwise face the screen and keep still.");
      stage.root.classList.add("plain");
      const levels = option("gentle") ? [0.2, 0.8] : [0, 1];
      const times = [];
      let result;
      try {
        for (const [index, hold] of (await link.call("flips")).entries()) {
          times.push(await stage.frame());
          stage.background(levels[index % 2]);
          tell({ level: levels[index % 2] }, times.at(-1));
          await stage.wait(hold);
        }
        result = await link.call("lag", { times });
      } finally {
        stage.root.classList.remove("plain");
        tell({ level: 0.5 });
        if (!result) link.call("lag", { times: [] }).catch(() => {});
      }
      if (result.verdict !== "ok") return { text: `The lag is ${result.verdict}, and is not used: ${result.reason}.`, tone: "warn" };
      const [lag, width] = [result.lag, result.width].map((value) => Math.round(1000 * value));
      return { text: `The lag is ${lag} ms (width ${width} ms). Gaze times are corrected by it.`, tone: "good" };
    },

    async enrol() {
      await start("Look at the dot, or else into the lens.\nMove your head a little as you go. It takes a minute.");
      tell({ sway: 0.3 });
      const keep = (span, contact) => link.call("look", { t0: span.t0, t1: span.t1, contact }).catch(() => stage.mark(false));
      for (const [index, place] of AWAY.entries()) {
        stage.progress(index / AWAY.length);
        await keep(await look(place, seconds.enrolment), false);
        stage.hideDot();
        stage.say("Look into the lens");
        tell({ x: 0.5, y: 0 });
        const t0 = link.now() + seconds.settle;
        await stage.wait(seconds.settle + seconds.enrolment);
        await keep({ t0, t1: await link.call("seen", { t0, t1: t0 + seconds.enrolment }) }, true);
        stage.say("");
      }
      tell({ sway: 0 });
      return { text: `Enrolled. AUROC on held-out looks: ${(await link.call("enrol")).toFixed(2)}.${unsaved("--output")}`, tone: "good" };
    },
  };
}
