// The picture, the box that was scored, and the attention map over it.
import { byId, setPercent } from "./dom.js";

// The colours of dicomio/heatmap, from least attention to most. At the slider's middle they are about as opaque as there.
const ramp = [[60, 20, 200, 0], [150, 30, 200, 132], [240, 60, 90, 189], [255, 150, 0, 227], [255, 240, 0, 255]];

export function showFrame(result, position, frames) {
  byId("viewer").hidden = !result?.picture;
  if (!result?.picture) return;
  const [width, height] = result.size;
  const [left, top, right, bottom] = result.box ?? [0, 0, 0, 0];
  const image = byId("image");
  image.style.setProperty("--aspect", width / height);
  setPercent(image, "--left", left / width);
  setPercent(image, "--top", top / height);
  setPercent(image, "--width", (right - left) / width);
  setPercent(image, "--height", (bottom - top) / height);
  byId("picture").src = result.picture;
  byId("box").hidden = !result.box;

  byId("frames").hidden = frames < 2;
  Object.assign(byId("frame"), { max: frames - 1, value: position });
  byId("frame").labels[0].textContent = result.hip ? "Hip" : "Frame";
  byId("frame-number").value = byId("frame").ariaValueText = result.hip ?? `${position + 1} of ${frames}`;

  byId("map").hidden = byId("overlay").hidden = !result.attention;
  if (result.attention) drawMap(result.attention);
  showOpacity();
}

export function showOpacity() {
  const percent = byId("opacity").value;
  byId("map").style.opacity = percent / 100;
  byId("opacity-number").value = `${percent}%`;
}

// drawMap gives each patch one pixel, which the browser enlarges bilinearly.
function drawMap(rows) {
  const weights = rows.flat();
  const least = weights.reduce((a, b) => Math.min(a, b));
  const range = weights.reduce((a, b) => Math.max(a, b)) - least;
  const pixels = weights.flatMap(weight => colour(range > 0 ? (weight - least) / range : 0));
  const canvas = Object.assign(byId("map"), { width: rows.length, height: rows.length });
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(pixels), rows.length), 0, 0);
}

function colour(level) {
  const position = level * (ramp.length - 1);
  const below = Math.min(Math.floor(position), ramp.length - 2);
  return ramp[below].map((channel, index) => channel + (position - below) * (ramp[below + 1][index] - channel));
}
