// What charts and tiles share: an embedded Bokeh figure, and the pointer on it.

import {make} from "kinesep/controls"

const ZOOM_PER_NOTCH = 1.25
export const GRIP = 6 // screen pixels within which an edge can be dragged

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high)
}

export class Figure {
  constructor(plots, kind) {
    Object.assign(this, {plots, kind, host: make(plots.store, "div", {className: "host"}), last: new Map(), models: {}})
    this.host.addEventListener("wheel", event => this.wheel(event), {passive: false})
    this.embed()
  }

  async embed() {
    while (!this.host.isConnected) await new Promise(requestAnimationFrame)
    const item = structuredClone(this.plots.figures[this.kind])
    const views = await Bokeh.embed.embed_item(item, this.host)
    const figure = (this.figure = views.roots[0].model)
    const acts = {
      mousemove: event => this.move((this.pointer = event)),
      wheel: event => {
        this.pointer = event
      },
      mouseleave: () => this.plots.point(null),
      tap: event => this.tap(event),
      doubletap: event => this.doubleTap(event),
      panstart: event => {
        this.drag = this.grab(event)
      },
      pan: event => this.drag?.(event, false),
      panend: event => {
        this.drag?.(event, true)
        this.drag = null
      },
    }
    const guarded = ([name, act]) => [name, [{execute: event => this.look && act(event)}]]
    figure.js_event_callbacks = Object.fromEntries(Object.entries(acts).map(guarded))
    this.prepare()
    this.redraw()
  }

  begin(send) {
    Object.assign(this, {send, held: null, drag: null})
  }

  end() {
    this.look = null
    if (this.figure) this.figure.name = null
    this.plots.point(null)
  }

  redraw() {
    if (!this.figure || !this.look) return
    this.figure.name = `${this.look.name}_plot`
    // What is being dragged stays under the pointer until the server has caught up.
    if (this.settled && !this.drag) this.held = null
    this.draw()
  }

  model(name) {
    return (this.models[name] ??= this.figure.document.get_model_by_name(name))
  }

  // Gives a renderer these rows. Bokeh repaints on any change, so equal rows are left alone.
  fill(name, rows) {
    const renderer = this.model(name)
    const before = this.last.get(name) ?? []
    const same = (row, at) => Object.keys(row).every(key => Object.is(row[key], before[at][key]))
    if (this.last.has(name) && rows.length == before.length && rows.every(same)) return
    this.last.set(name, rows)
    const keys = new Set([...Object.keys(renderer.data_source.data), ...Object.keys(rows[0] ?? {})])
    renderer.data_source.data = Object.fromEntries([...keys].map(key => [key, rows.map(row => row[key])]))
    renderer.visible = rows.length > 0
  }

  // The wheel zooms, but where there is nothing to zoom out of, or a page to scroll back, it scrolls.
  wheel(event) {
    if (!this.look || !this.pointer || !this.shared || !event.deltaY) return
    const isScrolled = this.plots.root.querySelector(".main").scrollTop > 0
    if (!this.plots.views.has(this.shared) && !event.ctrlKey && (event.deltaY > 0 || isScrolled)) return
    if (this.zoom(ZOOM_PER_NOTCH ** -Math.sign(event.deltaY), this.pointer)) event.preventDefault()
  }

  doubleTap() {
    this.plots.see(this.shared, null)
  }

  prepare() {}

  move() {}
}
