// The Bokeh plots of a page, and what links them. A plot that leaves the page waits to be used again.

import {Chart} from "kinesep/chart"
import {make} from "kinesep/controls"
import {Tiles} from "kinesep/tiles"

const FIRST = ["tiles", "chart", "chart", "chart", "tiles", "chart", "log_chart"]

export class Plots {
  constructor({figures, palettes}, root) {
    Object.assign(this, {figures, palettes, root, shown: new Set(), outdated: new Set()})
    this.pointed = null // the label of the source under the pointer
    this.views = new Map() // the part in view, for each time axis and each shape of image
    this.store = make(root, "div", {className: "store"}) // Bokeh embeds only in what is on the page
    // Those of the first tab get ready while the server does.
    this.spare = FIRST.map(kind => this.create(kind)).reverse()
  }

  create(kind) {
    return new (kind == "tiles" ? Tiles : Chart)(this, kind)
  }

  take(kind, send) {
    const at = this.spare.findLastIndex(plot => plot.kind == kind)
    const plot = at < 0 ? this.create(kind) : this.spare.splice(at, 1)[0]
    const element = make(null, "div", {className: "plot"})
    element.append(plot.host)
    plot.begin(send)
    this.shown.add(plot)
    const show = (look, settled) => {
      this.draw(Object.assign(plot, {look, settled}))
    }
    const release = () => {
      plot.end()
      this.shown.delete(plot)
      this.spare.push(plot)
      this.store.append(plot.host)
    }
    return {element, show, release}
  }

  // Once, however many frames or inputs arrive before the browser paints.
  draw(plot) {
    this.outdated.add(plot)
    this.due ||= setTimeout(() => this.drawOutdated())
  }

  drawOutdated() {
    const plots = [...this.outdated]
    this.outdated.clear()
    this.due = plots.length && requestAnimationFrame(() => setTimeout(() => this.drawOutdated()))
    for (const plot of plots) plot.redraw()
  }

  // What can be pointed at waits for a fit at rest, since preparing it costs as much as drawing.
  move(moving) {
    if (moving != this.moving) for (const plot of this.shown) this.draw(plot)
    this.moving = moving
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
    for (const plot of [...this.shown, ...this.spare]) plot.figure?.document.clear()
  }
}
