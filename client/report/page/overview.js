// The top of the page: totals, each phase against its bound, and row memory against the budget.
/* global byId, make, link, count, counted, percent, kibibytes, largest, openCanvas, tipOnHover */
/* exported showOverview, markPhase, drawMemory, bar */
'use strict';

const BUDGET_BYTES = 80 * 1024;
const PHASES_A_PAGE = 200;
const MEMORY_MARGIN = { left: 46, top: 8, bottom: 16 };

// `parts` maps a class to its size.
function bar(parts, whole) {
  return make('div.bar', ...Object.entries(parts).map(([name, size]) => {
    const part = make(`span.${name}`);
    part.style.width = `${100 * size / (whole || 1)}%`;
    return part;
  }));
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
    'Fullest tile': kibibytes(largest(tiles.map((tile) => tile.tableBytes))),
  };
  byId('totals').append(...Object.entries(totals).map(([name, value]) =>
    make('div', make('dt', name), make('dd', value))));
}

function phaseRow(phase, longest, chosen) {
  const { horizonCycles: horizon, lowerBoundCycles: bound } = phase;
  const cells = [
    link(String(phase.phase), null), count(phase.transfers), count(phase.rowWords), count(bound),
    count(horizon), percent(horizon - bound, bound),
    bar({ bound, excess: horizon - bound }, longest),
  ];
  const row = make('tr', ...cells.map((cell) => make('td', cell)));
  if (phase === chosen) row.setAttribute('aria-current', 'true');
  row.addEventListener('click', () => { location.hash = `phase=${phase.phase}`; });
  return row;
}

// A table of thousands of rows takes seconds to lay out, so it comes a page at a time.
function listPhases(phases, chosen, page) {
  const longest = largest(phases.map((phase) => phase.horizonCycles));
  const first = page * PHASES_A_PAGE;
  const shown = phases.slice(first, first + PHASES_A_PAGE);
  byId('phases').tBodies[0].replaceChildren(...shown.map((one) => phaseRow(one, longest, chosen)));
  const turn = (text, by) => link(text, () => listPhases(phases, chosen, page + by));
  byId('pager').hidden = shown.length === phases.length;
  byId('pager').replaceChildren(first ? turn('earlier', -1) : '',
    ` ${count(first + 1)} to ${count(first + shown.length)} of ${count(phases.length)} `,
    first + shown.length < phases.length ? turn('later', 1) : '');
}

function markPhase({ phases }, chosen) {
  const hadFocus = byId('phases').contains(document.activeElement);
  listPhases(phases, chosen, Math.floor(phases.indexOf(chosen) / PHASES_A_PAGE));
  const row = byId('phases').querySelector('[aria-current]');
  if (hadFocus) row.querySelector('button').focus({ preventScroll: true });
  const box = byId('phases').parentElement;
  const top = row.offsetTop - box.scrollTop;
  if (top < row.offsetHeight || top + row.offsetHeight > box.clientHeight) {
    box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }
}

function describeMemory(tiles) {
  const most = largest(tiles.map((tile) => tile.tableBytes));
  const over = tiles.filter((tile) => tile.tableBytes > BUDGET_BYTES).length;
  return `Tile ${tiles.findIndex((tile) => tile.tableBytes === most)} is fullest, with ` +
    `${count(most)} bytes: ${percent(most, BUDGET_BYTES)} of the budget.` +
    (over ? ` It is exceeded on ${counted(over, 'tile')}.` : '');
}

function drawMemory({ tiles }) {
  const { pen, width, height, colour } = openCanvas(byId('memory'));
  const { left, top, bottom } = MEMORY_MARGIN;
  const most = Math.max(BUDGET_BYTES, largest(tiles.map((tile) => tile.unsharedBytes)));
  const y = (bytes) => height - bottom - (height - top - bottom) * bytes / most;
  const step = (width - left) / tiles.length;
  function plot(name, bytesOf) {
    pen.fillStyle = colour(name);
    tiles.forEach((tile, i) => {
      const tall = bytesOf(tile) ? Math.max(1, y(0) - y(bytesOf(tile))) : 0;
      pen.fillRect(Math.floor(left + i * step), y(0) - tall, step > 4 ? step - 1 : Math.ceil(step),
        tall);
    });
  }
  plot('saved', (tile) => tile.unsharedBytes);
  plot('receive', (tile) => tile.tableBytes);
  plot('excess', (tile) => (tile.tableBytes > BUDGET_BYTES ? tile.tableBytes : 0));
  pen.fillStyle = colour('ink');
  for (let x = left; x < width; x += 8) pen.fillRect(x, Math.round(y(BUDGET_BYTES)), 4, 1);
  pen.fillStyle = colour('quiet');
  pen.fillText('tile 0', left, height - 6);
  pen.textAlign = 'right';
  pen.fillText(String(tiles.length - 1), width, height - 6);
  pen.fillText('80 KiB', left - 5, y(BUDGET_BYTES));
  if (y(0) - y(BUDGET_BYTES) > 30) pen.fillText('budget', left - 5, y(BUDGET_BYTES) + 13);
  if (y(0) - y(BUDGET_BYTES) > 12) pen.fillText('0', left - 5, y(0));
}

function showOverview(overview) {
  const { snapshot, rows, version, tiles } = overview;
  document.title = `${snapshot} – xsched report`;
  byId('name').textContent = snapshot;
  byId('origin').textContent = rows === null ? `Scheduled and verified by xsched ${version}`
    : `Rows from ${rows}, verified by xsched ${version}`;
  showTotals(overview);
  byId('memory-words').textContent = describeMemory(tiles);
  tipOnHover(byId('memory'), ({ x }) => {
    const { left } = MEMORY_MARGIN;
    const index = Math.floor((x - left) / (byId('memory').clientWidth - left) * tiles.length);
    return tiles[index] ? `Tile ${index}: ${count(tiles[index].tableBytes)} bytes, ` +
      `or ${count(tiles[index].unsharedBytes)} without sharing` : '';
  });
}
