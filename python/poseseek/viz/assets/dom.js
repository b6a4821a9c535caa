"use strict";
// The page's data, and small helpers for its text. Names and labels are only ever set as text.

const byId = (id) => document.getElementById(id);
const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const data = JSON.parse(byId("data").textContent); // content.py describes it

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const highest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0) || 1;
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function clock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const two = (text) => text.padStart(text.includes(".") ? 3 + decimals : 2, "0");
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = two((rounded % 60).toFixed(decimals));
  return hours ? `${hours}:${two(`${minutes}`)}:${rest}` : `${minutes}:${rest}`;
}

function rangeText([start, stop], fps) {
  return `${clock(start / fps, 2)} – ${clock(stop / fps, 2)} · frames ${start}:${stop}`;
}

// Tells screen readers what happened. With `seconds`, everybody sees it for that long.
let statusTimer;
function announce(text, seconds = 0) {
  const status = byId("status");
  status.textContent = text;
  status.classList.toggle("shown", seconds > 0);
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => status.classList.remove("shown"), 1000 * seconds);
}

// Calls `draw` for an element when it comes into view, and keeps the set of those in view.
function watchVisible(draw) {
  const visible = new Set();
  const observer = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      visible[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) draw(target);
    }
  });
  return { observe: (element) => observer.observe(element), drawAll: () => visible.forEach(draw) };
}
