// Draws skeletons, and their enlarged hands. An area is { x, y, width, height } on a canvas.

// Fits the box into the area, and maps a point to [x, y, depth].
function camera([low, high], turn, { x, y, width, height }) {
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  const size = high.map((side, axis) => side - low[axis]);
  const across = Math.hypot(size[0] * cos, size[2] * sin);
  const scale = 0.94 * Math.min(width / across, height / size[1]);
  return (point) => {
    const [right, up, near] = point.map((value, axis) => value - (low[axis] + high[axis]) / 2);
    return [
      x + width / 2 + scale * (right * cos + near * sin),
      y + height / 2 - scale * up,
      near * cos - right * sin,
    ];
  };
}

// Gives each joint a colour. Further individuals of a pair get their own, and the parts that have
// a share of the difference turn towards its colour.
function palette(figure, colour, shares = []) {
  const { parts, individual } = data.skeletons[figure.skeleton];
  const [byPart, most] = [new Map(shares), highest(shares.map(([, share]) => share))];
  return parts.map((part, joint) => {
    const own = individual[joint] ? colours.series[individual[joint]] : colour;
    return blend(own, colours.differs, ((byPart.get(part) ?? 0) / most) ** 4);
  });
}

function drawPoints(pen, figure, points, colourOf, thickness) {
  const { bones, left, head } = data.skeletons[figure.skeleton];
  const dot = (joint, radius) => {
    pen.beginPath();
    pen.arc(points[joint][0], points[joint][1], radius, 0, 2 * Math.PI);
    pen.fill();
  };
  // Joints come first, so that one whose neighbours are missing still shows.
  points.forEach((_, joint) => {
    pen.fillStyle = blend(colourOf[joint], colours.card, head[joint] ? 0 : 0.4);
    dot(joint, thickness * (head[joint] ? 2.2 : 0.5));
  });
  const depth = ([from, to]) => points[from][2] + points[to][2];
  const whole = bones.filter((bone) => bone.every((joint) => isSeen(points[joint])));
  for (const [from, to] of whole.sort((a, b) => depth(a) - depth(b))) {
    const colour = blend(colourOf[to], colours.card, left[to] ? 0.35 : 0);
    line(pen, colour, thickness, points[from][0], points[from][1], points[to][0], points[to][1]);
    pen.fillStyle = colour;
    dot(to, 0.85 * thickness);
  }
}

function thicknessFor(figure, { width, height }) {
  const isFine = data.skeletons[figure.skeleton].parts.length > 45;
  return clamp(Math.min(width * 1.4, height) / 60, 1.2, 4.5) * (isFine ? 0.55 : 1);
}

function drawHand(pen, figure, hand, pose, colourOf, turn, area) {
  const seen = hand.joints.map((joint) => pose[joint]).filter(isSeen);
  if (!seen.length) return;
  const middle = [0, 1, 2].map((axis) => seen.reduce((sum, p) => sum + p[axis], 0) / seen.length);
  const corners = [-1, 1].map((sign) => middle.map((value) => value + 1.1 * sign * hand.radius));
  const project = camera(corners, turn, area);
  const own = new Set(hand.joints);
  const points = pose.map((point, joint) => (own.has(joint) ? project(point) : [NaN, NaN, NaN]));
  const thickness = clamp(area.width / 45, 1.4, 3.5);
  clippedTo(pen, area, () => drawPoints(pen, figure, points, colourOf, thickness));
}

// Splits an area into the body's and a square for each hand: beside the body or under it,
// whichever gives larger squares.
function withHands(area, count) {
  if (!count) return [area];
  const { x, y, width, height } = area;
  const beside = Math.min(0.5 * width, height / count, 240);
  const under = Math.min(0.45 * height, width / count, 240);
  const side = Math.max(beside, under);
  const squares = Array.from({ length: count }, (_, at) => ({
    x: 2 + (beside >= under ? x + width - side : x + width / 2 + (at - count / 2) * side),
    y: 2 + (beside >= under ? y + height / 2 + (at - count / 2) * side : y + height - side),
    width: side - 4,
    height: side - 4,
  }));
  const body = beside >= under ? { width: width - side } : { height: height - side };
  return [{ ...area, ...body }, ...squares];
}

// Draws layers of { figure, pose, colourOf } on one another. The last one's box and hands count.
function drawFigures(pen, layers, turn, area, corners = layers.at(-1).figure.box) {
  const { hands } = layers.at(-1).figure;
  const [body, ...squares] = withHands(area, hands.length);
  const project = camera(corners, turn, body);
  clippedTo(pen, body, () => {
    for (const { figure, pose, colourOf } of layers) {
      drawPoints(pen, figure, pose.map(project), colourOf, thicknessFor(figure, body));
    }
  });
  squares.forEach((square, at) => {
    const { x, y, width, height } = square;
    box(pen, colours.page, x, y, width, height, 8);
    if (width > 130) write(pen, `${hands[at].side} hand`, colours.muted, x + 7, y + 14, "left");
    for (const { figure, pose, colourOf, isBystander } of layers) {
      const hand = figure.hands.length === hands.length && !isBystander && figure.hands[at];
      if (hand) drawHand(pen, figure, hand, pose, colourOf, turn, square);
    }
  });
  return project;
}

// Small poses in a row. They stand at fixed frames, so that they keep their shape in a scroll.
function drawFilm(pen, figure, turn, [from, to], x, y, height) {
  const [low, high] = figure.box;
  const width = height * clamp((high[0] - low[0]) / (high[1] - low[1]), 0.6, 1.4);
  const stride = Math.max(1, Math.ceil(width / (x(1) - x(0))));
  const colourOf = palette(figure, colours.muted);
  for (let frame = Math.floor(from / stride) * stride; frame < to + stride; frame += stride) {
    const area = { x: x(frame + 0.5) - width / 2, y, width, height };
    const points = poseAt(figure, frame).map(camera(figure.box, turn, area));
    clippedTo(pen, area, () => drawPoints(pen, figure, points, colourOf, 1));
  }
}
