// Accepting and rejecting a report's clips, which gives each at most one mark.

const DEFAULT_LABEL = "gesture";
// The overlap, as intersection over union, at which an earlier mark is taken for a clip's.
const LEAST_OVERLAP = 0.3;
let marksByClip = new Map();

data.clips.forEach((clip, number) => (clip.number = number));
const markOf = (clip) => marksByClip.get(clip.number);
const rangeOf = (clip) => (markOf(clip) ? spanOf(markOf(clip)) : clip.span);
const verdictOf = (clip) =>
  !markOf(clip) ? "unmarked" : markOf(clip).label ? "accepted" : "rejected";
const colourOfVerdict = (clip) => colours[verdictOf(clip)] ?? colours.query;

const groupLabel = (group) => work.groupLabels[group] || data.groups[group].label || DEFAULT_LABEL;

// The label that the clip has, or would get if it were accepted.
const labelOf = (clip) => markOf(clip)?.label || clip.label || groupLabel(clip.group);

function indexMarks() {
  marksByClip = new Map(
    work.marks.filter((mark) => "clip" in mark).map((mark) => [mark.clip, mark]),
  );
}

// Within a `change`. A label of null takes the clip's mark away.
function putMark(clip, label, [start, stop] = rangeOf(clip)) {
  work.marks = work.marks.filter((mark) => mark.clip !== clip.number);
  const recording = data.tracks[clip.track].name;
  if (label !== null) work.marks.push({ recording, label, start, stop, clip: clip.number });
}

function judge(clips, verdict) {
  const labels = { accepted: labelOf, rejected: () => "", unmarked: () => null };
  change(() => clips.forEach((clip) => putMark(clip, labels[verdict](clip))));
  announce(
    `${clips.length === 1 ? `Clip ${clips[0].number + 1}` : `${clips.length} clips`} ${verdict}`,
  );
}

// Nobody trims a clip that is wrong, so this accepts one that was unmarked.
function moveEnds(clip, range) {
  change(() => putMark(clip, verdictOf(clip) === "rejected" ? "" : labelOf(clip), range));
}

// The group's accepted clips follow. With a single group, so do the earlier marks of its label.
function renameGroup(group, label) {
  const old = groupLabel(group);
  change(() => {
    work.groupLabels[group] = label;
    for (const mark of work.marks) {
      const isOwn =
        "clip" in mark ? data.clips[mark.clip].group === group : data.groups.length === 1;
      if (isOwn && mark.label === old) mark.label = groupLabel(group);
    }
  });
}

function overlap([start, stop], [otherStart, otherStop]) {
  const shared = Math.min(stop, otherStop) - Math.max(start, otherStart);
  return shared / (Math.max(stop, otherStop) - Math.min(start, otherStart));
}

function commonest(labels) {
  const counts = new Map();
  for (const label of labels) if (label) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

// Adds marks from elsewhere. Each goes to the clip that it overlaps most, and replaces that clip's
// mark. Gestures can overlap, so a mark with another label needs the clip's very frames.
function adoptMarks(marks) {
  const pairs = [];
  const clipsByName = Map.groupBy(data.clips, (clip) => data.tracks[clip.track].name);
  for (const mark of marks) {
    for (const clip of clipsByName.get(mark.recording) ?? []) {
      const expected = clip.label ?? work.groupLabels[clip.group];
      const fits = !mark.label || !expected || mark.label === expected;
      const share = overlap(clip.span, spanOf(mark));
      if (share >= (fits ? LEAST_OVERLAP : 1)) pairs.push({ mark, clip, score: share + fits });
    }
  }
  const taken = new Set();
  for (const { mark, clip } of pairs.sort((a, b) => b.score - a.score)) {
    if ("clip" in mark || taken.has(clip.number)) continue;
    mark.clip = clip.number;
    taken.add(clip.number);
  }
  work.marks = [...work.marks.filter((mark) => !taken.has(mark.clip)), ...marks];
  data.groups.forEach((_, group) => {
    const own = marks.filter((mark) => data.clips[mark.clip]?.group === group);
    const label = (some) => commonest(some.map((mark) => mark.label));
    work.groupLabels[group] ||= label(own) ?? (data.groups.length === 1 ? label(marks) : undefined);
  });
}
