// The viewer's range, and the marks that are made of it.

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
