// The strip under the figures: a stretch of time with the playhead, and a range with two handles.

const RULER_HEIGHT = 20;
const HANDLE_REACH = { mouse: 8, pen: 12, touch: 20 };
const LEAST_DRAG = 4;
// The range under the pointer. It becomes a mark's only when the pointer lets go.
let draggedRange = null;

const shownRange = () => draggedRange ?? subject.range();

function stripPlace(frame) {
  const [from, to] = subject.window();
  return 6 + ((frame - from) / (to - from)) * (byId("strip").clientWidth - 12);
}

function stripFrame(event) {
  const frame = (event.offsetX - stripPlace(0)) / (stripPlace(1) - stripPlace(0));
  return clamp(frame, ...subject.window());
}

function drawStrip() {
  const { pen, width, height } = surface(byId("strip"));
  const [x, range] = [stripPlace, shownRange()];
  const body = height - RULER_HEIGHT;
  box(pen, colours.page, 0, RULER_HEIGHT, width, body, 6);
  drawTimes(pen, subject.window(), subject.track().fps, x, 13);
  const [left, right] = range?.map(x) ?? [];
  if (range) box(pen, `${subject.rangeColour()}26`, left, RULER_HEIGHT, right - left, body);
  subject.paint(pen, x, RULER_HEIGHT, height);
  for (const end of range ? [left, right] : []) {
    line(pen, subject.rangeColour(), 2, end, RULER_HEIGHT + 1, end, height - 1);
    box(pen, subject.rangeColour(), end - 4, RULER_HEIGHT + body / 2 - 13, 8, 26, 4);
  }
  const head = x(player.frame + 0.5);
  line(pen, colours.ink, 1.5, head, RULER_HEIGHT - 4, head, height);
  box(pen, colours.ink, head - 4, RULER_HEIGHT - 7, 8, 8, 4);
}

// 0 for the range's start, 1 for its stop, or -1.
function handleAt(event) {
  const range = event.offsetY > RULER_HEIGHT && subject.range();
  const gaps = range ? range.map((end) => Math.abs(stripPlace(end) - event.offsetX)) : [];
  const nearest = Math.min(...gaps);
  return nearest <= (HANDLE_REACH[event.pointerType] ?? 8) ? gaps.indexOf(nearest) : -1;
}

function startStrip() {
  const strip = byId("strip");
  const selects = (event) => subject.select && event.offsetY > RULER_HEIGHT;
  // `anchor` is the end of the range that stays, or null in a drag that scrubs.
  let drag = null;
  strip.onpointerdown = (event) => {
    if (event.button) return;
    strip.setPointerCapture(event.pointerId);
    const [handle, frame] = [handleAt(event), stripFrame(event)];
    const fresh = selects(event) ? Math.round(frame) : null;
    const anchor = handle < 0 ? fresh : subject.range()[1 - handle];
    drag = { x: event.offsetX, anchor, isNew: handle < 0 };
    scrubTo(Math.floor(frame));
  };
  strip.onpointermove = (event) => {
    if (!drag) {
      const idle = selects(event) ? "crosshair" : "pointer";
      strip.style.cursor = handleAt(event) < 0 ? idle : "col-resize";
    } else if (drag.anchor === null) {
      scrubTo(Math.min(Math.floor(stripFrame(event)), Math.ceil(subject.window()[1]) - 1));
    } else if (draggedRange || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG) {
      const end = Math.round(stripFrame(event));
      if (end === drag.anchor) return;
      draggedRange = [Math.min(end, drag.anchor), Math.max(end, drag.anchor)];
      scrubTo(end > drag.anchor ? end - 1 : end);
    }
  };
  strip.onpointerup = (event) => {
    const [range, ended] = [draggedRange, drag];
    draggedRange = drag = null;
    if (range) (ended.isNew ? subject.select : subject.setRange)(range);
    else if (ended) subject.click?.(stripFrame(event), strip.clientHeight - event.offsetY);
  };
  strip.onpointercancel = () => {
    draggedRange = drag = null;
    redraw();
  };
}
