// The clock, and the controls that both kinds of page have: play, speed, turn and a range's ends.
//
// What is played is the `subject`, which has:
//   track(), window(), range()   the track, the frames that the strip shows, and its range or null
//   loop()                       the frames to play over and over, or null to play to the end
//   setRange(range)              called when an end was moved
//   select(range), click(frame, height)   optional: called for a drag and a click on the strip
//   rangeColour(), paint(pen, x, top, bottom), draw()   for the strip, and for all the rest

// `seconds` is the time played in all. `isHeld` tells a pause by scrubbing from one on purpose.
const player = { frame: 0, seconds: 0, isPlaying: false, isHeld: false };
const prefersStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
let subject, animation;

const turnAngle = () => (byId("turn").value * Math.PI) / 180;
const playSpeed = () => (player.isPlaying ? Number(byId("rate").value) : 0);

function redraw() {
  const [track, frame] = [subject.track(), Math.floor(player.frame)];
  subject.draw();
  drawStrip();
  followWithVideo(track, player.frame, playSpeed());
  byId("now").textContent = `${clock(frame / track.fps, 2)} · frame ${frame}`;
  if (player.isPlaying) return; // a screen reader would read out every frame
  byId("strip").setAttribute("aria-valuemax", track.frames - 1);
  byId("strip").setAttribute("aria-valuenow", frame);
}

function showEnds() {
  const [start = "", stop = ""] = subject.range() ?? [];
  Object.assign(byId("start"), { value: start, max: subject.track().frames - 1 });
  Object.assign(byId("stop"), { value: stop, max: subject.track().frames });
}

function seek(frame) {
  player.frame = clamp(frame, 0, subject.track().frames - 1);
  redraw();
}

function scrubTo(frame) {
  if (player.isPlaying) {
    play(false);
    player.isHeld = true;
  }
  seek(frame);
}

const stepBy = (frames) => scrubTo(Math.floor(player.frame) + frames);

function play(on) {
  cancelAnimationFrame(animation);
  Object.assign(player, { isPlaying: on, isHeld: false });
  byId("play").textContent = on ? "Pause" : "Play";
  if (!on) return seek(Math.floor(player.frame));
  if (player.frame >= subject.track().frames - 1) player.frame = 0;
  let before;
  function advance(now) {
    // A tab in the background gets no frames, and should not leap when it comes back.
    const seconds = playSpeed() * Math.min((now - (before ?? now)) / 1000, 0.25);
    const [{ fps, frames }, loop] = [subject.track(), subject.loop()];
    before = now;
    player.seconds += seconds;
    if (!isVideoSeeking()) player.frame += seconds * fps;
    if (loop && !(loop[0] <= player.frame && player.frame < loop[1])) player.frame = loop[0];
    if (player.frame >= frames) return play(false);
    redraw();
    animation = requestAnimationFrame(advance);
  }
  animation = requestAnimationFrame(advance);
}

// Puts the range's start (0) or stop (1) at a frame. If that passes the other end, or there is no
// range yet, the range becomes a second long.
function setEnd(end, frame) {
  const { fps, frames } = subject.track();
  const [old, range] = [subject.range(), [...(subject.range() ?? [Infinity, -Infinity])]];
  range[end] = clamp(frame, end, frames - 1 + end);
  if (old && range[0] < range[1]) return subject.setRange(range);
  range[1 - end] = clamp(range[end] + (end ? -1 : 1) * Math.ceil(fps), 0, frames);
  (subject.select ?? subject.setRange)(range);
}

function startPlayer(played) {
  subject = played;
  readColours();
  startStrip();
  startVideo(redraw);
  byId("play").onclick = () => play(!player.isPlaying);
  byId("turn").oninput = redraw;
  byId("stage").onpointermove = (event) => {
    if (byId("turning").hidden || event.buttons !== 1) return;
    byId("turn").value = ((Number(byId("turn").value) + event.movementX + 540) % 360) - 180;
    redraw();
  };
  [byId("start"), byId("stop")].forEach((field, end) => {
    field.onchange = () => {
      if (Number.isNaN(field.valueAsNumber)) return showEnds();
      setEnd(end, Math.round(field.valueAsNumber));
      scrubTo(subject.range()[end] - end);
    };
  });
  new ResizeObserver(redraw).observe(byId("stage"));
}

// Calls `draw` too when the colours change with the system's theme.
function onNewColours(draw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    readColours();
    draw();
  });
}

const PLAYER_KEYS = [
  [[" "], "Play or pause", () => byId("play").click()],
  [[",", "."], "One frame back or forward", (way) => stepBy(way ? 1 : -1)],
  [
    ["i", "o"],
    "Start or stop at the playhead",
    (end) => setEnd(end, Math.floor(player.frame) + end),
  ],
];
