// The selection, filters and positions. The URL fragment stores each value that is not its default.

const DEFAULT_STATE = {
  entity: "", // the id of the selected entity, or of the selected fact's subject
  relation: "",
  object: "",
  view: "",
  minScore: 0,
  relations: null, // the names that pass the filter, or null for all
  types: null,
  sort: "-count",
  factPage: 1,
  documentPage: 1,
  snippet: -1,
};
export const NO_SELECTION = { entity: "", relation: "", object: "" };
// A notebook's iframe has no URL of its own, and shares its history with the notebook.
const hasUrl = location.protocol !== "about:";
const watchers = [];
export const state = parseFragment();

function parseValue(text, defaultValue) {
  if (text === null) return defaultValue;
  if (typeof defaultValue === "string") return text;
  if (typeof defaultValue === "number") return Number.isFinite(Number(text)) ? Number(text) : defaultValue;
  try {
    return JSON.parse(text).map(String);
  } catch {
    return defaultValue; // the URL was edited or truncated
  }
}

function parseFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(DEFAULT_STATE).map(([key, value]) => [key, parseValue(parameters.get(key), value)]));
}

/** Return the fragment of the current state with `changes`. */
export function formatFragment(changes) {
  const entries = Object.entries({ ...state, ...changes })
    .filter(([key, value]) => value !== DEFAULT_STATE[key])
    .map(([key, value]) => [key, Array.isArray(value) ? JSON.stringify(value) : value]);
  return `#${new URLSearchParams(entries)}`;
}

function applyChanges(changes) {
  const changedKeys = new Set(Object.keys(changes).filter((key) => JSON.stringify(changes[key]) !== JSON.stringify(state[key])));
  Object.assign(state, changes);
  for (const { keys, callback } of watchers) {
    if (keys.some((key) => changedKeys.has(key))) callback();
  }
}

/** Apply `changes`, and replace the current history entry. */
export function setState(changes) {
  applyChanges(changes);
  if (hasUrl) history.replaceState(null, "", formatFragment());
}

/** Apply `changes` in a new history entry. */
export function navigate(changes) {
  if (hasUrl && formatFragment(changes) !== formatFragment()) history.pushState(null, "", formatFragment(changes));
  if (changes.snippet >= 0) state.snippet = -1; // a link scrolls to its snippet even if that is the current one
  applyChanges(changes);
}

/** Call `callback` now, and whenever one of `keys` changes. Watchers run in their order of registration. */
export function watchState(keys, callback) {
  watchers.push({ keys, callback });
  callback();
}

addEventListener("popstate", () => applyChanges(parseFragment()));
