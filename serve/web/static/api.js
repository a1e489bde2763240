// The page's requests, and their faults in plain words.

const pictureSide = 1024;
const retries = 3;

const headlines = {
  not_scored: "Not scored: the model is not meant for this image.",
  unknown_format: "This file is not an image that can be read.",
  empty: "This file is empty.",
  truncated: "This file is incomplete.",
  corrupt: "This file is damaged.",
  corrupt_pixel_data: "The image in this file is damaged.",
  size_mismatch: "The image in this file is damaged.",
  decoder_failed: "The image in this file could not be decoded.",
  no_pixel_data: "This DICOM file holds no image.",
  unsupported: "This kind of image cannot be read.",
  unsupported_transfer_syntax: "This kind of DICOM file cannot be read.",
  too_large: "This file is too large.",
  no_landmarks: "This model needs landmarks. Add the image's .pts file, under the same name.",
  bad_landmarks: "The landmarks cannot be used.",
  no_pixel_spacing: "The image does not say how large its pixels are.",
  bad_pixel_spacing: "The image's pixel spacing cannot be used.",
  crop_does_not_fit: "The image is too small for this model.",
  overloaded: "The server is busy.",
  unauthorized: "The server needs you to sign in. Reload the page.",
  unknown_model: "The server no longer has this model. Reload the page.",
  unreachable: "The server did not answer.",
};

export function headline(error) {
  return headlines[error.code] ?? "The server could not score this file.";
}

// request never throws: a fault comes back as {error}, like the server's own.
async function request(path, options) {
  try {
    // fetch refuses an address that holds credentials, as the page's may.
    const response = await fetch(new URL(path, location.origin + location.pathname), options);
    const inference = response.headers.get("Server-Timing")?.match(/inference;dur=([\d.]+)/);
    return { ...await response.json(), inference: Number(inference?.[1]) };
  } catch {
    return { error: { code: "unreachable", message: "Check that it is running, and that the file can still be read." } };
  }
}

export function listModels() {
  return request("v1/models");
}

// predict also fetches the model's description, as a reload may have changed its thresholds.
export async function predict(model, body, withPicture) {
  const path = `v1/models/${encodeURIComponent(model)}`;
  const query = withPicture ? `?attention=true&picture=${pictureSide}` : "";
  for (let attempt = 0; ; attempt++) {
    const reply = await request(`${path}/predict${query}`, { method: "POST", body });
    const description = reply.results && await request(path);
    const again = reply.error?.code === "overloaded" || (description && description.version !== reply.version);
    if (!again || attempt === retries) {
      return again && description ? { error: description.error ?? { code: "overloaded", message: "" } } : { ...reply, description };
    }
    await new Promise(resolve => setTimeout(resolve, 1000));
  }
}
