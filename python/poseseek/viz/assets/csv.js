// Marks as the text of an annotation file, and back.

const COLUMNS = ["recording", "label", "start", "stop"];

// An apostrophe keeps a spreadsheet from taking a name for a formula, as in io/spreadsheet.py.
const guarded = (text) => (/^'*\s*[=+\-@]/.test(text) ? `'${text}` : text);
const unguarded = (text) => text.replace(/^'(?='*\s*[=+\-@])/, "");
const quoted = (text) => `"${guarded(text).replaceAll('"', '""')}"`;

function csvText(marks) {
  // The last column tells `poseseek train` that unmarked frames may hold gestures too.
  const rows = marks.map((m) => [quoted(m.recording), quoted(m.label), m.start, m.stop, "yes"]);
  rows.unshift([...COLUMNS, "partial"]);
  // The first character tells a spreadsheet that the file is UTF-8.
  return `\ufeff${rows.map((row) => `${row.join(",")}\r\n`).join("")}`;
}

function csvRows(text) {
  const rows = [[]];
  const cell = /(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r\n?|\n|$)/gy;
  for (const [, inQuotes, plain, end] of text.matchAll(cell)) {
    rows.at(-1).push(unguarded(plain ?? inQuotes.replaceAll('""', '"')));
    if (end !== ",") rows.push([]);
  }
  return rows.filter((row) => row.some(Boolean));
}

function marksInCsv(text) {
  const [header = [], ...rows] = csvRows(text);
  const places = COLUMNS.map((column) => header.indexOf(column));
  if (places.includes(-1)) throw new Error(`expected the columns ${COLUMNS.join(", ")}`);
  return rows.map((row, index) => {
    const [recording = "", label = "", ...ends] = places.map((place) => row[place]);
    const [start, stop] = ends.map((end) => (/^\d{1,15}$/.test(end) ? Number(end) : NaN));
    if (!(start < stop)) throw new Error(`row ${index + 2} needs whole frames with start < stop`);
    return { recording, label, start, stop };
  });
}
