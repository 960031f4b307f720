// A snippet's text, in which each mention is an underlined link to its entity.
import { createElement } from "./dom.js";
import { createLink, describeEntity, getEntityState } from "./links.js";

const LEVEL_HEIGHT = 4; // in pixels, between the underlines of overlapping mentions
const mentionsByLink = new WeakMap();

/** Yield each range between two mention boundaries, with the mention or undefined on each underline level. */
function* iterateSegments(mentions, start, end) {
  const mentionsByStart = Map.groupBy(mentions.toSorted((a, b) => b.end - a.end), (mention) => mention.start);
  const offsets = [...new Set([start, end, ...mentions.flatMap((mention) => [mention.start, mention.end])])].sort((a, b) => a - b);
  let levels = [];
  for (const [index, offset] of offsets.slice(0, -1).entries()) {
    levels = levels.map((mention) => (mention?.end > offset ? mention : undefined));
    for (const mention of mentionsByStart.get(offset) ?? []) {
      levels[levels.includes(undefined) ? levels.indexOf(undefined) : levels.length] = mention;
    }
    yield [offset, offsets[index + 1], levels];
  }
}

function createMentionLink(text, levels) {
  const mentions = levels.filter(Boolean);
  const { entity } = mentions.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
  const link = createLink("mention", getEntityState(entity), text);
  link.title = describeEntity(entity);
  link.style.paddingBottom = `${2 + LEVEL_HEIGHT * levels.findLastIndex(Boolean)}px`;
  link.style.backgroundImage = mentions.map(({ entity: { type } }) => `linear-gradient(${type.color}, ${type.color})`).join();
  link.style.backgroundPosition = mentions.map((mention) => `0 calc(1.15em + ${LEVEL_HEIGHT * levels.indexOf(mention)}px)`).join();
  mentionsByLink.set(link, mentions);
  return link;
}

/** Return a paragraph of the snippet's code points from `start` to `end`, with "…" where it is cut. */
export function createSentence(snippet, start = 0, end = Infinity) {
  const characters = Array.from(snippet.text); // offsets count code points, as in Python
  const paragraph = createElement("p", { className: "sentence", dir: "auto" }, start > 0 ? "…" : "");
  const mentions = snippet.mentions.filter((mention) => mention.start >= start && mention.end <= end);
  let levelCount = 1;
  for (const [from, to, levels] of iterateSegments(mentions, Math.max(start, 0), Math.min(end, characters.length))) {
    const text = characters.slice(from, to).join("");
    if (levels.some(Boolean)) paragraph.append(createMentionLink(text, levels));
    else paragraph.append(to === characters.length ? text.trimEnd() : text);
    levelCount = Math.max(levelCount, levels.length);
  }
  if (end < characters.length) paragraph.append("…");
  paragraph.style.setProperty("--max-level", levelCount - 1);
  return paragraph;
}

/** Highlight the arguments of `triple` and their anaphors in `container`, or nothing if it is null. */
export function highlightArguments(container, triple) {
  for (const link of container.querySelectorAll(".mention")) {
    for (const role of ["subject", "object"]) {
      link.classList.toggle(role, mentionsByLink.get(link).some((mention) => mention === triple?.[role] || mention === triple?.[`${role}Anaphor`]));
    }
  }
}
