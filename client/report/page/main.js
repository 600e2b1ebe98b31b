// Joins the views. The address's fragment names the phase, so that a link can lead to one.
/* global byId, readOverview, readSchedule, showOverview, markPhase, drawMemory,
   showLimits, showDetails, Timeline, Chip */
'use strict';

function showNotice(text) {
  byId('notice').textContent = text;
  byId('notice').hidden = false;
}

function fail(error) {
  showNotice(`This report cannot be shown: ${error.message}. It may be incomplete, or the ` +
    'browser may be from before 2023.');
  throw error;
}

class Report {
  constructor(overview) {
    this.overview = overview;
    this.choose = (selection) => this.select(selection);
    this.chooseTile = (tile) => this.select({ tile });
  }

  select(selection) {
    this.timeline.select(selection);
    this.chip.select(selection);
    showDetails(this.schedule, selection, this.choose);
  }

  // The one in the address, or else the one with the most to gain.
  wantedPhase() {
    const { phases } = this.overview;
    const excess = (phase) => phase.horizonCycles - phase.lowerBoundCycles;
    return phases.find((phase) => location.hash === `#phase=${phase.phase}`) ||
      phases.reduce((worst, phase) => (excess(phase) > excess(worst) ? phase : worst));
  }

  // These views listen to the user, so they are made only once there is a schedule to show.
  createViews() {
    this.timeline = new Timeline(this.choose);
    this.chip = new Chip(this.overview.tiles, this.chooseTile);
    byId('find').max = this.overview.tiles.length - 1;
    byId('find').addEventListener('change', ({ target }) => {
      if (target.value && target.reportValidity()) this.chooseTile(target.valueAsNumber);
    });
  }

  async showPhase() {
    const figures = this.wantedPhase();
    markPhase(this.overview, figures);
    const schedule = await readSchedule(this.overview, figures);
    if (figures !== this.wantedPhase()) return;
    if (!this.schedule) this.createViews();
    this.schedule = schedule;
    showLimits(schedule, this.chooseTile);
    this.timeline.show(schedule);
    this.chip.show(schedule);
    showDetails(schedule, {}, this.choose);
  }

  redraw() {
    drawMemory(this.overview);
    if (!this.schedule) return;
    this.timeline.refresh();
    this.chip.draw();
  }
}

async function start() {
  const overview = await readOverview();
  const report = new Report(overview);
  showOverview(overview);
  new ResizeObserver(() => report.redraw()).observe(byId('memory'));
  new ResizeObserver(() => report.redraw()).observe(byId('scroller'));
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => report.redraw());
  if (!overview.phases.length) {
    for (const part of document.querySelectorAll('.phase')) part.hidden = true;
    showNotice('This snapshot has no phases.');
    return;
  }
  addEventListener('hashchange', () => report.showPhase().catch(fail));
  await report.showPhase();
}

addEventListener('DOMContentLoaded', () => start().catch(fail));
