// Starts the viewer, which plays whole recordings, and in which ranges are selected and labelled.

const FIRST_WINDOW_SECONDS = 30;
const NARROWEST_WINDOW = 12; // frames
// While a mark is chosen, the range is that mark's, and moving an end changes the mark.
const viewer = { track: 0, window: [0, 1], range: null, chosenMark: null, loops: false };

const shownTrack = () => data.tracks[viewer.track];
const shownWhole = () => data.wholes[viewer.track];
const windowLength = () => viewer.window[1] - viewer.window[0];

// Shows this many frames, with `frame` at a share of the strip's width.
function setWindow(length, frame, share) {
  const { frames } = shownTrack();
  length = Math.min(Math.max(length, NARROWEST_WINDOW), frames);
  const from = clamp(frame - share * length, 0, frames - length);
  viewer.window = [from, from + length];
}

function zoom(factor, frame = player.frame) {
  setWindow(windowLength() * factor, frame, (frame - viewer.window[0]) / windowLength());
  redraw();
}

function drawOverview() {
  const { pen, width, height } = surface(byId("overview"));
  const { frames, fps } = shownTrack();
  const [all, x, bottom] = [[0, frames], (frame) => (frame / frames) * width, height - 16];
  const [left, right] = viewer.window.map(x);
  box(pen, colours.page, 0, 0, width, bottom, 6);
  drawPace(pen, shownWhole(), all, x, 2, bottom - 5 * laneCount);
  drawLanes(pen, all, x, bottom + 1, 5);
  drawTimes(pen, all, fps, x, height - 3);
  Object.assign(pen, { strokeStyle: colours.ink, lineWidth: 1.5 });
  pen.strokeRect(left + 1, 1, Math.max(right - left - 2, 2), bottom - 2);
}

// The strip turns the page when the playhead leaves it, but can be scrolled away from a still one.
let frameBefore = 0;
function drawViewer() {
  const [from, to] = viewer.window;
  if (player.frame !== frameBefore && !(from - 1 < player.frame && player.frame <= to)) {
    setWindow(windowLength(), player.frame, player.isPlaying ? 0.1 : 0.5);
  }
  frameBefore = player.frame;
  drawScene();
  drawOverview();
}

function paintWindow(pen, x, top, bottom) {
  drawFilm(pen, shownWhole().figure, viewTurn(), viewer.window, x, top + 3, FILM_HEIGHT);
  drawPace(
    pen,
    shownWhole(),
    viewer.window,
    x,
    top + FILM_HEIGHT + 6,
    bottom - laneCount * LANE_HEIGHT - 2,
  );
  drawLanes(pen, viewer.window, x, bottom, LANE_HEIGHT, viewer.chosenMark);
}

function updateViewer() {
  if (!work.marks.includes(viewer.chosenMark)) viewer.chosenMark = null;
  layOutMarks(work.marks.filter((mark) => mark.recording === shownTrack().name).sort(inOrder));
  showMarks();
  showSelection();
  redraw();
}

// The place in time is kept from one person of a file to another, if that one is there then.
function showTrack(track) {
  const isSameFile = track !== viewer.track && data.tracks[track].file === shownTrack().file;
  const { figure } = data.wholes[track];
  Object.assign(viewer, { track, range: null, chosenMark: null });
  if (!isSameFile || !covers(figure, player.frame)) player.frame = figure.frames[0];
  const length = isSameFile ? windowLength() : FIRST_WINDOW_SECONDS * shownTrack().fps;
  setWindow(length, player.frame, 0.5);
  byId("track").value = track;
  byId("turning").hidden = figure.axes < 3;
  showVideo(track);
  tellListeners();
}

function playRange() {
  viewer.loops = true;
  if (viewer.range) play(true);
}

function startPointing() {
  const overview = byId("overview");
  overview.onpointerdown = overview.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    overview.setPointerCapture(event.pointerId);
    const frame = Math.floor((event.offsetX / overview.clientWidth) * shownTrack().frames);
    setWindow(windowLength(), frame, 0.5);
    scrubTo(frame);
  };
  byId("strip").onwheel = (event) => {
    event.preventDefault();
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (!event.shiftKey && Math.abs(event.deltaY) > Math.abs(sideways)) {
      return zoom(Math.exp(event.deltaY / 400), stripFrame(event));
    }
    setWindow(windowLength(), viewer.window[0], -sideways / byId("strip").clientWidth);
    redraw();
  };
}

function startViewer() {
  data.tracks.forEach(({ short }, track) => byId("track").add(new Option(short, track)));
  byId("track").hidden = data.tracks.length < 2;
  startPlayer({
    track: shownTrack,
    window: () => viewer.window,
    range: () => viewer.range,
    loop: () => (viewer.loops ? viewer.range : null),
    setRange: moveRange,
    select,
    click: (frame, height) => markAt(frame, height) && chooseMark(markAt(frame, height)),
    rangeColour: () => colours.differs,
    paint: paintWindow,
    draw: drawViewer,
  });
  startPointing();
  byId("play").addEventListener("click", () => (viewer.loops = false));
  byId("track").onchange = ({ target }) => showTrack(Number(target.value));
  byId("zoom-in").onclick = () => zoom(0.5);
  byId("zoom-out").onclick = () => zoom(2);
  byId("loop").onclick = playRange;
  byId("copy").onclick = copyCommand;
  byId("remove").onclick = removeMark;
  byId("labelling").onsubmit = (event) => {
    event.preventDefault();
    labelRange(byId("label").value.trim());
    byId("label").blur();
  };
  workListeners.push(updateViewer);
  startMarks((marks) => (work.marks = [...work.marks, ...marks]));
  onNewColours(updateViewer);
  const step = (way, { shiftKey }) =>
    stepBy((way ? 1 : -1) * (shiftKey ? Math.ceil(shownTrack().fps) : 1));
  const quickLabel = (at) => labelOrder[at] && labelRange(labelOrder[at]);
  startKeys([
    [["ArrowLeft", "ArrowRight"], "One frame back or forward; with Shift, a second", step],
    [["Home", "End"], "The first or last frame", (end) => scrubTo(end * shownTrack().frames)],
    [["-", "+", "="], "Zoom out or in; so does the wheel", (way) => zoom(way ? 0.5 : 2)],
    [["p"], "Play the range over and over", playRange],
    [["l"], "Type the range's label, and Enter to mark it", () => byId("label").select()],
    [[..."123456789"], "Mark the range with a label that is in use", quickLabel],
    [["0"], "Mark the range as no gesture", () => labelRange("")],
    [["b", "n"], "The previous or next mark", (way) => chooseNeighbouringMark(way ? 1 : -1)],
    [["Delete", "Backspace"], "Remove the chosen mark", removeMark],
    [["Escape"], "Select nothing", () => select(null)],
    [["c"], "Copy the search for the range", copyCommand],
    [
      ["t"],
      "The next person or recording",
      () => showTrack((viewer.track + 1) % data.tracks.length),
    ],
  ]);
  showTrack(0);
  play(false);
}

startViewer();
