// The list of files, and which of them is shown.
import { headline, listModels, predict } from "./api.js";
import { byId, element } from "./dom.js";
import { bodyFor, keepLandmarks, landmarksOf } from "./landmarks.js";
import { showScores } from "./scores.js";
import { showFrame, showOpacity } from "./viewer.js";

// Each entry is {file, button, summary, frame, replies}, and has no replies while it waits to be scored.
const entries = [];
let shown, models = [], scoring = false;

const chosenModels = () => [...new Set(["model", "other", "third"].map(id => byId(id).value))].filter(Boolean);

function add(files) {
  const first = entries.length;
  const before = entries.map(entry => landmarksOf(entry.file));
  const images = keepLandmarks(files);
  for (const entry of entries.filter((entry, index) => landmarksOf(entry.file) !== before[index])) {
    entry.replies = undefined;
    summarise(entry);
  }
  if (entries.length + images.length === 0) say("The landmarks are kept. Now choose their image.");
  for (const file of images) {
    const entry = { file, frame: 0, summary: element("small") };
    entry.button = element("button", { type: "button", title: file.name, onclick: () => show(entry) }, element("span", {}, file.name), entry.summary);
    byId("files").append(element("li", {}, entry.button));
    entries.push(entry);
    summarise(entry);
  }
  show(entries[first] ?? shown);
  scoreWaiting();
}

// scoreWaiting sends one request at a time, so that the times are those of a lone request.
async function scoreWaiting() {
  if (scoring || models.length === 0) return;
  scoring = true;
  for (let entry; (entry = [shown, ...entries].find(candidate => candidate && !candidate.replies));) {
    const names = chosenModels();
    const landmarks = landmarksOf(entry.file);
    const body = bodyFor(entry.file, models.find(model => model.name === names[0]));
    const replies = [await predict(names[0], body, true)];
    if (names[1] && replies[0].results) replies.push(await predict(names[1], body, false));
    if (String(names) !== String(chosenModels()) || landmarks !== landmarksOf(entry.file)) continue;
    const failed = replies.find(reply => reply.results?.[0].frame === undefined); // a form's failed file has a result with no frame
    entry.replies = failed ? [{ error: failed.error }] : replies;
    entry.frame = Math.min(entry.frame, (replies[0].results?.length ?? 1) - 1);
    summarise(entry);
    if (entry === shown) show(entry);
  }
  scoring = false;
}

function summarise({ replies, summary, button }) {
  const { results, error } = replies?.[0] ?? {};
  button.className = error && !results ? "fault" : "";
  if (!replies) summary.textContent = "Waiting";
  else if (!results) summary.textContent = error.code === "not_scored" ? "Not scored" : "Failed";
  else if (results[0].hip) summary.textContent = results.map(({ hip, positive }) => `${hip}: ${positive ? positive.join(", ") || "negative" : "not scored"}`).join("; ");
  else if (results.length > 1) summary.textContent = `${results.length} frames`;
  else summary.textContent = results[0].positive.join(", ") || "No class is positive";
}

function show(entry) {
  if (!entry) return;
  shown = entry;
  for (const { button } of entries) button.ariaCurrent = button === entry.button;
  const reply = entry.replies?.[0];
  const result = reply?.results?.[entry.frame];
  Object.assign(byId("name"), { textContent: entry.file.name + (result?.hip ? `, ${result.hip} hip` : ""), hidden: false });
  const error = result ? result.error : reply?.error;
  showFrame(result, entry.frame, reply?.results?.length);
  byId("tables").hidden = !result?.scores;
  if (result?.scores) showScores(entry.replies, entry.frame);
  if (error) say(headline(error), error.message, true);
  else say(reply ? "" : "Scoring…");
}

function say(first, detail = "", fault = false) {
  byId("headline").textContent = first;
  byId("detail").textContent = detail;
  byId("message").className = fault ? "fault" : "";
}

// offerOthers lists the models of the chosen one's bundle, and puts the soup beside an ensemble or the reverse.
// A student joins them.
function offerOthers() {
  const chosen = models.find(model => model.name === byId("model").value);
  const others = models.filter(model => model !== chosen && model.version === chosen.version);
  const partner = others.find(model => /(^|\.)soup$/.test(model.name)) ?? others.find(model => model.members);
  const student = others.find(model => /(^|\.)student$/.test(model.name));
  for (const [id, offered] of [["other", partner], ["third", student]]) {
    byId(id).replaceChildren(new Option("nothing", ""), ...others.map(model => new Option(model.name, model.name, false, model === offered)));
  }
}

function scoreAgain() {
  for (const entry of entries) {
    entry.replies = undefined;
    summarise(entry);
  }
  show(shown);
  scoreWaiting();
}

byId("chooser").onchange = ({ target }) => {
  add([...target.files]);
  target.value = ""; // so that the same file can be chosen again
};
byId("model").onchange = () => {
  offerOthers();
  scoreAgain();
};
byId("other").onchange = byId("third").onchange = scoreAgain;
byId("opacity").oninput = showOpacity;
byId("frame").oninput = ({ target }) => show(Object.assign(shown, { frame: target.valueAsNumber }));
document.ondragover = document.ondragleave = document.ondrop = event => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") add([...event.dataTransfer.files]);
};

const list = await listModels();
if (list.error) {
  say(headline(list.error), list.error.message, true);
} else {
  models = list.models;
  byId("model").replaceChildren(...models.map(model => new Option(model.name, model.name, false, model.name === list.default)));
  offerOthers();
  say("Choose an image to see its scores.", `The model tells apart: ${models.find(model => model.name === byId("model").value).classes.join(", ")}.`);
  scoreAgain();
}
