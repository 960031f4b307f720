// Generic elements. Strings become text nodes: no module parses the user's text as HTML.

const LIST_INCREMENT = 100;

export const getElement = (id) => document.getElementById(id);
export const formatNumber = new Intl.NumberFormat("en").format;
export const formatScore = (percentage) => (percentage / 100).toFixed(2);

export function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Return a list of the first `initialCount` items, with a button that appends more. */
export function createIncrementalList(items, initialCount, noun, createItem) {
  const list = createElement("ul");
  const button = createElement("button", { className: "text-button more" });
  const appendItems = (count) => {
    const elements = items.slice(list.children.length, list.children.length + count).map(createItem);
    list.append(...elements);
    const remainingCount = items.length - list.children.length;
    button.hidden = !remainingCount;
    button.textContent =
      remainingCount > LIST_INCREMENT
        ? `Show ${LIST_INCREMENT} more of ${formatCount(remainingCount, noun)}`
        : `Show ${formatCount(remainingCount, `more ${noun}`)}`;
    return elements;
  };
  button.onclick = () => appendItems(LIST_INCREMENT)[0].querySelector("a, summary").focus();
  appendItems(initialCount);
  return createElement("div", {}, list, button);
}

/** Fill `container` with page controls, and return a function that sets their page and page count. */
export function createPager(container, onChange) {
  let currentPage = 1;
  const input = createElement("input", { type: "number", min: 1, autocomplete: "off", ariaLabel: "Page number" });
  const total = createElement("span");
  const goToPage = (page) => {
    input.value = Math.min(Math.max(Math.round(page) || currentPage, 1), input.max);
    onChange(input.valueAsNumber);
  };
  const previous = createElement("button", { onclick: () => goToPage(currentPage - 1) }, "Previous");
  const next = createElement("button", { onclick: () => goToPage(currentPage + 1) }, "Next");
  input.onchange = () => goToPage(input.valueAsNumber);
  container.append(previous, createElement("span", {}, "Page ", input, total), next);
  return (page, pageCount) => {
    input.value = currentPage = page;
    input.max = pageCount;
    total.textContent = ` of ${formatNumber(pageCount)}`;
    previous.ariaDisabled = page === 1; // `disabled` would drop the keyboard focus
    next.ariaDisabled = page === pageCount;
    container.hidden = pageCount <= 1;
  };
}
