// Where the clips lie in each recording, over the distance to the query if there is one.

const MOST_NUMBERS = 10;
const hasCurves = data.timelines.some(({ curve }) => curve);
const highestDistance = highest([
  ...data.timelines.flatMap(({ curve }) => curve ?? []),
  ...data.clips.map((clip) => clip.distance),
]);
const timelineOfChart = new Map();
const timelinesInView = watchVisible((chart) => drawTimeline(chart, timelineOfChart.get(chart)));

function timelinePlace(chart, track) {
  const left = hasCurves ? 34 : 0;
  return (frame) => left + (frame / data.tracks[track].frames) * (chart.clientWidth - left - 10);
}

function drawTimeline(chart, { track, curve, clips, numbers }) {
  const { pen, height } = surface(chart.querySelector("canvas"));
  const [{ frames, fps }, x] = [data.tracks[track], timelinePlace(chart, track)];
  const [top, bottom] = [curve ? 9 : 2, height - 18];
  const y = (distance) => bottom - (distance / highestDistance) * (bottom - top);
  box(pen, colours.page, x(0), top, x(frames) - x(0), bottom - top);
  drawTimes(pen, [0, frames], fps, x, height - 3);
  for (const clip of clips) {
    const [from, to] = rangeOf(clip).map(x);
    const colour = markOf(clip) ? colourOfVerdict(clip) : colours.muted;
    box(pen, `${colour}${curve ? "4d" : "bb"}`, from, top, Math.max(to - from, 2), bottom - top);
    if (clip !== chosenClip) continue;
    Object.assign(pen, { strokeStyle: colours.ink, lineWidth: 1.5 });
    pen.strokeRect(from - 1, top - 1, Math.max(to - from, 2) + 2, bottom - top + 2);
  }
  if (!curve) return;
  write(pen, highestDistance.toPrecision(2), colours.muted, x(0) - 5, top + 6, "right");
  write(pen, "0", colours.muted, x(0) - 5, bottom, "right");
  drawCurve(pen, curve, (point) => x(((point + 1) / curve.length) * frames), y, colours.query);
  for (const [number, { span, distance }] of numbers) {
    Object.assign(number.style, { left: `${x(span[1])}px`, top: `${y(distance)}px` });
  }
}

function makeTimeline({ track, curve }) {
  const figure = byId("charts").appendChild(copyOf("timeline"));
  const chart = figure.querySelector(".chart");
  const clips = data.clips.filter((clip) => clip.track === track);
  const { short, caption } = data.tracks[track];
  Object.assign(figure.querySelector("figcaption"), { textContent: short, title: caption });
  const numbers = clips
    .filter((clip) => curve && clip.number < MOST_NUMBERS)
    .map((clip) => {
      const number = add(chart, "button", clip.number + 1);
      Object.assign(number, {
        title: `Show match ${clip.number + 1}`,
        tabIndex: -1,
        className: "rank",
      });
      number.style.zIndex = MOST_NUMBERS - clip.number;
      number.onclick = () => chooseClip(clip, { scrolls: false });
      return [number, clip];
    });
  chart.querySelector("canvas").onclick = (event) => {
    const x = timelinePlace(chart, track);
    const gap = ({ span }) => Math.abs(x((span[0] + span[1]) / 2) - event.offsetX);
    chooseClip(clips.toSorted((a, b) => gap(a) - gap(b))[0], { scrolls: false });
  };
  timelineOfChart.set(chart, { track, curve, clips, numbers });
  timelinesInView.observe(chart);
}

function startTimelines() {
  const [details, count] = [byId("timelines"), data.timelines.length];
  data.timelines.forEach(makeTimeline);
  details.classList.toggle("curves", hasCurves);
  details.querySelector("h2").textContent = hasCurves ? "Distance over time" : "Timelines";
  details.querySelector("summary .note").textContent = [
    ...(hasCurves ? ["lower is more alike"] : []),
    ...(count < data.tracks.length
      ? [`the best ${count} of ${data.tracks.length} recordings`]
      : []),
  ].join(" · ");
  new ResizeObserver(timelinesInView.drawAll).observe(details);
}
