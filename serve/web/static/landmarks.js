// The .pts files that were chosen. Each goes with the image of its name, whichever came first.

const byStem = new Map();
const isLandmarks = file => /\.pts$/i.test(file.name);
const stem = file => file.name.toLowerCase().replace(/\.pts$/, "").replace(/\.(dcm|dicom)$/, "");

// keepLandmarks returns the files that are images.
export function keepLandmarks(files) {
  for (const file of files.filter(isLandmarks)) byStem.set(stem(file), file);
  return files.filter(file => !isLandmarks(file));
}

export function landmarksOf(image) {
  return byStem.get(stem(image));
}

export function bodyFor(image, model) {
  if (!model.preprocess.landmarks || !landmarksOf(image)) return image;
  const form = new FormData();
  for (const file of [image, landmarksOf(image)]) form.append("file", file);
  return form;
}
