// The page's parts and its controls. Names are only ever set as text.

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const highest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0) || 1;
const percent = (share) => `${Math.round(100 * share)}%`;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function clock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const two = (text) => text.padStart(text.includes(".") ? 3 + decimals : 2, "0");
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = two((rounded % 60).toFixed(decimals));
  return hours ? `${hours}:${two(`${minutes}`)}:${rest}` : `${minutes}:${rest}`;
}

// All cards share one scale, so that a close match looks close.
const highestCost = highest(data.matches.flatMap((match) => match.costs));

// The folders that all names start with say nothing on a card.
const sharedFolders = data.matches.reduce((shared, { name }) => {
  while (!name.startsWith(shared)) shared = shared.slice(0, -1);
  return shared.replace(/[^/\\]*$/, "");
}, data.matches[0]?.name ?? "");

function describe(card, match, rank) {
  const find = (selector) => card.querySelector(selector);
  const [start, stop] = match.span;
  find(".rank").textContent = rank + 1;
  find("h3").textContent = match.name.slice(sharedFolders.length) || match.name;
  find("h3").title = match.name;
  find(".distance").textContent = match.distance.toFixed(4);
  find(".facts").textContent = [
    `${clock(start / match.fps, 2)} – ${clock(stop / match.fps, 2)}`,
    `frames ${start}:${stop}`,
    `speed ${match.speed.toFixed(2)}×`,
    ...(match.coverage < 1 ? [`${Math.floor(100 * match.coverage)}% seen`] : []),
  ].join(" · ");
  for (const [part, share] of match.parts) {
    const row = add(find(".parts"), "li");
    add(row, "span", part).title = part;
    Object.assign(add(row, "i").style, { width: percent(share), background: "var(--differs)" });
    add(row, "span", percent(share));
  }
  if (!match.parts.length) add(find(".parts"), "li", "Nowhere: it is a copy.");
}

// Gives the card and the function that draws it. Without a match, the card shows the query alone.
function makeCard(match, rank) {
  const card = byId("matches").appendChild(copyOf("card"));
  const find = (selector) => card.querySelector(selector);
  const query = data.queries[match?.query ?? 0];
  card.tabIndex = -1;
  find(".query").textContent = query.title;
  if (match) describe(card, match, rank);
  else for (const part of [".head", ".why", ".frame"]) find(part).hidden = true;
  const shares = new Map(match?.parts);
  const most = highest([...shares.values()]);
  const colourOfPart = (part) =>
    blend(colours.match, colours.differs, ((shares.get(part) ?? 0) / most) ** 2);

  function draw(phase) {
    const { pen, width, height } = surface(find(".figures"));
    const panels = match && !byId("overlay").checked ? 2 : 1;
    const turn = (byId("turn").value * Math.PI) / 180;
    const view = (panel) =>
      camera((match ?? query).box, turn, ((panel + 0.5) * width) / panels, width / panels, height);
    drawFigure(pen, query, phase, view(0), () => colours.query);
    if (!match) return;
    const seen = drawFigure(pen, match, phase, view(panels - 1), colourOfPart);
    const last = match.frames.length - 1;
    const frame = match.frames[Math.round(phase * last)];
    find(".frame").textContent = seen ? `Match, frame ${frame}` : `No pose in frame ${frame}`;
    const chart = surface(find(".costs"));
    const x = (step) => 1 + (step / last) * (chart.width - 2);
    const y = (cost) => chart.height - 1 - (cost / highestCost) * (chart.height - 4);
    drawCurve(chart.pen, match.costs, x, y, colours.differs);
    line(chart.pen, colours.query, 1.5, x(phase * last), 0, x(phase * last), chart.height);
  }
  return { card, draw, visible: true };
}

const highestDistance = highest([
  ...data.timelines.flatMap((timeline) => timeline.curve),
  ...data.matches.map((match) => match.distance),
]);
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

function makeTimeline({ name, seconds, curve, matches }) {
  const figure = byId("charts").appendChild(copyOf("timeline"));
  figure.querySelector("figcaption").textContent = name;
  const marks = matches.map((rank) => {
    const mark = add(figure.querySelector(".chart"), "button", rank + 1);
    mark.title = `Show match ${rank + 1}`;
    mark.style.zIndex = Math.max(1, 90 - rank);
    mark.onclick = () => {
      cards[rank].card.scrollIntoView();
      cards[rank].card.focus();
    };
    return [mark, data.matches[rank]];
  });
  return () => {
    const { pen, width, height } = surface(figure.querySelector("canvas"));
    const x = (time) => 40 + (time / seconds) * (width - 56);
    const y = (distance) => height - 24 - (distance / highestDistance) * (height - 32);
    Object.assign(pen, { font: "11px Inter, system-ui, sans-serif", fillStyle: colours.muted });
    pen.textAlign = "right";
    for (const level of [0, highestDistance]) {
      line(pen, colours.line, 1, x(0), y(level), x(seconds), y(level));
      pen.fillText(level ? level.toPrecision(2) : "0", 33, y(level) + 4);
    }
    const least = (90 * seconds) / width;
    const tick = TICK_SECONDS.find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);
    pen.textAlign = "center";
    for (let count = 0; count * tick <= seconds; count++) {
      pen.fillText(clock(count * tick, tick < 1 ? 1 : 0), x(count * tick), height - 3);
    }
    pen.fillStyle = `${colours.differs}38`;
    for (const [mark, { span, fps, distance }] of marks) {
      const [from, to] = span.map((frame) => x(frame / fps));
      const top = y(highestDistance);
      pen.fillRect(from + 0.5, top, Math.max(to - from - 1, 1.5), y(0) - top);
      Object.assign(mark.style, { left: `${to}px`, top: `${y(distance)}px` });
    }
    drawCurve(pen, curve, (point) => x(((point + 1) / curve.length) * seconds), y, colours.query);
  };
}

const cards = data.matches.length ? data.matches.map(makeCard) : [makeCard()];
const timelines = data.timelines.map(makeTimeline);
byId("timelines").hidden = !timelines.length;
byId("timelines").classList.toggle("several", timelines.length > 2);
if (data.recordings > timelines.length) {
  const note = `Timelines of the best ${timelines.length} of ${data.recordings} recordings.`;
  add(byId("timelines"), "p", note).className = "note";
}
byId("turning").hidden = !data.solid;
document.body.classList.toggle("solid", data.solid);

// A page that starts still shows the middle of the movement, which says more than its start.
const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
let phase = (byId("phase").value = still ? 0.5 : 0);
let animation = null;

function drawCards() {
  for (const { draw, visible } of cards) if (visible) draw(phase);
}

function drawAll() {
  readColours();
  for (const draw of timelines) draw();
  for (const { draw } of cards) draw(phase);
}

function play(on) {
  cancelAnimationFrame(animation);
  animation = null;
  byId("play").textContent = on ? "Pause" : "Play";
  let before;
  function advance(now) {
    const seconds = (byId("rate").value * (now - (before ?? now))) / 1000;
    before = now;
    byId("phase").value = phase = (phase + seconds / data.queries[0].seconds) % 1;
    drawCards();
    animation = requestAnimationFrame(advance);
  }
  if (on) animation = requestAnimationFrame(advance);
}

byId("play").onclick = () => play(animation === null);
byId("phase").oninput = (event) => {
  play(false);
  phase = Number(event.target.value);
  drawCards();
};
byId("overlay").oninput = byId("turn").oninput = drawCards;
byId("matches").onpointermove = (event) => {
  if (!data.solid || event.buttons !== 1 || !event.target.matches(".figures")) return;
  byId("turn").value = ((Number(byId("turn").value) + event.movementX + 540) % 360) - 180;
  drawCards();
};

// Only the cards in view are animated.
for (const entry of cards) {
  new IntersectionObserver((changes) => {
    entry.visible = changes.at(-1).isIntersecting;
    if (entry.visible) entry.draw(phase);
  }).observe(entry.card);
}
new ResizeObserver(drawAll).observe(document.body);
matchMedia("(prefers-color-scheme: dark)").onchange = onbeforeprint = drawAll;
drawAll();
play(!still);
