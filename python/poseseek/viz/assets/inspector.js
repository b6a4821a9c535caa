// The chosen clip at full size: beside its query and video, with its ends and its verdict.

let chosenClip = data.clips[0];
const wideScreen = matchMedia("(min-width: 861px)");
// All clips share one scale, so that a close match looks close.
const highestCost = highest(data.clips.flatMap((clip) => clip.costs ?? []));
const clipTurn = () => (chosenClip.figure.axes === 3 ? turnAngle() : 0);

function drawStage() {
  const { pen, width, height } = surface(byId("stage"));
  const [query, own] = [data.queries[chosenClip.query], clipLayer(chosenClip, player.frame)];
  const asked = query && queryLayer(query, phaseOf(chosenClip, player.frame));
  const panels = !query ? [[own]] : byId("overlay").checked ? [[asked, own]] : [[asked], [own]];
  const lack = covers(own.figure, player.frame)
    ? "No pose in this frame"
    : "This page lacks this frame";
  const ownTitle = own.pose.some(isSeen) ? (query ? "Match" : "") : lack;
  const share = width / panels.length;
  panels.forEach((layers, at) => {
    const area = { x: at * share + 4, y: 0, width: share - 8, height: height - 18 };
    drawFigures(pen, layers, clipTurn(), area, own.figure.box);
  });
  if (panels.length > 1) line(pen, colours.line, 1, share, 24, share, height - 24);
  if (query) write(pen, query.title, colours.query, width / 4, height - 5);
  write(pen, ownTitle, colours.muted, width * (query ? 0.75 : 0.5), height - 5);
}

// Gives the frames around the clip that the page holds, or more if its ends were moved further.
function clipWindow() {
  const [{ frames }, [start, stop]] = [chosenClip.figure, rangeOf(chosenClip)];
  return [Math.min(frames[0], start), Math.max(frames.at(-1) + 1, stop)];
}

function paintClip(pen, x, top, bottom) {
  const { figure, path, costs } = chosenClip;
  drawFilm(pen, figure, clipTurn(), clipWindow(), x, top + 3, bottom - top - (costs ? 32 : 6));
  if (!costs) return;
  const y = (cost) => bottom - 1 - (cost / highestCost) * 27;
  drawCurve(pen, costs, (step) => x(path[step] + 0.5), y, colours.differs);
  write(pen, "When it differs", colours.muted, 6, bottom - 6, "left");
}

function describeClip() {
  const { number, track, probability, distance, speed, coverage, parts } = chosenClip;
  const { short, caption, fps } = data.tracks[track];
  byId("rank").textContent = number + 1;
  Object.assign(byId("name"), { textContent: short, title: caption });
  byId("facts").textContent = [
    rangeText(rangeOf(chosenClip), fps),
    ...(probability == null ? [] : [`probability ${percent(probability)}`]),
    ...(distance == null ? [] : [`distance ${distance.toFixed(4)}`]),
    ...(speed == null ? [] : [`speed ${speed.toFixed(2)}×`]),
    ...(coverage < 1 ? [`${Math.floor(100 * coverage)}% seen`] : []),
  ].join(" · ");
  byId("why").hidden = !parts;
  byId("parts").replaceChildren();
  for (const [part, share] of parts ?? []) {
    const row = add(byId("parts"), "li");
    add(row, "span", part).title = part;
    add(row, "b", percent(share));
    row.style.setProperty("--share", percent(share));
  }
  if (!parts?.length) add(byId("parts"), "li", "Nowhere: it is a copy.");
  byId("accept").ariaPressed = verdictOf(chosenClip) === "accepted";
  byId("reject").ariaPressed = verdictOf(chosenClip) === "rejected";
  byId("label").value = labelOf(chosenClip);
  showEnds();
}

function chooseClip(clip, { scrolls = true } = {}) {
  // A field that is being edited belongs to the clip before, and reports its change when it is left.
  if (document.activeElement.matches("#inspector input")) document.activeElement.blur();
  const [old, card] = [cards[chosenClip.number], cards[clip.number]];
  const hadFocus = old.contains(document.activeElement);
  Object.assign(old, { ariaCurrent: null, tabIndex: -1 });
  Object.assign(card, { ariaCurrent: true, tabIndex: 0 });
  if (hadFocus) card.focus({ preventScroll: true });
  if (scrolls && wideScreen.matches) card.scrollIntoView({ block: "nearest" });
  chosenClip = clip;
  byId("turning").hidden = clip.figure.axes < 3;
  showVideo(clip.track);
  describeClip();
  timelinesInView.drawAll();
  if (player.isHeld) play(true);
  // Where it stands still, the middle of the movement says more than its start.
  const [start, stop] = rangeOf(clip);
  seek(player.isPlaying ? start : Math.floor((start + stop) / 2));
}

// `way` is 1 for the next clip that is shown, and -1 for the one before.
function chooseNeighbour(way) {
  const beyond = shownClips().filter((clip) => way * (clip.number - chosenClip.number) > 0);
  if (beyond.length) chooseClip(beyond.at(way > 0 ? 0 : -1));
  else if (way > 0) announce("That was the last clip.", 2);
}

function judgeAndGoOn(verdict) {
  judge([chosenClip], verdict);
  chooseNeighbour(1);
}

// A narrow screen has no room beside the cards, so there the inspector opens under one.
function bringInspectorTo(card) {
  if (wideScreen.matches) return;
  card.after(byId("inspector"));
  byId("inspector").scrollIntoView({ block: "nearest" });
}

function startInspector() {
  byId("overlaying").hidden = !data.queries.length;
  byId("overlay").oninput = redraw;
  byId("previous").onclick = () => chooseNeighbour(-1);
  byId("next").onclick = () => chooseNeighbour(1);
  byId("accept").onclick = () => judgeAndGoOn("accepted");
  byId("reject").onclick = () => judgeAndGoOn("rejected");
  byId("label").onchange = ({ target }) =>
    change(() => putMark(chosenClip, target.value.trim() || null));
  wideScreen.onchange = () => byId("clips").before(byId("inspector"));
  startPlayer({
    track: () => data.tracks[chosenClip.track],
    window: clipWindow,
    range: () => rangeOf(chosenClip),
    loop: () => rangeOf(chosenClip),
    setRange: (range) => moveEnds(chosenClip, range),
    rangeColour: () => colourOfVerdict(chosenClip),
    paint: paintClip,
    draw() {
      drawStage();
      cardsInView.drawAll();
    },
  });
}
