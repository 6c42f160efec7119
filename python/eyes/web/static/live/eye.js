// One camera: a close view of the eye with its fit, and the whole picture in a corner.

import { byId, show, surface } from "../dom.js";
import { INK, line, ring, write } from "./drawing.js";

const RADII_IN_VIEW = 8.5; // of the pupil, across the view's shorter side
const FOLLOWING = 0.04; // the share of the way to the pupil that the view moves with each picture
const INSET = 68; // pixels high

/** A picture from its JPEG in base 64. */
export function decode(jpeg) {
  const letters = atob(jpeg);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return createImageBitmap(new Blob([bytes]));
}

export class EyeCard {
  #card = byId("eye").content.firstElementChild.cloneNode(true);
  #canvas = this.#card.querySelector("canvas");
  #figures = this.#card.querySelectorAll("dd");
  #ink;
  #turned;
  #focus = null; // x, y and radius of the pupil, slowly

  constructor(name, turned) {
    [this.#ink, this.#turned] = [INK[name], turned];
    this.#card.classList.add(name);
    this.#card.querySelector("h2").textContent = `${name} eye`;
    this.#canvas.ariaLabel = `The ${name} eye, with the pupil's outline and the glints`;
    this.#card.querySelector(".turn").onclick = () => (this.#turned = !this.#turned);
    byId("eyes").append(this.#card);
  }

  /** Shows the tracker's counts of the last second. */
  count(rate, seen) {
    show(this.#figures[0], rate ? rate.toFixed(0) : "–");
    show(this.#figures[1], seen?.n ? `${Math.round(100 * seen.found)}%` : "–", seen?.found < 0.4 ? "bad" : "");
    if (!seen?.n) this.#measure(null);
  }

  draw(view, picture) {
    const { pen, width, height } = surface(this.#canvas);
    const pupil = view?.pupil;
    show(this.#card.querySelector(".reason"), view?.reason ?? "", "warn");
    if (pupil !== undefined) this.#measure(pupil); // undefined: the tracker has not finished this frame
    if (!view) {
      this.#focus = null;
      return write(pen, [width / 2, height / 2], "no pictures");
    }
    this.#follow(pupil);
    const close = this.#closeView(view.box, width, height);
    this.#within(pen, close, [0, 0, width, height], (scale) => {
      pen.drawImage(picture, 0, 0);
      if (pupil) this.#fit(pen, pupil, 1 / scale);
    });
    const [left, top, across, down] = view.box;
    const inset = [8, height - INSET - 8, (INSET * across) / down, INSET];
    if (this.#focus && inset[2] < width / 2) {
      this.#within(pen, view.box, inset, (scale) => {
        pen.drawImage(picture, left, top, across, down, left, top, across, down);
        Object.assign(pen, { lineWidth: 1 / scale, strokeStyle: this.#ink }).strokeRect(...close);
        Object.assign(pen, { strokeStyle: INK.muted }).strokeRect(...view.box);
      });
    }
    picture.close();
  }

  #measure(pupil) {
    show(this.#figures[2], pupil ? `${(2 * pupil.a).toFixed(1)} px` : "–");
    show(this.#figures[3], pupil ? `${pupil.glints.length}` : "–");
  }

  #follow(pupil) {
    if (!pupil) return;
    const now = [pupil.x, pupil.y, pupil.a];
    this.#focus = (this.#focus ?? now).map((value, index) => value + FOLLOWING * (now[index] - value));
  }

  // The part of the picture to show: around the pupil once there is one, and until then all of it.
  #closeView([left, top, across, down], width, height) {
    const whole = Math.min(width / across, height / down);
    const [x, y, radius] = this.#focus ?? [0, 0, Infinity];
    const scale = Math.max(whole, Math.min(width, height) / (RADII_IN_VIEW * radius));
    const start = (centre, span, low, room) =>
      span > room ? low + (room - span) / 2 : Math.min(Math.max(centre - span / 2, low), low + room - span);
    const [wide, high] = [width / scale, height / scale];
    return [start(x, wide, left, across), start(y, high, top, down), wide, high];
  }

  // Draws in the picture's pixels, so that its rectangle `from` fills the canvas's rectangle `to`.
  #within(pen, from, to, paint) {
    const scale = to[2] / from[2];
    pen.save();
    pen.beginPath();
    pen.rect(...to);
    pen.clip();
    pen.translate(to[0] + to[2] / 2, to[1] + to[3] / 2);
    pen.scale(...Array(2).fill(this.#turned ? -scale : scale));
    pen.translate(-from[0] - from[2] / 2, -from[1] - from[3] / 2);
    paint(scale);
    pen.restore();
  }

  #fit(pen, { x, y, a, b, angle, glints }, pixel) {
    pen.translate(0.5, 0.5); // whole numbers are pixels' centres
    pen.beginPath();
    pen.ellipse(x, y, a, b, (angle * Math.PI) / 180, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: this.#ink, lineWidth: 2 * pixel }).stroke();
    const arm = 5 * pixel;
    line(pen, [[x - arm, y], [x + arm, y], null, [x, y - arm], [x, y + arm]], this.#ink, 1.5 * pixel);
    for (const glint of glints) ring(pen, glint, 4.5 * pixel, INK.accent, 1.2 * pixel);
  }
}
