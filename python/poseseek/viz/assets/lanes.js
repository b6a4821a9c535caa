// What the viewer draws along time: the pace of the movement, and the marks in lanes.

const LANE_HEIGHT = 18;
const MOST_LANES = 3;
const FILM_HEIGHT = 58;
// The shown track's marks, as { mark, lane }. Marks that overlap lie in different lanes.
let laidOut = [];
let laneCount = 1;
let labelOrder = [];

function colourOfLabel(label) {
  return label ? colours.series[labelOrder.indexOf(label) % colours.series.length] : colours.muted;
}

function layOutMarks(marks) {
  const ends = [];
  labelOrder = usedLabels();
  laidOut = marks.map((mark) => {
    const free = ends.findIndex((end) => end <= mark.start);
    const lane = free < 0 ? Math.min(ends.length, MOST_LANES - 1) : free;
    ends[lane] = Math.max(ends[lane] ?? 0, mark.stop);
    return { mark, lane };
  });
  laneCount = Math.max(ends.length, 1);
}

// `height` is measured up from the strip's lower edge.
function markAt(frame, height) {
  const isHit = ({ mark, lane }) =>
    lane === Math.floor(height / LANE_HEIGHT) && mark.start <= frame && frame <= mark.stop;
  return laidOut.findLast(isHit)?.mark;
}

// The mean pace under every second pixel, with gaps where the tracker saw nobody.
function drawPace(pen, whole, [from, to], x, top, bottom) {
  const { figure } = whole;
  whole.paces ??= new Uint8Array(bytesOf(whole.pace, 0, figure.frames.length).buffer);
  const count = Math.ceil(Math.min((x(to) - x(from)) / 2, to - from));
  const edge = (point) => from + (point / count) * (to - from);
  const values = Array.from({ length: count }, (_, point) => {
    if (!covers(figure, edge(point + 0.5))) return null;
    const [first, last] = [point, point + 1].map((at) =>
      Math.floor(placeIn(figure.frames, edge(at))),
    );
    let [sum, seen] = [0, 0];
    for (const pace of whole.paces.subarray(first, Math.max(last, first + 1))) {
      sum += pace;
      seen += pace > 0;
    }
    return seen ? sum / seen : null;
  });
  const y = (pace) => bottom - (pace / 255) * (bottom - top);
  drawCurve(pen, values, (point) => x(edge(point + 0.5)), y, colours.query);
}

function drawLanes(pen, [from, to], x, bottom, height, chosen) {
  for (const { mark, lane } of laidOut) {
    if (mark.stop < from || mark.start > to) continue;
    const [left, right] = [x(Math.max(mark.start, from)), x(Math.min(mark.stop, to))];
    const bar = {
      x: left,
      y: bottom - (lane + 1) * height,
      width: Math.max(right - left, 2),
      height: height - 2,
    };
    box(pen, colourOfLabel(mark.label), bar.x, bar.y, bar.width, bar.height, 3);
    if (height < LANE_HEIGHT || bar.width < 16) continue;
    const text = (mark === chosen ? "▸ " : "") + (mark.label || "no gesture");
    clippedTo(pen, bar, () => write(pen, text, colours.card, left + 6, bar.y + 12, "left"));
  }
}
