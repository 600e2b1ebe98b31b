// The view is all that the reader has chosen, as one object whose keys are those of the address's
// fragment. A key that is undefined has its default. So a link, a reload and Back are one thing.
/* global counted */
/* exported Address, readView, checkRange, DEFAULT_VIEW */
'use strict';

const DEFAULT_VIEW = { order: 'latest', measure: 'received' };
const WRITE_EVERY_MS = 100; // browsers refuse a page that changes its address much faster
const OURS = true; // the state of a step in the history that the page has written

const WHOLE_NUMBER = /^\d{1,15}$/;
const VIEW_KEYS = {
  phase: WHOLE_NUMBER,
  transfer: WHOLE_NUMBER,
  part: WHOLE_NUMBER,
  tile: WHOLE_NUMBER,
  from: WHOLE_NUMBER,
  to: WHOLE_NUMBER,
  top: WHOLE_NUMBER,
  order: /^(latest|number)$/,
  measure: /^(received|sent|idle|finish)$/,
  sort: /^-?(phase|transfers|words|bound|horizon|above)$/,
  page: WHOLE_NUMBER,
  memory: WHOLE_NUMBER,
  budget: /^[1-9]\d{0,14}$/,
};

// The view in the address, less what is not in the report. That is described in `problems`.
function readView({ phases, tiles }, problems) {
  const view = {};
  for (const [key, text] of new URLSearchParams(location.hash.slice(1))) {
    if (VIEW_KEYS[key] instanceof RegExp && VIEW_KEYS[key].test(text)) {
      view[key] = WHOLE_NUMBER.test(text) ? Number(text) : text;
    } else {
      problems.push(`The address has "${key}=${text}", which means nothing here.`);
    }
  }
  if ('phase' in view && !phases.some(({ phase }) => phase === view.phase)) {
    problems.push(`This report has no phase ${view.phase}.`);
    for (const key of ['phase', 'transfer', 'part', 'tile', 'from', 'to', 'top']) delete view[key];
  }
  for (const key of ['tile', 'memory'].filter((each) => view[each] >= tiles.length)) {
    problems.push(`There is no tile ${view[key]}: the snapshot has ` +
      `${counted(tiles.length, 'tile')}, numbered from 0.`);
    delete view[key];
  }
  return view;
}

// Takes out of the view a range of cycles that the phase lacks, and describes it in `problems`.
function checkRange(view, { phase, horizonCycles }, problems) {
  const { from = 0, to = horizonCycles } = view;
  if (from < Math.min(to, horizonCycles) || !('from' in view || 'to' in view)) return;
  problems.push(`Phase ${phase} has no such range of cycles: it lasts ` +
    `${counted(horizonCycles, 'cycle')}.`);
  delete view.from;
  delete view.to;
}

function fragmentOf(view) {
  const keys = Object.keys(VIEW_KEYS).filter((key) => view[key] !== DEFAULT_VIEW[key]);
  return `#${keys.filter((key) => view[key] !== undefined)
    .map((key) => `${key}=${view[key]}`).join('&')}`;
}

class Address {
  // `followed` is called when the reader changes the address, or goes back or forward.
  constructor(followed) {
    addEventListener('hashchange', () => {
      this.waiting = null;
      followed();
    });
  }

  // Makes a step that Back undoes.
  push(view) {
    this.flush();
    if (fragmentOf(view) !== location.hash) history.pushState(OURS, '', fragmentOf(view));
  }

  // Amends the present step: at once, unless it was amended a moment ago.
  replace(view) {
    this.waiting = fragmentOf(view);
    if (!this.timer) this.writeAndRest();
  }

  writeAndRest() {
    this.timer = this.waiting && setTimeout(() => this.writeAndRest(), WRITE_EVERY_MS);
    this.flush();
  }

  flush() {
    if (this.waiting) history.replaceState(OURS, '', this.waiting);
    this.waiting = null;
  }
}
