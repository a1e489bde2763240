// The tables of one frame's scores.
import { byId, element, setPercent } from "./dom.js";

const number = score => score.toFixed(3);

// showScores takes the replies of the chosen model and, perhaps, of those beside it.
export function showScores(replies, frame) {
  const [{ description, results }] = replies;
  const { classes, thresholds } = description;
  byId("scores").replaceChildren(
    head(replies.map(reply => title(reply.description))),
    element("tbody", {}, ...classes.map(name => row(name, replies.map(reply => scoreCell(reply, frame, name))))),
    element("tfoot", {}, row("Inference time", replies.map(timeCell))),
  );
  byId("rule").textContent = (thresholds ? "A class is positive from the white mark, its threshold." : "The class with the highest score is positive.")
    + " A score is not the probability of a disease.";

  const members = results[frame].members;
  byId("ensemble").hidden = !members;
  byId("members").replaceChildren(...members ? [
    head(description.members),
    element("tbody", {}, ...classes.map(name => row(name, description.members.map(member => element("td", {}, number(members[member][name])))))),
  ] : []);
  byId("version").textContent = `Bundle ${description.version}, in ${description.precision} on ${description.device.toUpperCase()}.`
    + (description.pixel_check ? "" : " It has no check on the pixels, so it scores unsuitable images too.");
}

function title({ name, members }) {
  return members ? `${name}, mean of ${members.length}` : name;
}

function head(names) {
  return element("thead", {}, element("tr", {}, ...["Class", ...names].map(name => element("th", { scope: "col" }, name))));
}

function row(name, cells) {
  return element("tr", {}, element("th", { scope: "row" }, name), ...cells);
}

function scoreCell({ results, description }, frame, name) {
  const { scores, positive } = results[frame];
  if (scores?.[name] === undefined) return element("td", {}, "not scored");
  const threshold = description.thresholds?.[name];
  const bar = element("div", { className: threshold === undefined ? "bar" : "bar marked" });
  setPercent(bar, "--score", scores[name]);
  if (threshold !== undefined) {
    setPercent(bar, "--threshold", threshold);
    Object.assign(bar, { role: "img", title: `Threshold ${number(threshold)}` });
  }
  if (!positive.includes(name)) return element("td", {}, number(scores[name]), bar);
  return element("td", { className: "positive" }, number(scores[name]), " ", element("b", {}, "positive"), bar);
}

function timeCell({ inference, results }) {
  const each = inference / results.length;
  return element("td", {}, `${each.toFixed(each < 10 ? 1 : 0)} ms${results.length < 2 ? "" : results[0].hip ? " a hip" : " a frame"}`);
}
