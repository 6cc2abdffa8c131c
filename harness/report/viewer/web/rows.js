// A long list of which only the rows in sight exist.
'use strict';

const SPARE_ROWS = 3;

class Rows {
  /**
   * @param {HTMLElement} frame It scrolls.
   * @param {number} count
   * @param {number} height Of each row, in pixels.
   * @param {(index: number) => HTMLElement} make
   */
  constructor(frame, count, height, make) {
    this.frame = frame;
    this.count = count;
    this.height = height;
    this.make = make;
    /** @type {Map<number, HTMLElement>} */
    this.shown = new Map();
    this.body = el('div', 'all-rows');
    this.body.setAttribute('role', 'presentation');
    this.body.style.height = `${count * height}px`;
    frame.append(this.body);
    frame.addEventListener('scroll', () => this.update());
    new ResizeObserver(() => this.update()).observe(frame);
    this.update();
  }

  /** Rows that stay in sight are kept, and with them the focus. */
  update() {
    const { scrollTop, clientHeight } = this.frame;
    const first = Math.max(0, Math.floor(scrollTop / this.height) - SPARE_ROWS);
    const end = Math.min(this.count,
      Math.ceil((scrollTop + clientHeight) / this.height) + SPARE_ROWS);

    for (const [index, row] of this.shown) {
      if (index >= first && index < end) continue;
      row.remove();
      this.shown.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (!this.shown.has(index)) this.add(index);
    }
  }

  /** @param {number} index */
  add(index) {
    const row = this.make(index);
    row.style.top = `${index * this.height}px`;
    row.style.height = `${this.height}px`;
    row.setAttribute('aria-posinset', String(index + 1));
    row.setAttribute('aria-setsize', String(this.count));
    this.body.insertBefore(row, this.shown.get(index + 1) ?? null);
    this.shown.set(index, row);
  }

  /**
   * Scrolls until the row and its neighbours are in sight.
   * @param {number} index
   */
  reveal(index) {
    const most = (index - 1) * this.height;
    const least = (index + 2) * this.height - this.frame.clientHeight;
    this.frame.scrollTop = Math.min(most, Math.max(least, this.frame.scrollTop));
    this.update();
  }
}
