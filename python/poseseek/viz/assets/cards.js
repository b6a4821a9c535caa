// A report's clips as small cards in their groups, with the filters above them.

const cards = [];
const clipOfCard = new Map();
const groupFields = [];
const cardsInView = watchVisible((card) => drawCard(card, clipOfCard.get(card)));
const hasOwnLabels = data.clips.some((clip) => "label" in clip);

function scoreText({ probability, distance }) {
  return probability == null ? (distance?.toFixed(3) ?? "") : percent(probability);
}

// How far a frame is through a clip, from 0 to 1. A match goes by the query's frames.
function phaseOf(clip, frame) {
  if (clip.path) return placeIn(clip.path, frame) / Math.max(clip.path.length - 1, 1);
  const [start, stop] = rangeOf(clip);
  return clamp((frame - start) / Math.max(stop - 1 - start, 1), 0, 1);
}

// Matches play in step with the chosen one. Other clips vary too much in length, and keep their pace.
function frameOnCard(clip) {
  const [[start, stop], phase] = [rangeOf(clip), phaseOf(chosenClip, player.frame)];
  if (clip === chosenClip) return player.frame;
  if (clip.path) return valueAt(clip.path, phase * (clip.path.length - 1));
  if (!player.isPlaying) return start + phase * (stop - 1 - start);
  return start + ((player.seconds * data.tracks[clip.track].fps) % (stop - start));
}

function clipLayer({ figure, parts }, frame) {
  return { figure, pose: poseAt(figure, frame), colourOf: palette(figure, colours.match, parts) };
}

function queryLayer(figure, phase) {
  const frame = valueAt(figure.frames, phase * (figure.frames.length - 1));
  return { figure, pose: poseAt(figure, frame), colourOf: palette(figure, colours.query) };
}

function drawCard(card, clip) {
  const { pen, width, height } = surface(card.querySelector("canvas"));
  const frame = frameOnCard(clip);
  const layers = [clipLayer(clip, frame)];
  if (byId("overlay").checked)
    layers.unshift(queryLayer(data.queries[clip.query], phaseOf(clip, frame)));
  drawFigures(pen, layers, clip.figure.axes === 3 ? turnAngle() : 0, { x: 0, y: 0, width, height });
}

// Pressing the button of a clip's verdict again takes the verdict back.
const toggleVerdict = (clip, verdict) =>
  judge([clip], verdictOf(clip) === verdict ? "unmarked" : verdict);

function makeCard(clip, parent) {
  const card = parent.appendChild(copyOf("card"));
  const find = (selector) => card.querySelector(selector);
  const { short, caption } = data.tracks[clip.track];
  find(".rank").textContent = clip.number + 1;
  find(".score").textContent = scoreText(clip);
  find(".score").title = clip.probability == null ? "Distance" : "Probability";
  // The text is cut at its start, since the end of a path says most.
  add(find("h3"), "bdi", short);
  find("h3").title = caption;
  find(".accept").onclick = () => toggleVerdict(clip, "accepted");
  find(".reject").onclick = () => toggleVerdict(clip, "rejected");
  card.onclick = (event) => {
    chooseClip(clip);
    if (!event.target.closest("button")) bringInspectorTo(card);
  };
  cards[clip.number] = card;
  clipOfCard.set(card, clip);
  cardsInView.observe(card);
}

const shownClips = () => data.clips.filter((clip) => !cards[clip.number].hidden);

function makeGroup({ title }, group) {
  const section = byId("clips").appendChild(copyOf("group"));
  const find = (selector) => section.querySelector(selector);
  find("h2").textContent = title;
  find("label").hidden = hasOwnLabels;
  groupFields[group] = find("input");
  find("input").onchange = ({ target }) => renameGroup(group, target.value.trim());
  const rest = () => shownClips().filter((clip) => clip.group === group && !markOf(clip));
  find(".accept").onclick = () => rest().length && judge(rest(), "accepted");
  find(".reject").onclick = () => rest().length && judge(rest(), "rejected");
  for (const clip of data.clips) if (clip.group === group) makeCard(clip, find(".cards"));
}

function describeCard(card, clip) {
  const [verdict, [start, stop], { fps }] = [
    verdictOf(clip),
    rangeOf(clip),
    data.tracks[clip.track],
  ];
  const tag = verdict === "rejected" ? "rejected" : markOf(clip) || clip.label ? labelOf(clip) : "";
  const description = `Clip ${clip.number + 1}, ${verdict}, ${tag}, frames ${start} to ${stop}`;
  if (card.ariaLabel === description) return; // most of 500 cards stay as they are
  card.ariaLabel = description;
  card.dataset.verdict = verdict;
  card.querySelector(".tag").textContent = card.querySelector(".tag").title = tag;
  card.querySelector(".when").textContent = clock(start / fps, 1);
  card.querySelector(".length").textContent = `${((stop - start) / fps).toFixed(1)} s`;
  card.querySelector(".accept").ariaPressed = verdict === "accepted";
  card.querySelector(".reject").ariaPressed = verdict === "rejected";
}

function updateCards() {
  const [verdict, label] = [byId("show").value, byId("show-label").value];
  for (const clip of data.clips) {
    describeCard(cards[clip.number], clip);
    const isShown = (!verdict || verdictOf(clip) === verdict) && (!label || clip.label === label);
    cards[clip.number].hidden = !isShown;
  }
  groupFields.forEach((field, group) => {
    Object.assign(field, { value: work.groupLabels[group] ?? "", placeholder: groupLabel(group) });
  });
  const elsewhere = work.marks.length - marksByClip.size;
  byId("progress").textContent =
    `${marksByClip.size} of ${data.clips.length} marked` +
    (elsewhere ? `, and ${counted(elsewhere, "earlier mark")} of other places` : "");
}

function startCards() {
  data.groups.forEach(makeGroup);
  const labels = [...new Set(data.clips.map((clip) => clip.label))].sort();
  byId("show-label").hidden = labels.length < 2;
  if (labels.length > 1)
    for (const label of labels) byId("show-label").add(new Option(label, label));
  byId("show").onchange = byId("show-label").onchange = () => {
    updateCards();
    if (cards[chosenClip.number].hidden && shownClips().length) chooseClip(shownClips()[0]);
  };
}
