// Colours, lines, curves and time axes on canvases.

const colours = {};
const blends = new Map();
const FONT = "11px Inter, system-ui, sans-serif";
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

function readColours() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  for (const name of "page card ink muted line query match differs accepted rejected".split(" ")) {
    colours[name] = read(name);
  }
  colours.series = read("series").split(" ");
}

function blend(from, to, share) {
  const key = `${from}${to}${share}`;
  if (!blends.has(key)) {
    const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
    const mixed = (at) => Math.round(channel(from, at) * (1 - share) + channel(to, at) * share);
    blends.set(key, `#${[1, 3, 5].map((at) => mixed(at).toString(16).padStart(2, "0")).join("")}`);
  }
  return blends.get(key);
}

// A cleared canvas, in CSS pixels at the screen's resolution.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    [canvas.width, canvas.height] = [across, down];
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

function line(pen, colour, thickness, x0, y0, x1, y1) {
  pen.strokeStyle = colour;
  pen.lineWidth = thickness;
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
}

function box(pen, colour, x, y, width, height, radius = 0) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  pen.fill();
}

function write(pen, text, colour, x, y, align = "center") {
  Object.assign(pen, { font: FONT, fillStyle: colour, textAlign: align });
  pen.fillText(text, x, y);
}

function clippedTo(pen, { x, y, width, height }, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  draw();
  pen.restore();
}

// Values from left to right as a line over a tinted area. A null leaves a gap.
function drawCurve(pen, values, x, y, colour) {
  let run = [];
  for (const [index, value] of [...values, null].entries()) {
    if (value !== null) {
      run.push([x(index), y(value)]);
    } else if (run.length) {
      pen.beginPath();
      for (const point of run) pen.lineTo(...point);
      pen.strokeStyle = colour;
      pen.lineWidth = 1.4;
      pen.stroke();
      pen.lineTo(run.at(-1)[0], y(0));
      pen.lineTo(run[0][0], y(0));
      pen.fillStyle = `${colour}1c`;
      pen.fill();
      run = [];
    }
  }
}

// Round times between two frames, where `x` gives a frame's place.
function drawTimes(pen, [from, to], fps, x, y) {
  const least = (80 * (to - from)) / fps / Math.max(x(to) - x(from), 1);
  const tick = TICK_SECONDS.find((step) => step >= least) ?? 3600 * Math.ceil(least / 3600);
  for (let count = Math.ceil(from / fps / tick); count * tick * fps <= to; count++) {
    const place = x(count * tick * fps);
    if (place > x(to) - 34) break;
    line(pen, colours.muted, 1, place, y - 8, place, y + 1);
    write(pen, clock(count * tick, tick < 1 ? 1 : 0), colours.muted, place + 4, y, "left");
  }
}
