// The viewer's stage: the person who is followed, among the others of the file.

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
  const own = {
    figure,
    pose: poseAt(figure, frame),
    colourOf: palette(figure, colours.query),
    person,
  };
  const layers = [...bystanders(frame), own];
  const hasCompany = data.tracks.filter(({ file }) => file === shownTrack().file).length > 1;
  const corners = figure.box.map((corner) =>
    corner.map((value) => value * (hasCompany ? 1.4 : 1.05)),
  );
  const project = drawFigures(pen, layers, viewTurn(), { x: 0, y: 0, width, height }, corners);
  if (!own.pose.some(isSeen))
    write(pen, "No pose in this frame", colours.muted, width / 2, height / 2);
  for (const layer of hasCompany ? layers : []) {
    const [top] = layer.pose
      .filter(isSeen)
      .map(project)
      .sort((a, b) => a[1] - b[1]);
    if (top)
      write(
        pen,
        layer.person ?? "",
        layer === own ? colours.query : colours.muted,
        top[0],
        top[1] - 14,
      );
  }
}
