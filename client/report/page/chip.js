// The map of the chip: a cell for each tile, in its physical line and place.
/* global byId, count, counted, percent, blend, largest, openCanvas, pointerIn, tipOnHover,
   receivesOf, firstEndingAfter */
/* exported Chip */
'use strict';

const CHIP_COLUMNS = 64;
const CHIP_LINES = 23;

// The cycles in which a tile receives while `lane` is busy too.
function overlap(receives, lane, tile) {
  let cycles = 0;
  for (let i = lane.first[tile]; i < lane.first[tile + 1]; i++) {
    const [start, end] = [lane.start[i], lane.start[i] + lane.items[i]];
    for (let j = firstEndingAfter(receives, tile, start);
      j < receives.first[tile + 1] && receives.start[j] < end; j++) {
      cycles += Math.min(end, receives.start[j] + receives.items[j]) -
        Math.max(start, receives.start[j]);
    }
  }
  return cycles;
}

// The cycles in which each tile neither sends nor receives.
function idleCycles({ horizon, received, sent, receives, sends, lent }) {
  return received.map((load, tile) =>
    horizon - load - sent[tile] + overlap(receives, sends, tile) + overlap(receives, lent, tile));
}

class Chip {
  constructor(tiles, chooseTile) {
    this.tiles = tiles;
    const canvas = byId('chip');
    canvas.addEventListener('click', (event) => {
      const tile = this.tileAt(pointerIn(canvas, event));
      if (tile >= 0) chooseTile(tile);
    });
    tipOnHover(canvas, (point) => this.describe(this.tileAt(point)));
  }

  // `measure` is one of the values of the box of that name.
  show(schedule, selection, measure) {
    if (schedule !== this.schedule || measure !== this.measure) {
      this.values = measure === 'idle' ? idleCycles(schedule) : schedule[measure];
      this.most = largest(this.values);
      this.least = Math.min(...this.values);
      byId('least').textContent = count(this.least);
      byId('most').textContent = counted(this.most, 'cycle');
    }
    Object.assign(this, { schedule, selection, measure });
    this.draw();
  }

  tileAt({ x, y }) {
    const { clientWidth, clientHeight } = byId('chip');
    const physical = CHIP_COLUMNS * Math.floor(y / clientHeight * CHIP_LINES) +
      Math.floor(x / clientWidth * CHIP_COLUMNS);
    return this.tiles.findIndex((tile) => tile.physical === physical);
  }

  describe(tile) {
    return tile < 0 ? '' : `Tile ${tile}: ${counted(this.values[tile], 'cycle')}, ` +
      `${percent(this.values[tile], this.schedule.horizon)} of the phase`;
  }

  draw() {
    const { pen, width, height, colour } = openCanvas(byId('chip'));
    const [across, down] = [width / CHIP_COLUMNS, height / CHIP_LINES];
    const cell = (tile) => [this.tiles[tile].physical % CHIP_COLUMNS * across,
      Math.floor(this.tiles[tile].physical / CHIP_COLUMNS) * down, across - 0.7, down - 0.7];
    const shade = blend(colour('least'), colour('most'));
    pen.globalAlpha = 'message' in this.selection ? 0.45 : 1;
    this.values.forEach((value, tile) => {
      const share = this.most > this.least ? (value - this.least) / (this.most - this.least) : 0.5;
      pen.fillStyle = `rgb(${shade(share)})`;
      pen.fillRect(...cell(tile));
    });
    const { message, tile } = this.selection;
    const { sends, receives } = this.schedule;
    pen.globalAlpha = 1;
    pen.lineWidth = 2;
    pen.strokeStyle = colour('send');
    if (message !== undefined) {
      pen.fillStyle = colour('ink');
      for (const i of receivesOf(this.schedule, message)) pen.fillRect(...cell(receives.tile[i]));
      pen.fillStyle = colour('send');
      pen.fillRect(...cell(sends.tile[message]));
      pen.strokeRect(...cell(sends.tile[message]));
    } else if (tile !== undefined) {
      pen.strokeRect(...cell(tile));
    }
  }
}
