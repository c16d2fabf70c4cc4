import { $ } from "./shared.js";

const [WEAKER, AVERAGE, STRONGER] = [[70, 170, 255], [18, 24, 34], [255, 170, 60]];
const SHADES = Array.from({ length: 256 }, (_, value) => {
  const [far, share] = [value < 128 ? WEAKER : STRONGER, Math.abs(value - 128) / 127];
  return value ? [...AVERAGE.map((near, i) => near + share * (far[i] - near)), 255] : [60, 60, 60, 255];
});

export function scrollWaterfall({ rows, columns }) {
  const values = atob(rows);
  const count = values.length / columns;
  if (!count) return;
  const strip = new ImageData(count, columns);
  for (let i = 0; i < values.length; i++) {
    const [x, y] = [Math.floor(i / columns), columns - 1 - (i % columns)];
    strip.data.set(SHADES[values.charCodeAt(i)], 4 * (y * count + x));
  }
  const canvas = $("waterfall");
  const context = canvas.getContext("2d");
  context.drawImage(canvas, -count, 0);
  context.putImageData(strip, canvas.width - count, 0);
}
