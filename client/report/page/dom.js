// What every view needs. Text only ever enters the page as text nodes.
/* exported byId, make, link, table, count, counted, percent, hex, kibibytes, colours, blend,
   openCanvas, pointerIn, showTip, tipOnHover, largest, bar, labelled, phaseName, onNumber,
   keepingFocus */
'use strict';

function byId(id) {
  return document.getElementById(id);
}

// `kind` is a tag, perhaps with classes: 'div.bar'.
function make(kind, ...children) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

function link(text, action) {
  const button = make('button.link', text);
  button.addEventListener('click', action);
  return button;
}

function table(kind, headings, rows) {
  const line = (tag, cells) => make('tr', ...cells.map((cell) => make(tag, cell)));
  return make(kind, make('thead', line('th', headings)),
    make('tbody', ...rows.map((row) => line('td', row))));
}

// `parts` maps a class to its size.
function bar(parts, whole) {
  return make('div.bar', ...Object.entries(parts).map(([name, size]) => {
    const part = make(`span.${name}`);
    part.style.width = `${100 * size / (whole || 1)}%`;
    return part;
  }));
}

// Calls `action` with a box's number, or undefined if it is empty, when that is entered: even if
// it is the same as before.
function onNumber(box, action) {
  const enter = () => {
    if (box.reportValidity()) action(box.value === '' ? undefined : box.valueAsNumber);
  };
  box.addEventListener('change', enter);
  box.addEventListener('keydown', ({ key }) => key === 'Enter' && enter());
}

// If `change` removes the element that has the focus, that goes to the link that has taken its
// place, or else to the heading of its card.
function keepingFocus(change) {
  const focused = document.activeElement;
  const card = focused.closest('.card');
  change();
  if (!card || focused.isConnected) return;
  const heir = Array.from(card.querySelectorAll('button.link'))
    .find((button) => button.textContent === focused.textContent) || card.querySelector('h2');
  if (heir.tagName === 'H2') heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

const count = new Intl.NumberFormat('en-US').format;

function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

function percent(part, whole) {
  return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

// A label is isolated, so that one which runs from right to left cannot reorder what follows it.
function labelled(label) {
  return label ? make('span', ' (', make('bdi', label), ')') : '';
}

function phaseName({ phase, label }) {
  return make('span', String(phase), labelled(label));
}

function hex(address) {
  return `0x${address.toString(16)}`;
}

function kibibytes(bytes) {
  return `${(bytes / 1024).toFixed(1)} KiB`;
}

// Unlike Math.max, it takes lists of any length.
function largest(numbers) {
  return numbers.reduce((most, number) => Math.max(most, number), 0);
}

// Gives a function from a name to its colour in the present theme.
function colours() {
  const style = getComputedStyle(document.documentElement);
  return (name) => style.getPropertyValue(`--${name}`).trim();
}

// Gives a function from a share, 0 to 1, to [red, green, blue].
function blend(from, to) {
  const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const [low, high] = [channels(from), channels(to)];
  return (share) => low.map((value, i) => Math.round(value + (high[i] - value) * share));
}

// Clears a canvas, to be drawn in CSS pixels at the screen's resolution.
function openCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return { pen, width, height, colour: colours() };
}

function pointerIn(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

// Empty text hides it.
function showTip(event, text) {
  const tip = byId('tip');
  tip.hidden = !text;
  tip.textContent = text;
  const room = document.documentElement;
  const below = event.clientY + 16;
  const fits = below + tip.offsetHeight < room.clientHeight;
  tip.style.left = `${Math.min(event.clientX + 12, room.clientWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 8}px`;
}

function tipOnHover(canvas, describe) {
  canvas.addEventListener('pointermove',
    (event) => showTip(event, event.buttons ? '' : describe(pointerIn(canvas, event))));
  canvas.addEventListener('pointerleave', (event) => showTip(event, ''));
}
