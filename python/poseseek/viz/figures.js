"use strict";
// Drawing on canvases. content.py describes the data.

const data = JSON.parse(document.getElementById("data").textContent);
const colours = {};

function readColours() {
  const style = getComputedStyle(document.documentElement);
  for (const name of ["card", "muted", "line", "query", "match", "differs"]) {
    colours[name] = style.getPropertyValue(`--${name}`).trim();
  }
}

function blend(from, to, share) {
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const mixed = (at) => Math.round(channel(from, at) * (1 - share) + channel(to, at) * share);
  return `#${[1, 3, 5].map((at) => mixed(at).toString(16).padStart(2, "0")).join("")}`;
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

function unpacked(text) {
  const bytes = new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  return Float32Array.from({ length: bytes.byteLength / 2 }, (_, index) => {
    const value = bytes.getInt16(2 * index, true);
    return value === data.missing ? NaN : value / data.unit;
  });
}

// Each joint's [x, y, z] at a phase from 0 to 1. Beside a gap, the nearer step decides.
function poseAt(figure, phase) {
  const values = (figure.values ??= unpacked(figure.poses));
  const joints = data.skeletons[figure.skeleton].parts;
  const step = phase * (figure.frames.length - 1);
  const [before, after, nearer] = [Math.floor(step), Math.ceil(step), Math.round(step)];
  return joints.map((_, joint) =>
    [0, 1, 2].map((axis) => {
      const at = (index) => values[3 * (index * joints.length + joint) + axis];
      const between = at(before) + (at(after) - at(before)) * (step - before);
      return Number.isNaN(between) ? at(nearer) : between;
    }),
  );
}

// Fits the box into a panel that is centred on `middle`, and maps a point to [x, y, depth].
function camera([low, high], turn, middle, width, height) {
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  const size = high.map((side, axis) => side - low[axis]);
  const across = Math.hypot(size[0] * cos, size[2] * sin);
  const scale = Math.min((width - 14) / across, (height - 20) / size[1]);
  return (point) => {
    const [x, y, z] = point.map((value, axis) => value - (low[axis] + high[axis]) / 2);
    return [middle + scale * (x * cos + z * sin), height / 2 - scale * y, z * cos - x * sin];
  };
}

// Gives whether any joint was there to draw.
function drawFigure(pen, figure, phase, project, colourOfPart) {
  const { bones, parts, left, head } = data.skeletons[figure.skeleton];
  const points = poseAt(figure, phase).map(project);
  const thickness = parts.length > 60 ? 1.8 : 3.5;
  const depth = (bone) => points[bones[bone][0]][2] + points[bones[bone][1]][2];
  const whole = [...bones.keys()].filter((bone) => !Number.isNaN(depth(bone)));
  const dot = (joint, radius) => {
    pen.beginPath();
    pen.arc(points[joint][0], points[joint][1], radius, 0, 2 * Math.PI);
    pen.fill();
  };
  // Joints come first, so that one whose neighbours are missing still shows.
  parts.forEach((part, joint) => {
    pen.fillStyle = blend(colourOfPart(part), colours.card, 0.4);
    dot(joint, thickness / 2);
  });
  for (const bone of whole.sort((a, b) => depth(a) - depth(b))) {
    const [from, to] = bones[bone].map((joint) => points[joint]);
    const colour = blend(colourOfPart(parts[bones[bone][1]]), colours.card, left[bone] ? 0.35 : 0);
    line(pen, colour, thickness, from[0], from[1], to[0], to[1]);
    pen.fillStyle = colour;
    dot(bones[bone][1], bones[bone][1] === head ? 2.4 * thickness : 0.85 * thickness);
  }
  return points.some(([x]) => !Number.isNaN(x));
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
