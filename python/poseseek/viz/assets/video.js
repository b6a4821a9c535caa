// The recording's video, which follows the player's clock.

const videoLinks = JSON.parse(byId("videos").textContent);
const video = byId("video");
const USUAL_RATES = [10, 15, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 200, 240];
// A seek makes a playing video stall, so it may drift this many seconds first.
const MOST_DRIFT = 0.12;

function showVideo(track) {
  const link = videoLinks[track];
  byId("footage").hidden = !link;
  if (!link) return video.pause();
  if (video.getAttribute("src") === link) return;
  noteOnVideo("");
  video.hidden = false;
  video.src = link;
}

function noteOnVideo(text) {
  Object.assign(byId("video-note"), { textContent: text, hidden: !text });
}

// Many pose files state no rate, and then theirs is a guess. If the poses fill the video at a
// usual rate, that is the true one.
function videoRate({ fps, frames }) {
  const fills = (rate) => Math.abs(rate * video.duration - frames) < 2 + 0.0012 * frames;
  return fills(fps) || !USUAL_RATES.some(fills) ? fps : frames / video.duration;
}

const hasVideo = () => !byId("footage").hidden && video.readyState > 0 && !video.error;
const isVideoSeeking = () => hasVideo() && video.seeking;

// `speed` is 0 while the player is paused.
function followWithVideo(track, frame, speed) {
  if (!hasVideo()) return;
  const rate = videoRate(track);
  // A quarter of a frame in, so that rounding cannot show the picture before.
  const time = Math.min((frame + 0.25) / rate, video.duration);
  const runs = speed > 0 && time < video.duration - MOST_DRIFT;
  const drift = Math.abs(video.currentTime - time);
  if (!video.seeking && drift > (runs ? MOST_DRIFT * Math.max(speed, 1) : 0.2 / rate)) {
    video.currentTime = time;
  }
  if (!runs) return video.pause();
  video.playbackRate = clamp((speed * track.fps) / rate, 1 / 16, 16);
  // A browser may refuse to play. The seeks above then keep the picture moving.
  if (video.paused) video.play().catch(() => {});
}

function startVideo(redraw) {
  video.onseeked = redraw;
  video.onerror = () => {
    video.hidden = true;
    noteOnVideo(
      `The video ${video.getAttribute("src")} does not play. Keep it where it was beside this ` +
        "page, in a codec that the browser knows, such as H.264.",
    );
  };
  video.onloadedmetadata = () => {
    if (!video.videoWidth) return video.onerror();
    byId("footage").style.setProperty("--shape", video.videoWidth / video.videoHeight);
    redraw();
  };
}
