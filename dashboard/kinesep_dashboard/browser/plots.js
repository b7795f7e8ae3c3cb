// The Bokeh plots of a page, and what links them. A plot that leaves the page waits to be used again.

import {Chart} from "kinesep/chart"
import {make} from "kinesep/controls"
import {Tiles} from "kinesep/tiles"

// While a fit moves, minor plots take turns, so that images and curves stay fluid.
const TURN_MS = 200

export class Plots {
  constructor({figures, palettes}, root) {
    Object.assign(this, {figures, palettes, root, shown: new Set(), spare: [], waiting: new Set()})
    this.pointed = null // the label of the source under the pointer
    this.views = new Map() // the part in view, for each time axis and each shape of image
    this.timer = setInterval(() => this.takeTurn(), TURN_MS)
  }

  take(kind, send) {
    const at = this.spare.findLastIndex(plot => plot.kind == kind)
    const plot = at < 0 ? new (kind == "tiles" ? Tiles : Chart)(this, kind) : this.spare.splice(at, 1)[0]
    const element = make(null, "div", {className: "plot"})
    element.append(plot.host)
    plot.begin(send)
    this.shown.add(plot)
    const show = (look, settled) => {
      const isNew = !plot.look
      Object.assign(plot, {look, settled})
      this.waiting.add(plot)
      if (isNew || !(this.moving && look.minor)) this.draw(plot)
      if (!this.moving) this.waiting.forEach(other => this.draw(other))
    }
    const release = () => {
      plot.end()
      this.shown.delete(plot)
      this.waiting.delete(plot)
      this.spare.push(plot)
    }
    return {element, show, release}
  }

  // Once, however many frames or inputs arrive before the browser paints.
  draw(plot) {
    this.waiting.delete(plot)
    plot.due ||= setTimeout(() => {
      plot.due = null
      plot.redraw()
    })
  }

  takeTurn() {
    const [plot] = this.waiting
    if (plot) this.draw(plot)
  }

  point(label) {
    if (label === this.pointed) return
    this.pointed = label
    for (const plot of this.shown) if (plot.hasSources()) this.draw(plot)
  }

  // The others fade while a source is pointed at.
  emphasis(label) {
    return label == null || this.pointed == null || label == this.pointed ? 1 : 0.25
  }

  see(shared, view) {
    view ? this.views.set(shared, view) : this.views.delete(shared)
    for (const plot of this.shown) if (plot.look && plot.shared == shared) this.draw(plot)
  }

  recolour(dark) {
    this.ink = dark ? "#E3E6EA" : "#22282E"
    for (const plot of this.shown) this.draw(plot)
  }

  close() {
    clearInterval(this.timer)
    for (const plot of [...this.shown, ...this.spare]) plot.figure?.document.clear()
  }
}
