// The timeline's upper part: the axis, and all tiles at once. A pixel's shade follows the share of
// its tiles and cycles that is busy, so the picture is fair at any zoom and costs one pass.
/* global byId, count, largest, blend, openCanvas, firstEndingAfter */
/* exported drawSummary, summaryShareAt, ticks, GUTTER */
'use strict';

const GUTTER = 58; // left of the plots, for labels
const AXIS_HEIGHT = 18;
const PANEL_HEIGHT = 60;
const PANEL_PITCH = 66;

function ticks({ from, span, plotWidth }) {
  const least = Math.max(1, span * 90 / plotWidth);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
  const list = [];
  for (let cycle = Math.ceil(from / step) * step; cycle <= from + span; cycle += step) {
    list.push(cycle);
  }
  return list;
}

// Adds to each pixel how much of it the tile's intervals cover. Those with no gap go as one.
function cover(pixels, lane, tile, { from, span }) {
  const scale = (pixels.length - 1) / span;
  const { start, items } = lane;
  const stop = Math.min(lane.first[tile + 1], firstEndingAfter(lane, tile, from + span) + 1);
  for (let i = firstEndingAfter(lane, tile, from); i < stop && start[i] < from + span; i++) {
    const left = Math.max(0, (start[i] - from) * scale);
    while (i + 1 < stop && start[i] + items[i] === start[i + 1]) i++;
    const right = Math.min(span, start[i] + items[i] - from) * scale;
    const last = Math.floor(right);
    pixels[Math.floor(left)] -= left % 1;
    for (let x = Math.floor(left); x < last; x++) pixels[x] += 1;
    pixels[last] += right - last;
  }
}

function busyShares(view, lanes) {
  const { order, plotWidth } = view;
  const bands = Math.min(order.length, PANEL_HEIGHT);
  const shares = new Float32Array(bands * plotWidth);
  for (let band = 0; band < bands; band++) {
    const tiles = order.slice(Math.floor(band * order.length / bands),
      Math.floor((band + 1) * order.length / bands));
    const pixels = new Float32Array(plotWidth + 1);
    for (const tile of tiles) lanes.forEach((lane) => cover(pixels, lane, tile, view));
    for (let x = 0; x < plotWidth; x++) shares[band * plotWidth + x] = pixels[x] / tiles.length;
  }
  return shares;
}

// The busiest pixel gets the full colour, or one hot tile among many would not show.
function paintPanel(view, lanes, shade) {
  const shares = busyShares(view, lanes);
  const most = largest(shares) || 1;
  const shades = Array.from({ length: 256 }, (_, level) => [...shade(level / 255), 255]);
  const palette = new Uint32Array(Uint8Array.from(shades.flat()).buffer);
  const image = new ImageData(view.plotWidth, shares.length / view.plotWidth);
  const out = new Uint32Array(image.data.buffer);
  for (let i = 0; i < out.length; i++) {
    out[i] = palette[Math.max(0, Math.round(255 * shares[i] / most))];
  }
  const canvas = Object.assign(document.createElement('canvas'),
    { width: image.width, height: image.height });
  canvas.getContext('2d').putImageData(image, 0, 0);
  return canvas;
}

// Scrolling moves only the marker, so the panels are kept until `view.panels` is cleared.
function drawSummary(view, firstShare, lastShare) {
  const { pen, width, colour } = openCanvas(byId('summary'));
  const { receives, sends, lent } = view.schedule;
  pen.fillStyle = colour('quiet');
  pen.fillText('cycle', 0, 7);
  for (const cycle of ticks(view)) {
    const x = Math.round(view.x(cycle));
    pen.fillRect(x, 2, 1, AXIS_HEIGHT - 2);
    if (x + 4 + pen.measureText(count(cycle)).width < width) pen.fillText(count(cycle), x + 4, 7);
  }
  if (!view.order.length) return;
  const sendShade = blend(colour('page'), colour('send'));
  view.panels = view.panels || [
    paintPanel(view, [receives], blend(colour('page'), colour('receive'))),
    // A few senders can keep every receiver busy, so small shares must show.
    paintPanel(view, [sends, lent], (share) => sendShade(Math.sqrt(share))),
  ];
  pen.imageSmoothingEnabled = false;
  view.panels.forEach((panel, i) => {
    const top = AXIS_HEIGHT + i * PANEL_PITCH;
    pen.drawImage(panel, GUTTER, top, view.plotWidth, PANEL_HEIGHT);
    pen.fillStyle = colour('quiet');
    pen.fillText('all', 0, top + PANEL_HEIGHT / 2 - 7);
    pen.fillText(i ? 'sends' : 'receives', 0, top + PANEL_HEIGHT / 2 + 7);
    pen.fillStyle = colour('ink');
    pen.fillRect(GUTTER - 5, top + firstShare * PANEL_HEIGHT, 3,
      Math.max(3, (lastShare - firstShare) * PANEL_HEIGHT));
  });
}

// How far down the list of tiles a height in the summary is, from 0 to 1.
function summaryShareAt(y) {
  return Math.min(1, Math.max(0, y - AXIS_HEIGHT) % PANEL_PITCH / PANEL_HEIGHT);
}
