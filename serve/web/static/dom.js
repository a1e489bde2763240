export const byId = id => document.getElementById(id);

// element takes text as text, so that a file's or a class's name is never read as markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setPercent(target, variable, share) {
  target.style.setProperty(variable, `${100 * share}%`);
}
