// The timeline's lower part: a row for each tile, with its receives above its sends. Only the rows
// in sight are drawn.
/* global byId, openCanvas, firstEndingAfter, receivesOf, ticks, GUTTER */
/* exported drawLanes, laneHit, ROW_HEIGHT */
'use strict';

const ROW_HEIGHT = 20;
const LANE_HEIGHT = 7;
const RECEIVE_TOP = 2;
const SEND_TOP = 10;

// The shade changes with the peer, which shows the streams. Messages too narrow to tell apart are
// drawn as one, so a row costs at most a few rectangles a pixel.
function drawLane(pen, view, lane, tile, top, shades) {
  let run = null;
  const flush = () => {
    if (!run) return;
    pen.fillStyle = shades[run.shade];
    pen.fillRect(run.left, top, Math.max(0.5, run.right - run.left), LANE_HEIGHT);
  };
  const end = view.from + view.span;
  for (let i = lane.first[tile], shade = 0; i < lane.first[tile + 1] && lane.start[i] < end; i++) {
    if (i > lane.first[tile] && lane.peer[i] !== lane.peer[i - 1]) shade ^= 1;
    if (lane.start[i] + lane.items[i] <= view.from) continue;
    const left = Math.max(GUTTER, view.x(lane.start[i]));
    const edge = view.x(Math.min(end, lane.start[i] + lane.items[i]));
    const right = edge - left > 5 ? edge - 1 : edge;
    if (run && left - run.right < 0.3 && (shade === run.shade || right - run.left < 1.5)) {
      run.right = right;
    } else {
      flush();
      run = { left, right, shade };
    }
  }
  flush();
}

function drawRow({ pen, width, colour }, view, tile, top, marked) {
  const { receives, sends, lent } = view.schedule;
  if (marked) {
    pen.fillStyle = colour('chosen');
    pen.fillRect(0, top, width, ROW_HEIGHT - 1);
  }
  pen.fillStyle = colour(marked ? 'ink' : 'quiet');
  pen.fillText(`tile ${tile}`, 2, top + ROW_HEIGHT / 2);
  drawLane(pen, view, receives, tile, top + RECEIVE_TOP,
    [colour('receive'), colour('receive-other')]);
  drawLane(pen, view, sends, tile, top + SEND_TOP, [colour('send'), colour('send-other')]);
  drawLane(pen, view, lent, tile, top + SEND_TOP, [colour('lent'), colour('lent')]);
}

// Outlines a message at both ends, and joins them.
function drawMessage({ pen, width, height, colour }, view, message, rowTop) {
  const { sends, receives } = view.schedule;
  const box = (lane, i, offset) => [view.x(lane.start[i]), rowTop(lane.tile[i]) + offset,
    view.x(lane.start[i] + lane.items[i]) - view.x(lane.start[i]), LANE_HEIGHT];
  const from = box(sends, message, SEND_TOP);
  const targets = Array.from(receivesOf(view.schedule, message),
    (i) => box(receives, i, RECEIVE_TOP));
  pen.beginPath();
  pen.rect(GUTTER - 1, 0, width, height);
  pen.clip();
  pen.strokeStyle = colour('ink');
  pen.globalAlpha = targets.length > 8 ? 0.2 : 0.7;
  pen.beginPath();
  for (const to of targets) {
    pen.moveTo(from[0], from[1] + LANE_HEIGHT / 2);
    pen.lineTo(to[0], to[1] + LANE_HEIGHT / 2);
  }
  pen.stroke();
  pen.globalAlpha = 1;
  pen.lineWidth = 2;
  for (const each of [from, ...targets]) pen.strokeRect(...each);
}

function drawLanes(view, selection, scrollTop) {
  const canvas = openCanvas(byId('lanes'));
  const { pen, height, colour } = canvas;
  pen.fillStyle = colour('line');
  for (const cycle of ticks(view)) pen.fillRect(Math.round(view.x(cycle)), 0, 1, height);
  const rowTop = (tile) => view.rank[tile] * ROW_HEIGHT - scrollTop;
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT));
  for (const tile of view.order.slice(first, first + Math.ceil(height / ROW_HEIGHT) + 1)) {
    drawRow(canvas, view, tile, rowTop(tile), tile === selection.tile);
  }
  if ('message' in selection) drawMessage(canvas, view, selection.message, rowTop);
}

// What is at a point, with y from the top of all rows: nothing, a tile, or a message on a tile.
function laneHit(view, x, y) {
  const tile = view.order[Math.floor(y / ROW_HEIGHT)];
  if (tile === undefined) return {};
  const { receives, sends, lent } = view.schedule;
  const lanes = y % ROW_HEIGHT < SEND_TOP ? [receives] : [sends, lent];
  for (const reach of x < GUTTER ? [] : [0, 2]) {
    for (const lane of lanes) {
      const i = firstEndingAfter(lane, tile, view.cycle(x - reach));
      if (i < lane.first[tile + 1] && lane.start[i] <= view.cycle(x + reach)) {
        return { tile, message: lane.message[i], ...(lane === receives && { receive: i }) };
      }
    }
  }
  return { tile };
}
