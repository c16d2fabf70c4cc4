import { now } from "./clock.js";
import { $, chosen } from "./shared.js";

const [WEAKER, AVERAGE, STRONGER, GAP] = [[70, 170, 255], [18, 24, 34], [255, 170, 60], [92, 98, 108]];
const SHADES = Array.from({ length: 256 }, (_, value) => {
  const [far, share] = [value < 128 ? WEAKER : STRONGER, Math.abs(value - 128) / 127];
  return [...(value ? AVERAGE.map((near, i) => near + share * (far[i] - near)) : GAP), 255];
});
const LATE_S = 1;
let drawn = { room: null, end: 0 };

export const waterfallEnd = () => (drawn.room === chosen.room ? drawn.end : 0);

export function imageOf({ rows, columns }) {
  const values = atob(rows);
  const count = values.length / columns;
  const image = new ImageData(count, columns);
  for (let i = 0; i < values.length; i++) {
    const [x, y] = [Math.floor(i / columns), columns - 1 - (i % columns)];
    image.data.set(SHADES[values.charCodeAt(i)], 4 * (y * count + x));
  }
  return image;
}

/** While the dashboard does not answer, the picture still moves on. */
function gapUpToNow() {
  const count = Math.floor((now() - LATE_S - drawn.end) * drawn.rows_per_s);
  const rows = count > 0 ? btoa("\0".repeat(drawn.columns * Math.min(count, $("waterfall").width))) : "";
  return { ...drawn, rows, end: drawn.end + (rows ? count / drawn.rows_per_s : 0) };
}

export function scrollWaterfall({ waterfall = gapUpToNow(), status }) {
  const canvas = $("waterfall");
  canvas.classList.toggle("stale", !status?.signal);
  drawn = { ...waterfall, room: chosen.room };
  if (!waterfall.rows) return;
  const [strip, context] = [imageOf(waterfall), canvas.getContext("2d")];
  context.drawImage(canvas, -strip.width, 0);
  context.putImageData(strip, canvas.width - strip.width, 0);
}
