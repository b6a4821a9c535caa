// The header's buttons, which save, load and undo, and its count of marks.

const MARKS_FILE = "marks.csv";

function saveMarks() {
  if (!work.marks.length) return announce("There are no marks to save yet.", 3);
  const text = csvText(work.marks.toSorted(inOrder));
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: MARKS_FILE }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  work.isSaved = true;
  store();
  announce(
    `${MARKS_FILE} is in your downloads. Give it to “poseseek search --marks” or ` +
      "“poseseek train --annotations”.",
    8,
  );
}

function showTally() {
  const rejected = work.marks.filter((mark) => !mark.label).length;
  const unsaved = isStorageRefused ? "unsaved, and lost on reload" : "not saved yet";
  byId("tally").textContent = [
    work.marks.length ? counted(work.marks.length, "mark") : "No marks",
    ...(rejected ? [`${rejected} rejected`] : []),
    ...(work.isSaved || !work.marks.length ? [] : [unsaved]),
  ].join(" · ");
  byId("undo").disabled = !undoable.length;
  byId("labels").replaceChildren(...usedLabels().map((label) => new Option(label, label)));
}

// `adopt` adds marks to the work: first the page's own, and later those of a loaded file.
function startMarks(adopt) {
  if (!restore()) adopt(newMarks(data.marks));
  workListeners.push(showTally);
  byId("save").onclick = saveMarks;
  byId("undo").onclick = undo;
  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    const [file] = target.files;
    try {
      const marks = newMarks(marksInCsv(await file.text()));
      change(() => adopt(marks));
      announce(`Loaded ${counted(marks.length, "new mark")} from ${file.name}.`, 4);
    } catch (error) {
      announce(`${file.name} was not loaded: ${error.message}.`, 8);
    }
    target.value = "";
  };
}
