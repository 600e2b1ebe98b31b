// What `xschedctl explain` says: what binds the costliest phases, and what would help.
/* global byId, make, link, table, count, percent, labelled */
/* exported showExplanation */
'use strict';

const EQUAL_PHASES_NAMED = 4;

function describeCostly({ phases, label, horizonCycles, binds }, totalCycles, go) {
  const { tile } = binds;
  const links = phases.slice(0, EQUAL_PHASES_NAMED).flatMap((phase, i) => [i ? ', ' : '',
    link(String(phase), () => go({ phase, tile, transfer: undefined, part: undefined }))]);
  const more = phases.length - EQUAL_PHASES_NAMED;
  const name = make('b', phases.length > 1 ? 'Phases ' : 'Phase ', ...links,
    more > 0 ? ` and ${count(more)} more` : '', labelled(label));
  const share = percent(horizonCycles * phases.length, totalCycles);
  return make('p', name, make('span.quiet', ` · ${share} of the cycles · `), binds.text);
}

// A browser would break a line at the hyphens of a flag.
function unbrokenWords(text) {
  return make('code', ...text.split(' ').flatMap((word, i) => [i ? ' ' : '', make('span', word)]));
}

function describeAdvice({ advice, totalCycles }, givenRows) {
  if (!advice) {
    return [make('p.quiet', givenRows ? 'Changes are measured only on rows scheduled here.'
      : 'No change was measured for this page. "xschedctl explain" does that.')];
  }
  if (!advice.length) return [make('p', 'None of the changes that were tried saves 0.1%.')];
  const rows = advice.map(({ title, gainCycles, change }) =>
    [title, count(gainCycles), percent(gainCycles, totalCycles), unbrokenWords(change)]);
  const needsMemory = advice.some(({ kind }) => /scratch|move/.test(kind));
  return [
    table('table.advice', ['Change', 'Saves', '', 'How'], rows),
    make('p.quiet', 'Each gain was measured by itself, so they do not add up.' +
      (needsMemory ? ' Use the memory that is named only if no data lives there.' : '')),
  ];
}

function showExplanation(explanation, { rows }, go) {
  const { costliest, totalCycles } = explanation;
  byId('explanation-card').hidden = !costliest.length;
  byId('binds').append(...costliest.map((each) => describeCostly(each, totalCycles, go)));
  byId('advice').append(...describeAdvice(explanation, rows !== null));
}
