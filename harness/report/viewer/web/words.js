// What moments, lanes and figures are called.
'use strict';

/** @type {Record<string, string>} */
const TITLES = {
  start: 'Start',
  end: 'End',
  cleanup: 'Cleanup',
  open: 'opens',
  wire: 'on the wire',
  input: 'input',
  close: 'ends',
};

/** @param {number} [microseconds] */
function seconds(microseconds = 0) {
  return `${(microseconds / 1e6).toFixed(3)} s`;
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * "step 3", "1.250 s" or "cleanup".
 * @param {number} index
 */
function placeOf(index) {
  const moment = moments[index];
  if (moment.call) return `step ${index - 1}`;
  return moment.conn ? seconds(moment.time) : moment.kind;
}

/** @param {Moment} moment */
function titleOf(moment) {
  if (moment.call) return moment.call.uri;
  return moment.conn ? `conn ${moment.conn} ${TITLES[moment.kind]}` : TITLES[moment.kind];
}

/**
 * The line below the title.
 * @param {Moment} moment
 */
function briefOf(moment) {
  if (moment.call) return moment.call.payload === '{}' ? '' : moment.call.payload;
  if (moment.kind === 'cleanup') return 'the harness releases what was left';
  const remarks = moment.input ?? moment.events ?? moment.notes ?? [];
  return remarks.slice(0, 6).map(({ kind, text }) => `${kind} ${text}`.trim()).join(' · ');
}

/** @param {Lane} lane */
function nameOf(lane) {
  return lane.name.startsWith(lane.kind) ? lane.name : `${lane.kind} ${lane.name}`.trim();
}

/** @param {Lane} lane */
function fateOf(lane) {
  if (lane.fate === 'closed') return `closed, ${placeOf(lane.to ?? endIndex)}`;
  return lane.fate === 'leaked' ? 'never closed' : 'still open';
}
