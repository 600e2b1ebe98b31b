// A tile's whole row, in the lines of `submit --dump-tile` (common/inspect/disassemble.c).
/* global byId, hex, counted */
/* exported showCode, wordsText */
'use strict';

const SCTL_PAIRED = 4;
const MUX_NEUTRAL = 0x640;
const MUX_PAIRED = 0x2000;
const PIC_FORMAT = 0x40000;

function wordsText(words) {
  return Array.from(words, (word) => word.toString(16).padStart(8, '0')).join(' ');
}

// Of a send or a sendpicp.
function sourceAddress(word) {
  return (word >>> 3 & 0x3ffff) * (word & SCTL_PAIRED ? 8 : 4);
}

// As common/verify/decode.h. `at` is the cycle of its controls.
function fieldsOf({ name, words: [word, second], start, end }) {
  const sent = { address: sourceAddress(word), sctl: word & 7 };
  switch (name) {
  case 'delaypic': return { pic: word & 0x7ffff, at: end };
  case 'delayxpic': return { mux: word & 0x3fff, at: end };
  case 'send': return sent;
  case 'sendoff': return { sctl: sent.sctl };
  case 'sendpicp': return { ...sent, mux: second >>> 18, pic: second & 0x3ffff, at: start + 1 };
  case 'sendpic':
    if (word & 0x80000) return { pic: word & 0x7ffff, at: start + 1 };
    return { mux: word & 0x1fff | (word & 0x40000 ? MUX_PAIRED : 0), at: start + 1 };
  default: return {};
  }
}

function muxText(mux, ownPhysical, logicalOf) {
  const physical = mux % MUX_PAIRED;
  const paired = mux & MUX_PAIRED;
  const source = logicalOf[paired ? physical ^ ownPhysical & 2 : physical];
  return `listen=${physical === MUX_NEUTRAL ? 'neutral' : source}${paired ? ' paired' : ''}`;
}

function rowLines(schedule, tile) {
  const { tiles } = schedule;
  const logicalOf = [];
  tiles.forEach(({ physical }, logical) => { logicalOf[physical] = logical; });
  const patches = schedule.patches(tile);
  const idle = [{ offset: 0, words: [0x43a00000], name: 'return', start: 0, end: 0 }];
  return Array.from(schedule.rowWords[tile] ? schedule.instructions(tile) : idle, (each) => {
    const { offset, words, name, start, end } = each;
    const { address, sctl, mux, pic, at } = fieldsOf(each);
    return [
      `${String(offset).padStart(5)}  ${wordsText(words).padEnd(17)}  ${name.padEnd(9)}`,
      `cycles=${start}..${end}`,
      address && `address=${hex(address)}`,
      sctl && `sctl=${sctl}`,
      mux >= 0 && muxText(mux, tiles[tile].physical, logicalOf),
      pic < PIC_FORMAT && `pointer=${hex(4 * pic)}`,
      pic >= PIC_FORMAT && `format=${pic - PIC_FORMAT}`,
      at && `at=${at}`,
      patches.has(offset) &&
        `patch=${Array.from(patches.get(offset), (word) => hex(sourceAddress(word))).join(',')}`,
    ].filter(Boolean).join(' ');
  });
}

// `tile` may be undefined.
function showCode(schedule, tile) {
  const title = `The row of tile ${tile} in phase ${schedule.figures.phase}`;
  byId('code-card').hidden = tile === undefined;
  if (tile === undefined || byId('code-title').textContent === title) return;
  const lines = rowLines(schedule, tile);
  byId('code-title').textContent = title;
  byId('code-facts').textContent =
    `${counted(lines.length, 'instruction')} in ${counted(schedule.rowWords[tile] || 1, 'word')}`;
  byId('code').textContent = lines.join('\n');
  byId('code').scrollTop = 0;
}
