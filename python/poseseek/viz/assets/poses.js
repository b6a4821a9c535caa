// Reads poses out of the page's data. Only the bytes of the frames that are drawn are decoded, so
// an hour's recording opens as quickly as a short one.

function bytesOf(base64, from, count) {
  const skipped = Math.floor(from / 3); // four letters hold three bytes
  const text = atob(base64.slice(4 * skipped, 4 * Math.ceil((from + count) / 3)));
  const bytes = new Uint8Array(count);
  for (let at = 0; at < count; at++) bytes[at] = text.charCodeAt(at + from - 3 * skipped);
  return new DataView(bytes.buffer);
}

// Where a value lies in an ascending list, as an index with a fraction.
function placeIn(values, value) {
  if (value <= values[0]) return 0;
  if (value >= values.at(-1)) return values.length - 1;
  let [low, high] = [0, values.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (values[middle] <= value) low = middle;
    else high = middle;
  }
  return low + (value - values[low]) / (values[high] - values[low]);
}

// The reverse of `placeIn`.
function valueAt(values, place) {
  const [before, after] = [values[Math.floor(place)], values[Math.ceil(place)]];
  return before + (after - before) * (place % 1);
}

const covers = ({ frames }, frame) => frames[0] <= frame && frame < frames.at(-1) + 1;

// Each joint's [x, y, z], or NaNs where it is missing. Beside a gap, the nearer step decides.
function poseAt(figure, frame) {
  const { parts } = data.skeletons[figure.skeleton];
  if (!covers(figure, frame)) return parts.map(() => [NaN, NaN, NaN]);
  const step = placeIn(figure.frames, frame);
  const [size, share] = [2 * figure.axes * parts.length, step % 1];
  const [before, after] = [Math.floor(step), Math.ceil(step)].map((index) =>
    bytesOf(figure.poses, index * size, size),
  );
  const read = (bytes, at) => {
    const value = bytes.getInt16(2 * at, true);
    return value === data.missing ? NaN : value / data.unit;
  };
  return parts.map((_, joint) =>
    [0, 1, 2].map((axis) => {
      if (axis >= figure.axes) return 0;
      const [from, to] = [before, after].map((bytes) => read(bytes, joint * figure.axes + axis));
      const between = from + (to - from) * share;
      return Number.isNaN(between) ? (share < 0.5 ? from : to) : between;
    }),
  );
}

const isSeen = ([x]) => !Number.isNaN(x);
