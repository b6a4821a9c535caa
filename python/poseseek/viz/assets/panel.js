// The viewer's side panel: the selected range, its search command, the labels and the marks.

const QUICK_LABELS = 9;

function commandFor({ search: [before, after] }, [start, stop]) {
  return `${before}${start}:${stop}${after}`;
}

async function copyCommand() {
  if (!viewer.range) return announce("Select a range first.", 3);
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    announce("Copied.", 2);
  } catch {
    getSelection().selectAllChildren(byId("command"));
    announce("The browser keeps the clipboard from this page. The text is selected: copy it.", 6);
  }
}

function showSelection() {
  const { range, chosenMark } = viewer;
  const { fps } = shownTrack();
  byId("selection").textContent = range
    ? `${rangeText(range, fps)} · ${((range[1] - range[0]) / fps).toFixed(2)} s`
    : "None yet. Drag across the strip, or press I and O while it plays.";
  // Each word is a box, so that lines do not break at an option's hyphens.
  byId("command").replaceChildren();
  for (const word of range ? commandFor(shownWhole(), range).split(/(?<= )/) : []) {
    add(byId("command"), "span", word);
  }
  byId("mark").textContent = chosenMark ? "Relabel" : "Mark";
  for (const id of ["loop", "mark", "copy"]) byId(id).disabled = !range;
  byId("remove").disabled = !chosenMark;
  laidOut.forEach(({ mark }, at) => {
    const button = byId("list").children[at].firstChild;
    // One stop for the Tab key is enough. N and B go from mark to mark.
    button.tabIndex = (chosenMark ? mark === chosenMark : !at) ? 0 : -1;
    button.ariaCurrent = mark === chosenMark || null;
  });
  showEnds();
}

function labelButton(parent, label) {
  const button = Object.assign(add(parent, "button"), { type: "button" });
  add(button, "i").style.background = colourOfLabel(label);
  add(button, "span", label || "no gesture");
  return button;
}

function showMarks() {
  const { fps } = shownTrack();
  byId("list").replaceChildren();
  for (const { mark } of laidOut) {
    const button = labelButton(add(byId("list"), "li"), mark.label);
    add(button, "small", `${clock(mark.start / fps, 1)} · ${mark.start}:${mark.stop}`);
    button.onclick = () => chooseMark(mark);
  }
  byId("known").replaceChildren();
  for (const [at, label] of [...labelOrder.slice(0, QUICK_LABELS), ""].entries()) {
    const button = labelButton(byId("known"), label);
    add(button, "kbd", label ? at + 1 : 0);
    button.onclick = () => labelRange(label);
  }
}
