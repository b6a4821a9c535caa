// Starts a report.

function updateReport() {
  indexMarks();
  updateCards();
  describeClip();
  timelinesInView.drawAll();
  redraw();
}

// Without a clip there is nothing to mark, but the query shows what was looked for.
function showQueryAlone([query]) {
  document.body.classList.add(query ? "query-alone" : "empty");
  if (!query) return;
  const seconds = (query.frames.at(-1) + 1) / query.fps;
  (function draw(now) {
    readColours();
    const { pen, width, height } = surface(byId("stage"));
    const phase = prefersStill ? 0.5 : (now / 1000 / seconds) % 1;
    drawFigures(pen, [queryLayer(query, phase)], 0, { x: 0, y: 0, width, height: height - 18 });
    write(pen, query.title, colours.query, width / 2, height - 5);
    requestAnimationFrame(draw);
  })(0);
}

function startReport() {
  startCards();
  startTimelines();
  startInspector();
  workListeners.push(updateReport);
  startMarks(adoptMarks);
  tellListeners();
  onNewColours(updateReport);
  // Cards are drawn only once they are in view, but paper shows them all.
  onbeforeprint = () => clipOfCard.forEach((clip, card) => drawCard(card, clip));
  const step = (way, { target }) =>
    (target.id === "strip" ? stepBy : chooseNeighbour)(way ? 1 : -1);
  const editLabel = (_, event) =>
    (event.shiftKey && !hasOwnLabels ? groupFields[chosenClip.group] : byId("label")).select();
  startKeys([
    [["a"], "Accept, and go on", () => judgeAndGoOn("accepted")],
    [["r"], "Reject, and go on", () => judgeAndGoOn("rejected")],
    [["u"], "Unmark", () => judge([chosenClip], "unmarked")],
    [["ArrowLeft", "ArrowRight"], "The previous or next clip", step],
    [["l"], "Label this clip; with Shift, its group", editLabel],
    [["v"], "Lay the match on the query", () => data.queries.length && byId("overlay").click()],
  ]);
  play(!prefersStill);
  // After a reload or a refined search, the work goes on at the first clip without a mark.
  chooseClip(data.clips.find((clip) => !markOf(clip)) ?? chosenClip, {
    scrolls: work.marks.length > 0,
  });
}

if (data.clips.length) startReport();
else showQueryAlone(data.queries);
