// Starts the viewer, which plays whole recordings, and in which ranges are selected and labelled.

const FIRST_WINDOW_SECONDS = 30;
const NARROWEST_WINDOW = 12; // frames
// While a mark is chosen, the range is that mark's, and moving an end changes the mark.
const viewer = { track: 0, window: [0, 1], range: null, chosenMark: null, loops: false };

const shownTrack = () => data.tracks[viewer.track];
const shownWhole = () => data.wholes[viewer.track];
const windowLength = () => viewer.window[1] - viewer.window[0];

// Beside a video the figure is seen as its camera saw it.
function viewTurn() {
  const { figure, turn } = shownWhole();
  return figure.axes < 3 ? 0 : turnAngle() + (videoLinks[viewer.track] ? 0 : turn);
}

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

// The camera's place at a frame, in the recording's own units.
function cameraPlace({ figure, path, size }, frame) {
  const step = placeIn(figure.frames, frame);
  const [before, after] = [Math.floor(step), Math.ceil(step)].map((at) => bytesOf(path, 12 * at, 12));
  const ends = (axis) => [before, after].map((bytes) => bytes.getFloat32(4 * axis, true));
  return [0, 1, 2].map((axis) => size * valueAt(ends(axis), step % 1));
}

// The other people of the file stand where they are beside the one who is followed.
function bystanders(frame) {
  const own = cameraPlace(shownWhole(), frame);
  return data.wholes.flatMap((whole, track) => {
    const [{ figure, size }, { file, person }] = [whole, data.tracks[track]];
    if (track === viewer.track || file !== shownTrack().file || !covers(figure, frame)) return [];
    if (data.skeletons[figure.skeleton].individual.at(-1)) return []; // pairs share individuals
    const place = cameraPlace(whole, frame);
    const moved = (value, axis) => (value * size + place[axis] - own[axis]) / shownWhole().size;
    const pose = poseAt(figure, frame).map((point) => point.map(moved));
    const colourOf = palette(figure, blend(colours.muted, colours.card, 0.45));
    return [{ figure, pose, colourOf, person, isBystander: true }];
  });
}

function drawScene() {
  const { pen, width, height } = surface(byId("stage"));
  const [{ figure }, { person }, { frame }] = [shownWhole(), shownTrack(), player];
  const own = { figure, pose: poseAt(figure, frame), colourOf: palette(figure, colours.query), person };
  const layers = [...bystanders(frame), own];
  const hasCompany = data.tracks.filter(({ file }) => file === shownTrack().file).length > 1;
  const corners = figure.box.map((corner) => corner.map((value) => value * (hasCompany ? 1.4 : 1.05)));
  const project = drawFigures(pen, layers, viewTurn(), { x: 0, y: 0, width, height }, corners);
  if (!own.pose.some(isSeen)) write(pen, "No pose in this frame", colours.muted, width / 2, height / 2);
  for (const layer of hasCompany ? layers : []) {
    const [top] = layer.pose.filter(isSeen).map(project).sort((a, b) => a[1] - b[1]);
    if (top) write(pen, layer.person ?? "", layer === own ? colours.query : colours.muted, top[0], top[1] - 14);
  }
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
  drawPace(pen, shownWhole(), viewer.window, x, top + FILM_HEIGHT + 6, bottom - laneCount * LANE_HEIGHT - 2);
  drawLanes(pen, viewer.window, x, bottom, LANE_HEIGHT, viewer.chosenMark);
}

function select(range, mark = null) {
  Object.assign(viewer, { range, chosenMark: mark });
  showSelection();
  redraw();
}

function moveRange([start, stop]) {
  if (viewer.chosenMark) change(() => Object.assign(viewer.chosenMark, { start, stop }));
  select([start, stop], viewer.chosenMark);
}

function chooseMark(mark) {
  const [[from, to], length] = [viewer.window, mark.stop - mark.start];
  if (mark.start < from || mark.stop > to) {
    setWindow(Math.max(windowLength(), 1.5 * length), mark.start + length / 2, 0.5);
  }
  byId("label").value = mark.label;
  select(spanOf(mark), mark);
  seek(mark.start);
  if (byId("list").scrollHeight > byId("list").clientHeight) {
    const { offsetTop } = byId("list").querySelector("[aria-current]");
    byId("list").scrollTop = offsetTop - byId("list").clientHeight / 2;
  }
  announce(`${mark.label || "No gesture"}, frames ${mark.start} to ${mark.stop}`);
}

// `way` is 1 for the next mark, and -1 for the one before.
function chooseNeighbouringMark(way) {
  const marks = laidOut.map(({ mark }) => mark);
  const after = marks.filter((mark) => mark.start < player.frame).length;
  const at = viewer.chosenMark ? marks.indexOf(viewer.chosenMark) + way : after - (way < 0);
  if (marks[at]) chooseMark(marks[at]);
}

// Afterwards no mark is chosen, so that the next range does not change this one.
function labelRange(label) {
  if (!viewer.range) return announce("Select a range first.", 3);
  const [start, stop] = viewer.range;
  const mark = { recording: shownTrack().name, label, start, stop };
  change(() => {
    work.marks = work.marks.filter((other) => other !== viewer.chosenMark || other.label === label);
    work.marks.push(...newMarks([mark]));
  });
  select(viewer.range);
  announce(`Marked frames ${start} to ${stop} as ${label || "no gesture"}`);
}

function removeMark() {
  if (!viewer.chosenMark) return;
  change(() => (work.marks = work.marks.filter((mark) => mark !== viewer.chosenMark)));
  announce("Removed");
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
  const step = (way, { shiftKey }) => stepBy((way ? 1 : -1) * (shiftKey ? Math.ceil(shownTrack().fps) : 1));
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
    [["t"], "The next person or recording", () => showTrack((viewer.track + 1) % data.tracks.length)],
  ]);
  showTrack(0);
  play(false);
}

startViewer();
