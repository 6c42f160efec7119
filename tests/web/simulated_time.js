// Gives a page a clock that only `step` moves. The server's clock reads the same.
{
  let now = Number(sessionStorage.now ?? 100_000);
  let [timers, frames] = [[], []];
  const [realTimeout, send, waiting] = [setTimeout, WebSocket.prototype.send, new Set()];

  performance.now = () => now;
  Object.defineProperty(Event.prototype, "timeStamp", { get: () => now });
  window.setTimeout = (call, delay = 0) => timers.push([now + delay, call]);
  window.requestAnimationFrame = (call) => frames.push(call);

  WebSocket.prototype.send = function (text) {
    const [id, name] = JSON.parse(text);
    if (name === window.unanswered) return;
    if (name === "now") return queueMicrotask(() => this.onmessage({ data: JSON.stringify([id, now / 1000, null]) }));
    const receive = ({ data }) => {
      if (JSON.parse(data)[0] !== id) return;
      waiting.delete(receive);
      this.removeEventListener("message", receive);
    };
    waiting.add(receive);
    this.addEventListener("message", receive);
    send.call(this, text);
  };

  const settle = async () => {
    do await new Promise((resolve) => realTimeout(resolve)); while (waiting.size);
  };

  // Draws one frame, that much later, and waits for the calls that follow. Gives the time and the dot's place.
  window.step = async (seconds) => {
    await settle();
    sessionStorage.now = now += 1000 * seconds;
    const due = timers.filter(([when]) => when <= now);
    timers = timers.filter(([when]) => when > now);
    due.forEach(([, call]) => call());
    await settle();
    frames.splice(0).forEach((call) => call(now));
    await settle();
    const dot = document.querySelector(".dot:not([hidden])");
    return [now / 1000, dot && dot.style.translate.split(" ").map(parseFloat)];
  };
}
