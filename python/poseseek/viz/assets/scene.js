// The viewer's stage: the person who is followed, among the others of the file.

const isPair = (figure) => data.skeletons[figure.skeleton].individual.at(-1) > 0;

// Beside a video the figure is seen as its camera saw it.
function viewTurn() {
  const { figure, turn } = shownWhole();
  return figure.axes < 3 ? 0 : turnAngle() + (videoLinks[viewer.track] ? 0 : turn);
}

// The camera's place at a frame, in the recording's own units.
function cameraPlace({ figure, path, size }, frame) {
  const step = placeIn(figure.frames, frame);
  const [before, after] = [Math.floor(step), Math.ceil(step)].map((at) =>
    bytesOf(path, 12 * at, 12),
  );
  const ends = (axis) => [before, after].map((bytes) => bytes.getFloat32(4 * axis, true));
  return [0, 1, 2].map((axis) => size * valueAt(ends(axis), step % 1));
}

// The other people of the file stand where they are beside the one who is followed.
function bystanders(frame) {
  const own = cameraPlace(shownWhole(), frame);
  return data.wholes.flatMap((whole, track) => {
    const [{ figure, size }, { file, person }] = [whole, data.tracks[track]];
    if (track === viewer.track || file !== shownTrack().file || !covers(figure, frame)) return [];
    if (isPair(figure)) return []; // pairs share individuals
    const place = cameraPlace(whole, frame);
    const moved = (value, axis) => (value * size + place[axis] - own[axis]) / shownWhole().size;
    const pose = poseAt(figure, frame).map((point) => point.map(moved));
    const colourOf = palette(figure, blend(colours.muted, colours.card, 0.45));
    return [{ figure, pose, colourOf, person, isBystander: true }];
  });
}

// The share of its box that a pair needs around this frame. The box holds the two even when they
// are far apart, and would leave them small when they meet.
let pairShare = 1;
function shareNeeded(figure, frame) {
  const { fps } = shownTrack();
  const poses = [-0.5, 0, 0.5].flatMap((seconds) => poseAt(figure, frame + seconds * fps));
  const reach = (value, axis) => Math.abs(value / figure.box[value > 0 ? 1 : 0][axis]);
  const needed = clamp(1.15 * highest(poses.filter(isSeen).flatMap((p) => p.map(reach))), 0.35, 2);
  // While it plays the zoom follows slowly, or it would jump with each joint that is lost.
  pairShare += (needed - pairShare) * (player.isPlaying ? 0.08 : 1);
  return pairShare;
}

function drawScene() {
  const { pen, width, height } = surface(byId("stage"));
  const [{ figure }, { person }, { frame }] = [shownWhole(), shownTrack(), player];
  const pose = poseAt(figure, frame);
  const own = { figure, pose, colourOf: palette(figure, colours.query), person };
  const layers = [...bystanders(frame), own];
  const hasCompany = data.tracks.filter(({ file }) => file === shownTrack().file).length > 1;
  const share = isPair(figure) ? shareNeeded(figure, frame) : hasCompany ? 1.4 : 1.05;
  const corners = figure.box.map((corner) => corner.map((value) => value * share));
  const project = drawFigures(pen, layers, viewTurn(), { x: 0, y: 0, width, height }, corners);
  if (!pose.some(isSeen)) write(pen, "No pose in this frame", colours.muted, width / 2, height / 2);
  for (const layer of hasCompany ? layers : []) {
    const points = layer.pose.filter(isSeen).map(project);
    const [top] = points.sort((a, b) => a[1] - b[1]);
    const colour = layer === own ? colours.query : colours.muted;
    if (top) write(pen, layer.person ?? "", colour, top[0], top[1] - 14);
  }
}
