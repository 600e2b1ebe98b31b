// The top of the page: totals, and the table of phases.
/* global byId, make, link, bar, count, counted, percent, kibibytes, largest, usedBytes */
/* exported showOverview, openingPhase, PhaseTable */
'use strict';

const PHASES_A_PAGE = 200;

function excess({ horizonCycles, lowerBoundCycles }) {
  return horizonCycles - lowerBoundCycles;
}

// By the data-sort of each column's heading.
const SORT_KEYS = {
  phase: (figures) => figures.phase,
  transfers: (figures) => figures.transfers,
  words: (figures) => figures.rowWords,
  bound: (figures) => figures.lowerBoundCycles,
  horizon: (figures) => figures.horizonCycles,
  above: (figures) => excess(figures) / (figures.lowerBoundCycles || 1),
};

// The phase with the most to gain, and why it is that one.
function openingPhase(phases) {
  const best = (better) => phases.reduce((a, b) => (better(b, a) ? b : a));
  const longest = best((a, b) => a.horizonCycles > b.horizonCycles);
  const worst = best((a, b) => (excess(a) - excess(b) || a.horizonCycles - b.horizonCycles) > 0);
  let reason = `Opened at phase ${worst.phase}, which has the most to gain: ` +
    `${counted(excess(worst), 'cycle')} above its bound. The longest is phase ${longest.phase}.`;
  if (worst.horizonCycles === longest.horizonCycles) {
    reason = `Opened at phase ${worst.phase}, the longest.`;
  }
  return { figures: worst, reason };
}

function showTotals({ phases, tiles }) {
  const sum = (key) => phases.reduce((total, phase) => total + phase[key], 0);
  const [horizon, bound] = [sum('horizonCycles'), sum('lowerBoundCycles')];
  const totals = {
    Tiles: count(tiles.length),
    Phases: count(phases.length),
    Transfers: count(sum('transfers')),
    Cycles: count(horizon),
    'Above the bound': percent(horizon - bound, bound),
    'Fullest tile': kibibytes(largest(tiles.map(usedBytes))),
  };
  byId('totals').append(...Object.entries(totals).map(([name, value]) =>
    make('div', make('dt', name), make('dd', value))));
}

function showOverview(overview) {
  const { snapshot, rows, version, phases } = overview;
  document.title = `${snapshot} – xsched report`;
  byId('name').textContent = snapshot;
  byId('origin').textContent = rows === null ? `Scheduled and verified by xsched ${version}`
    : `Rows from ${rows}, verified by xsched ${version}`;
  showTotals(overview);
  byId('repeat-note').hidden = !phases.some((figures) => figures.iterations > 1);
}

class PhaseTable {
  // `go` is given changes to the view.
  constructor(phases, go) {
    Object.assign(this, { phases, go });
    this.longest = largest(phases.map((figures) => figures.horizonCycles));
    this.headings = byId('phases').querySelectorAll('[data-sort]');
    for (const heading of this.headings) {
      const key = heading.dataset.sort;
      const [first, second] = key === 'phase' ? [key, `-${key}`] : [`-${key}`, key];
      heading.replaceChildren(link(heading.textContent,
        () => go({ sort: this.sort === first ? second : first, page: 1 })));
    }
  }

  row(figures) {
    const { phase, label, iterations, horizonCycles: horizon, lowerBoundCycles: bound } = figures;
    const name = make('td', link(String(phase), null),
      iterations > 1 ? make('span.badge', `Repeat ×${iterations}`) : '',
      label ? make('span.label.quiet', label) : '');
    name.title = label;
    const row = make('tr', name,
      ...[figures.transfers, figures.rowWords, bound].map((each) => make('td.spare', count(each))),
      make('td', count(horizon)), make('td', percent(horizon - bound, bound)),
      make('td', bar({ bound, excess: horizon - bound }, this.longest)));
    row.addEventListener('click', () => this.go({ phase }));
    return row;
  }

  sortBy(sort = '') {
    const [key, sign] = sort.startsWith('-') ? [sort.slice(1), -1] : [sort, 1];
    this.sorted = this.phases.slice();
    if (key) this.sorted.sort((a, b) => sign * (SORT_KEYS[key](a) - SORT_KEYS[key](b)));
    for (const heading of this.headings) {
      heading.removeAttribute('aria-sort');
      if (heading.dataset.sort !== key) continue;
      heading.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
    }
  }

  // A table of thousands of rows takes seconds to lay out, so it comes a page at a time.
  list(page) {
    const first = (page - 1) * PHASES_A_PAGE;
    const all = this.phases.length;
    this.listed = this.sorted.slice(first, first + PHASES_A_PAGE);
    const end = first + this.listed.length;
    byId('phases').tBodies[0].replaceChildren(...this.listed.map((figures) => this.row(figures)));
    byId('phases').parentElement.scrollTop = 0;
    const turn = (text, by) => link(text, () => this.go({ page: page + by }));
    byId('pager').hidden = this.listed.length === all;
    byId('pager').replaceChildren(first ? turn('earlier', -1) : '',
      ` ${count(first + 1)} to ${count(end)} of ${count(all)} `, end < all ? turn('later', 1) : '');
  }

  mark(chosen, scroll) {
    const { rows } = byId('phases').tBodies[0];
    for (const other of rows) other.removeAttribute('aria-current');
    const row = rows[this.listed.indexOf(chosen)];
    if (!row) return;
    row.setAttribute('aria-current', 'true');
    const box = byId('phases').parentElement;
    const top = row.offsetTop - box.scrollTop;
    if (scroll && (top < row.offsetHeight || top + row.offsetHeight > box.clientHeight)) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  }

  // Unless the view has a page, it is that of the chosen phase.
  show(view, chosen) {
    const reorder = !this.sorted || view.sort !== this.sort;
    if (reorder) this.sortBy(view.sort);
    const pageOf = (index) => 1 + Math.floor(index / PHASES_A_PAGE);
    const page = Math.min(view.page || pageOf(this.sorted.indexOf(chosen)),
      pageOf(this.phases.length - 1));
    if (reorder || page !== this.page) this.list(page);
    this.mark(chosen, chosen !== this.chosen);
    Object.assign(this, { sort: view.sort, page, chosen });
  }
}
