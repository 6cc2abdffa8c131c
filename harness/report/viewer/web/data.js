// What the program writes into the page. The scripts share one scope; page.c gives their order.
'use strict';

/**
 * @typedef {{kind: string, text: string, conn?: number, time?: number}} Entry
 *   Times are microseconds since the start.
 * @typedef {{path: string, old?: string, value?: string}} Change
 *   A value of the trace is JSON text, which may be cut short.
 * @typedef {{uri: string, payload: string, result: string, refusal?: string, prior?: Change[],
 *   patch?: Change[]}} Call
 * @typedef {{conn: number, client: number[], server: number[], times: number[]}} Volume
 *   Packets and bytes from each side, and the times of the first and the last.
 * @typedef {{label: string, picture?: number, text?: number, missing?: string}} ScreenShown
 * @typedef {{id: string, kind: string, conn?: number, time?: number, call?: Call, state?: string,
 *   failures?: Entry[], notes?: Entry[], input?: Entry[], events?: Entry[], volumes?: Volume[],
 *   screen?: ScreenShown, leftOut?: number}} Row
 * @typedef {{kind: string, name: string, about: string, from: number, to?: number,
 *   fate: 'leaked'|'open'|'closed'}} Lane
 *   `from` and `to` index the rows.
 */

/** @type {{moments: Row[], lanes: Lane[], texts: string[], pictures: string[]}} */
const { moments: rows, lanes, texts, pictures } = JSON.parse(
  document.getElementById('data')?.textContent ?? '');

const endIndex = rows.findIndex((row) => row.kind === 'end');
const hasScreens = rows.some((row) => row.screen);
const isCapture = Boolean(rows[1].conn);
// A capture has no calls to fill a step's pane.
const wireIsBelowScreen = hasScreens && !isCapture;
