// Shows dots over the whole window, for calibrating and checking.
//
//   const stage = new Stage(link);
//   const finished = await stage.run(async () => {
//     await stage.ready("Look at each dot.");
//     const { t0, t1 } = await stage.dot([0.5, 0.5]);
//     stage.mark(await link.call("dot", { t0, t1 }));
//   });
//
// A place is [x, y] as shares of the window from its top left, unless `locate` maps other units to those.
// Times are seconds on the server's clock.

import { element, show } from "./dom.js";

/** Thrown inside `run` by whatever is waiting when the user presses Escape or hides the page. */
export class Cancelled extends Error {}

export class Stage {
  #link;
  #locate;
  #abort = new AbortController();
  #running = false;
  #ring = element("div", { className: "ring" });
  #label = element("span", { className: "label" });
  #dot = element("div", { className: "dot", hidden: true }, this.#ring, this.#label);
  #pointer = element("div", { className: "pointer", hidden: true });
  #message = element("p", { className: "message", role: "status" });
  #progress = element("div", { className: "progress" });

  /** The element that covers the window. Add classes or children to it as a task needs. */
  root = element("dialog", { className: "stage" }, this.#message, this.#dot, this.#pointer, this.#progress);

  /** locate: from a place to shares of the window. onShow: is told each place as the dot arrives, and if it glides. */
  constructor(link, { locate = (place) => place, onShow = () => {} } = {}) {
    this.#link = link;
    this.#locate = locate;
    this.onShow = onShow;
    document.body.append(this.root);
    this.root.addEventListener("cancel", () => this.cancel());
    document.addEventListener("visibilitychange", () => document.hidden && this.cancel());
    link.closed.then(() => this.cancel());
  }

  /** True until a task has ended, which may be after Escape has uncovered the page. */
  get running() {
    return this.#running;
  }

  /** Covers the window while `task` runs. Gives true if it finished and false if it was cancelled. */
  async run(task, { fullscreen = false } = {}) {
    if (this.#running) return false; // a cancelled task that still waits for a call would otherwise carry on
    this.#running = true;
    const abort = (this.#abort = new AbortController());
    if (fullscreen && !document.fullscreenElement) {
      await document.documentElement.requestFullscreen().catch(() => {});
      // In full screen the browser keeps Escape for itself.
      const left = () => document.fullscreenElement || this.cancel();
      document.addEventListener("fullscreenchange", left, { signal: abort.signal });
    }
    this.background(null);
    this.progress(0);
    this.say("");
    this.root.showModal();
    try {
      await task();
      return true;
    } catch (error) {
      if (error instanceof Cancelled) return false;
      throw error;
    } finally {
      this.cancel();
      this.hideDot();
      this.point(null);
      this.root.close();
      this.#running = false;
      if (fullscreen && document.fullscreenElement) await document.exitFullscreen();
    }
  }

  cancel() {
    this.#abort.abort(new Cancelled());
  }

  say(text) {
    show(this.#message, text);
  }

  /** Fills the bar along the bottom, from 0 to 1. */
  progress(share) {
    this.#progress.style.scale = `${share} 1`;
  }

  /** Sets the background's grey at once, from 0 (black) to 1 (white); null is the page's own. */
  background(level) {
    this.root.style.background = level === null ? "" : `hsl(0 0% ${100 * level}%)`;
    this.root.classList.toggle("light", level > 0.45);
  }

  /** Shows an instruction until a key or a click. */
  async ready(text) {
    this.say(`${text}\nPress Space or click to start. Escape cancels.`);
    await this.press();
    this.say("");
  }

  /** Shows a dot, and gives the span {t0, t1} in which the eyes should have rested on it. */
  async dot(place, { settle = 0.7, hold = 0.5, label = "" } = {}) {
    const shown = await this.showDot(place, label);
    this.#ring.animate({ scale: [1, 0.3] }, { duration: 1000 * settle, easing: "ease-out", fill: "forwards" });
    await this.wait(settle + hold);
    return { t0: shown + settle, t1: shown + settle + hold };
  }

  /** Moves the dot along path(seconds in), and tells onPlace(t, place) where each drawn frame has it. */
  async follow(path, seconds, onPlace) {
    const { t1: start } = await this.dot(path(0), { hold: 0.2 });
    for (let t = await this.frame(); t - start < seconds; t = await this.frame()) {
      const place = path(Math.max(t - start, 0));
      this.#put(this.#dot, place);
      this.progress((t - start) / seconds);
      this.onShow(place, true);
      onPlace(t, place);
    }
  }

  /** Shows a dot and leaves it there. Gives the time of the frame that has it. */
  async showDot(place, label = "") {
    const t = await this.frame();
    this.#ring.getAnimations().forEach((animation) => animation.cancel());
    this.#dot.dataset.tone = "";
    this.label(label);
    this.#put(this.#dot, place);
    this.onShow(place, false);
    return t;
  }

  hideDot() {
    this.#dot.hidden = true;
  }

  /** Writes a character on the dot; "" takes it away. */
  label(text) {
    show(this.#label, text);
  }

  /** Colours the dot by whether its look counted. */
  mark(counted) {
    this.#dot.dataset.tone = counted ? "good" : "bad";
  }

  /** Puts the gaze pointer at a place; null hides it. */
  point(place) {
    if (place) this.#put(this.#pointer, place);
    else this.#pointer.hidden = true;
  }

  /** The time of the next frame. What is changed straight after awaiting it is drawn in that frame. */
  async frame() {
    return this.#link.now(await this.#until((done) => requestAnimationFrame(done)));
  }

  wait(seconds) {
    return this.#until((done) => setTimeout(done, 1000 * seconds));
  }

  /** As `link.call`, but a cancelled task neither makes the call nor waits for its reply. */
  call(name, named) {
    return this.#until((done, _, fail) => this.#link.call(name, named).then(done, fail));
  }

  /** Waits for a click, or a key that `keys` matches. Gives {t, key}; the key of a click is null. */
  press({ keys = /^( |Enter)$/, clicks = true } = {}) {
    return this.#until((done, signal) => {
      const pressed = (event) => {
        event.preventDefault();
        done({ t: this.#link.now(event.timeStamp), key: event.key ?? null });
      };
      addEventListener("keydown", (event) => keys.test(event.key) && !event.repeat && pressed(event), { signal });
      if (clicks) this.root.addEventListener("pointerdown", pressed, { signal });
    });
  }

  async #until(begin) {
    const [{ signal }, over] = [this.#abort, new AbortController()];
    signal.throwIfAborted();
    try {
      return await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
        begin(resolve, over.signal, reject);
      });
    } finally {
      over.abort();
    }
  }

  #put(marker, place) {
    const [x, y] = this.#locate(place);
    marker.style.translate = `${100 * x}vw ${100 * y}vh`;
    marker.hidden = false;
  }
}
