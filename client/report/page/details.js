// The panel that describes the selected message or tile.
/* global byId, make, link, table, count, counted, hex, receivesOf, messageWords, accountFor,
   describeAccount */
/* exported showDetails */
'use strict';

function cycleRange(start, end) {
  return `${start}..${end}`;
}

// The tile's instructions that `wanted` takes, up to the cycle `until`.
function listing(schedule, tile, until, wanted) {
  const rows = [];
  for (const each of schedule.instructions(tile)) {
    if (each.start > until) break;
    if (!wanted(each)) continue;
    const words = Array.from(each.words, (word) => word.toString(16).padStart(8, '0'));
    rows.push([String(each.offset), words.join(' '), each.name, cycleRange(each.start, each.end)]);
  }
  return table('table.code', ['Offset', 'Words', 'Instruction', 'Cycles'], rows);
}

function sendListing(schedule, message) {
  const { tile, start, items } = schedule.sends;
  const end = start[message] + items[message];
  return listing(schedule, tile[message], end,
    (each) => each.start >= start[message] && each.start < end);
}

// Those with a control on one of the cycles at which a receive can have one: X and X + n for the
// mux, and P, with F and F + n if it is paired, for the rest.
function receiveListing(schedule, receive) {
  const { receives, sends, tiles } = schedule;
  const [tile, write] = [receives.tile[receive], receives.start[receive]];
  const items = receives.items[receive];
  const paired = sends.paired[receives.message[receive]];
  const select = write - tiles[tile].lag - paired;
  const muxes = [select, select + items];
  const pics = paired ? [write - 2, write, write - 2 + items] : [write];
  return listing(schedule, tile, write + items, ({ name, start, end }) =>
    (name === 'delayxpic' && muxes.includes(end)) || (name === 'delaypic' && pics.includes(end)) ||
    (name.startsWith('sendpic') && [...muxes, ...pics].includes(start + 1)));
}

function endpoints(schedule, message, choose) {
  const { sends, receives } = schedule;
  const row = (role, lane, i, more) => [
    role, link(String(lane.tile[i]), () => choose({ tile: lane.tile[i], message, ...more })),
    String(lane.transfer[i]), hex(lane.address[i]),
    cycleRange(lane.start[i], lane.start[i] + lane.items[i]),
  ];
  return table('table.endpoints', ['', 'Tile', 'Transfer', 'Address', 'Cycles'], [
    row('source', sends, message),
    ...Array.from(receivesOf(schedule, message),
      (receive) => row('receiver', receives, receive, { receive })),
  ]);
}

function describeMessage(schedule, { message, receive }, choose) {
  const { sends, receives } = schedule;
  const listeners = receivesOf(schedule, message);
  const shown = receive === undefined ? listeners[0] : receive;
  const moves = sends.movedAddress.subarray(sends.firstMove[message], sends.firstMove[message + 1]);
  const summary = `A message of ${counted(messageWords(schedule, message), 'word')} ` +
    `(${sends.paired[message] ? 'Paired64' : 'Word32'}) from tile ${sends.tile[message]} to ` +
    (listeners.length > 1 ? `${count(listeners.length)} tiles.` : `tile ${sends.peer[message]}.`) +
    (moves.length ? ` Later iterations send from ${Array.from(moves, hex).join(', ')}.` : '');
  const ends = endpoints(schedule, message, choose);
  const code = [
    make('h3', `Sent by tile ${sends.tile[message]}`), sendListing(schedule, message),
    make('h3', `Received by tile ${receives.tile[shown]}`), receiveListing(schedule, shown),
  ];
  return [
    `Transfer ${receive === undefined ? sends.transfer[message] : receives.transfer[receive]}`,
    make('p', summary),
    ...(listeners.length > 4 ? [...code, make('h3', 'Source and receivers'), ends]
      : [ends, ...code]),
  ];
}

function describeTile(schedule, tile) {
  const { rowWords, finish, horizon, tiles } = schedule;
  return [
    `Tile ${tile}`,
    make('p', `Physical tile ${tiles[tile].physical}. Its row has ` +
      `${counted(rowWords[tile] || 1, 'word')} and lasts ${counted(finish[tile], 'cycle')}.`),
    describeAccount(accountFor(schedule, tile, 'rx'), horizon, 'Receive port'),
    describeAccount(accountFor(schedule, tile, 'tx'), horizon, 'Send port'),
  ];
}

function showDetails(schedule, selection, choose) {
  let parts = ['Selection', make('p.quiet', 'Click a message for its source, receivers, ' +
    'addresses and instructions, or a tile for where its cycles go.')];
  if ('message' in selection) parts = describeMessage(schedule, selection, choose);
  else if ('tile' in selection) parts = describeTile(schedule, selection.tile);
  byId('details-title').textContent = parts[0];
  byId('details').replaceChildren(...parts.slice(1));
  byId('details').scrollTop = 0;
}
