// Keyboard shortcuts, and the dialog that lists them.

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const keyName = (key) => KEY_NAMES[key] ?? key[0].toUpperCase() + key.slice(1);

// Whether the focused control needs this key for itself.
function isTakenBy(control, key) {
  if (control.closest("dialog, select, input[type=text], input[type=number]")) return true;
  if (control.matches("input[type=range]")) return key.startsWith("Arrow");
  return control.matches("button, summary, input") && (key === " " || key === "Enter");
}

// A shortcut is [keys, description, action]. The action gets its key's place, and the event.
function startKeys(own) {
  const help = () => byId("keys").showModal();
  const shortcuts = [
    ...own,
    ...PLAYER_KEYS,
    [["z"], "Undo", undo],
    [["s"], "Save the marks", saveMarks],
    [["?"], "This list", help],
  ];
  const list = byId("keys").querySelector("dl");
  for (const [keys, description] of shortcuts) {
    const term = add(list, "dt");
    const shown = keys.length > 4 ? [`${keys[0]}–${keys.at(-1)}`] : keys;
    for (const key of shown) add(term, "kbd", keyName(key));
    add(list, "dd", description);
  }
  byId("help").onclick = help;

  let isByPointer = false;
  addEventListener("keydown", (event) => {
    isByPointer = false;
    const key = event.key?.length === 1 ? event.key.toLowerCase() : (event.key ?? "");
    if (isTakenBy(event.target, key)) {
      const isDone = key === "Escape" || (key === "Enter" && !event.target.form);
      if (isDone && !event.isComposing && event.target.matches("input")) event.target.blur();
      return;
    }
    // Ctrl or Command go with Z and S by habit. With other keys they are the browser's.
    if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z" && key !== "s")) return;
    const [keys, , action] = shortcuts.find(([keys]) => keys.includes(key)) ?? [];
    if (!action) return;
    event.preventDefault();
    action(keys.indexOf(key), event);
  });
  // A control that was clicked gives the focus up, or Space would press it again.
  addEventListener("pointerdown", () => (isByPointer = true));
  const release = (selector) => (event) => isByPointer && event.target.closest(selector)?.blur();
  addEventListener("click", release("button, summary, canvas, [type=checkbox], [type=range]"));
  addEventListener("change", release("select"));
}
