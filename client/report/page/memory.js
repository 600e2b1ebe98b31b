// Row memory: every tile's table against the budget, and one tile's bytes phase by phase.
/* global byId, make, link, bar, count, counted, percent, kibibytes, largest, phaseName, openCanvas,
   pointerIn, tipOnHover, onNumber */
/* exported Memory, usedBytes */
'use strict';

const MEMORY_MARGIN = { left: 52, top: 8, bottom: 16 };
const MEMORY_PHASES_LISTED = 100;
const HEADROOM = 2.5; // the chart's scale ends at most this far above the fullest tile

function usedBytes(tile) {
  return tile.tableBytes + tile.patchBytes;
}

function unsharedBytes(tile) {
  return tile.unsharedBytes + tile.patchBytes;
}

function sumOfUses(uses) {
  const sum = (key) => uses.reduce((total, use) => total + use[key], 0);
  return { rows: sum('rows'), patches: sum('patches'), saved: sum('saved') };
}

class Memory {
  // `columns` are those of readMemory. `go` is given changes to the view.
  constructor(overview, columns, go) {
    Object.assign(this, { overview, columns, go });
    this.used = overview.tiles.map(usedBytes);
    this.most = largest(this.used);
    const canvas = byId('memory');
    tipOnHover(canvas, (point) => this.describeTile(this.tileAt(point)));
    canvas.addEventListener('click', (event) => {
      const tile = this.tileAt(pointerIn(canvas, event));
      if (tile !== undefined) go({ memory: tile });
    });
    byId('memory-tile').max = this.used.length - 1;
    onNumber(byId('memory-tile'), (tile) => go({ memory: tile }));
    onNumber(byId('budget'), (size) => go({ budget: size && Math.round(1024 * size) }));
  }

  show({ memory: tile = this.used.indexOf(this.most), budget = this.overview.budget }) {
    byId('memory-tile').value = tile;
    byId('budget').value = Number((budget / 1024).toFixed(3));
    if (tile === this.tile && budget === this.budget) return;
    Object.assign(this, { tile, budget });
    const over = this.used.filter((bytes) => bytes > budget).length;
    byId('memory-words').textContent = `Tile ${this.used.indexOf(this.most)} is fullest, with ` +
      `${count(this.most)} bytes: ${percent(this.most, budget)} of the budget.` +
      (over ? ` It is exceeded on ${counted(over, 'tile')}.` : '');
    byId('memory-tile-words').textContent = this.describeTile(tile);
    this.listPhases();
    this.draw();
  }

  tileAt({ x }) {
    const { left } = MEMORY_MARGIN;
    const tile = Math.floor((x - left) / (byId('memory').clientWidth - left) * this.used.length);
    return tile in this.used ? tile : undefined;
  }

  describeTile(tile) {
    if (tile === undefined) return '';
    const saved = unsharedBytes(this.overview.tiles[tile]) - this.used[tile];
    return `Tile ${tile}: ${count(this.used[tile])} bytes, ` +
      `${percent(this.used[tile], this.budget)} of the budget. Sharing saves ${count(saved)}.`;
  }

  // What each phase in which the tile is active costs it, the largest first.
  uses() {
    const { phase, tile, shared, unshared, patches } = this.columns;
    const uses = [];
    for (let i = tile.indexOf(this.tile); i >= 0; i = tile.indexOf(this.tile, i + 1)) {
      uses.push({ figures: this.overview.phases[phase[i]], rows: shared[i], patches: patches[i],
        saved: unshared[i] - shared[i] });
    }
    return uses.sort((a, b) => b.rows + b.patches - a.rows - a.patches);
  }

  listPhases() {
    const { tile } = this;
    const uses = this.uses();
    const bytes = this.overview.tiles[tile];
    const total = { rows: bytes.tableBytes, patches: bytes.patchBytes,
      saved: unsharedBytes(bytes) - usedBytes(bytes) };
    const active = sumOfUses(uses);
    const idle = { rows: total.rows - active.rows, patches: 0, saved: total.saved - active.saved };
    const rest = uses.splice(MEMORY_PHASES_LISTED);
    const widest = largest(uses.map(({ rows, patches, saved }) => rows + patches + saved));
    const row = (name, { rows, patches, saved }, drawn) => make('tr', ...[
      name, count(rows), count(patches), count(saved),
      drawn ? bar({ bound: rows, patches, saved }, widest) : '',
    ].map((cell) => make('td', cell)));
    const named = ({ figures }) => link(phaseName(figures), () =>
      this.go({ phase: figures.phase, tile, transfer: undefined, part: undefined }));
    byId('memory-phases').tBodies[0].replaceChildren(
      ...uses.map((use) => row(named(use), use, true)),
      rest.length ? row(counted(rest.length, 'other'), sumOfUses(rest)) : '',
      idle.rows ? row('idle phases', idle) : '');
    byId('memory-phases').tFoot.replaceChildren(row('Total', total));
  }

  // The budget is on the chart only if it is near, so that the tiles are never a flat line.
  scale() {
    const unshared = largest(this.overview.tiles.map(unsharedBytes));
    const limit = HEADROOM * this.most;
    return Math.max(1, Math.min(unshared, limit), this.budget <= limit ? this.budget : 0);
  }

  draw() {
    const { pen, width, height, colour } = openCanvas(byId('memory'));
    const { left, top, bottom } = MEMORY_MARGIN;
    const { tiles } = this.overview;
    const scale = this.scale();
    const y = (bytes) => height - bottom - (height - top - bottom) * Math.min(1, bytes / scale);
    const step = (width - left) / tiles.length;
    const wide = step > 4 ? step - 1 : Math.ceil(step);
    function plot(name, bytesOf) {
      pen.fillStyle = colour(name);
      tiles.forEach((tile, i) => {
        const tall = bytesOf(tile) ? Math.max(1, y(0) - y(bytesOf(tile))) : 0;
        pen.fillRect(Math.floor(left + i * step), y(0) - tall, wide, tall);
      });
    }
    plot('saved', unsharedBytes);
    plot('route', usedBytes);
    plot('receive', (tile) => tile.tableBytes);
    plot('excess', (tile) => (usedBytes(tile) > this.budget ? usedBytes(tile) : 0));
    pen.fillStyle = colour('ink');
    pen.fillRect(Math.floor(left + (this.tile + 0.5) * step) - 1, 0, 2, top - 2);
    if (this.budget <= scale) {
      for (let x = left; x < width; x += 8) pen.fillRect(x, Math.round(y(this.budget)), 4, 1);
    }
    pen.fillStyle = colour('quiet');
    pen.fillText('tile 0', left, height - 6);
    pen.textAlign = 'right';
    pen.fillText(String(tiles.length - 1), width, height - 6);
    const scaleText = scale < 1024 ? `${Math.round(scale)} B` : kibibytes(scale);
    const budgetY = this.budget <= scale ? y(this.budget) : -Infinity;
    for (const [at, text] of [[y(scale), scaleText], [y(0), '0']]) {
      if (Math.abs(at - budgetY) > 12) pen.fillText(text, left - 5, at);
    }
    if (this.budget <= scale) pen.fillText('budget', left - 5, budgetY);
  }
}
