// The user's work: its changes, their undoing, and its copy in the browser's storage.
//
// A mark is { recording, label, start, stop }, where an empty label means no gesture. In a report
// it also has the number of its `clip`, unless it is an earlier mark of a place that is not shown.

const STORAGE_KEY = `poseseek ${document.body.dataset.key}`;
const MOST_UNDOS = 100;
const work = { marks: [], groupLabels: [], isSaved: true };
const undoable = [];
const workListeners = [];
let isStorageRefused = false;

const spanOf = (mark) => [mark.start, mark.stop];
const inOrder = (a, b) => a.recording.localeCompare(b.recording) || a.start - b.start;
const usedLabels = () => [...new Set(work.marks.map((mark) => mark.label))].filter(Boolean);

function tellListeners() {
  for (const listener of workListeners) listener();
}

function store() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(work));
    isStorageRefused = false;
  } catch {
    isStorageRefused = true; // as in a notebook's frame, or when it is full
  }
  tellListeners();
}

// Gives whether there was stored work.
function restore() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORAGE_KEY));
    Object.assign(work, stored);
    return stored !== null;
  } catch {
    return false;
  }
}

function change(edit) {
  undoable.push(JSON.stringify(work));
  if (undoable.length > MOST_UNDOS) undoable.shift();
  edit();
  work.isSaved = false;
  store();
}

function undo() {
  if (!undoable.length) return;
  Object.assign(work, JSON.parse(undoable.pop()), { isSaved: false });
  store();
  announce("Undone");
}

// Those of these marks that the page lacks, under the names of its tracks. A file may leave out
// the person of a recording that has only one.
function newMarks(marks) {
  const names = new Map();
  for (const { file, name } of data.tracks) names.set(file, names.has(file) ? file : name);
  const identity = (mark) => JSON.stringify([mark.recording, mark.label, mark.start, mark.stop]);
  const known = new Set(work.marks.map(identity));
  return marks
    .map((mark) => ({ ...mark, recording: names.get(mark.recording) ?? mark.recording }))
    .filter((mark) => !known.has(identity(mark)) && known.add(identity(mark)));
}

// Another tab of the same page would otherwise overwrite this one's marks with its old ones.
addEventListener("storage", (event) => {
  if (event.key !== STORAGE_KEY || !restore()) return;
  undoable.length = 0;
  tellListeners();
});
addEventListener("beforeunload", (event) => {
  if (isStorageRefused && !work.isSaved) event.preventDefault();
});
