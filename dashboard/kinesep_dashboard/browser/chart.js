// A chart of lines, dots, bands and titles, as screen/plots.py describes it.

import {clamp, Figure, GRIP} from "kinesep/figure"

const CURSOR = "#7F8A96"
const DASHES = {solid: "solid", dashed: "7 4", dotted: "2 3", dashdot: "7 3 2 3"}
const MOST_ZOOM = 1000

export class Chart extends Figure {
  // Charts with a time cursor share their axis.
  get shared() {
    return this.look.cursor == null ? null : `time ${this.look.x}`
  }

  get span() {
    return this.plots.views.get(this.shared) ?? this.look.x
  }

  begin(send) {
    super.begin(send)
    this.height = null
  }

  hasSources() {
    return this.look?.marks.some(mark => mark.source != null)
  }

  prepare() {
    const targets = this.model("target").data_source
    const point = (_, {index}) => this.plots.point(targets.data.source?.[index.indices[0]] ?? null)
    this.model("hover").callback = {execute: point}
  }

  draw() {
    const {figure, look, plots} = this
    const [low, high] = look.y ?? this.fitHeight()
    const [start, end] = this.span
    figure.x_range.setv({start, end})
    figure.y_range.setv({start: low, end: high})
    // A fixed left border keeps changing tick labels from moving the plot.
    figure.min_border_left = look.bare ? 8 : (look.indent ?? (look.y_label ? 52 : 36))
    const ink = {axis_label_text_color: plots.ink, major_label_text_color: plots.ink}
    figure.below[0].setv({axis_label: look.x_label ?? null, ...ink})
    figure.left[0].setv({axis_label: look.y_label ?? null, visible: !look.bare, ...ink})
    figure.center[1].visible = !look.bare

    const marks = {line: [], dots: [], band: [], title: []}
    const upright = (name, at, more) => ({name, x: [at, at], y: [low, high], width: 2, ...more})
    for (const mark of look.marks) marks[mark.kind].push(mark)
    if (look.cursor != null) marks.line.push(upright("cursor", look.cursor, {colour: CURSOR, dash: "dashed", width: 1}))
    for (const {
      name,
      span: [from, to],
      colour,
    } of this.handles) {
      marks.line.push(upright(name, from, {colour}), upright(name, to, {colour}))
      marks.band.push({name, x: [from, from, to, to], y: [low, high, high, low], colour})
    }
    const row = ({name, x, y, colour, source, alpha = 1}) => ({
      name,
      x,
      y,
      colour,
      alpha: alpha * plots.emphasis(source),
    })
    this.fill(
      "band",
      marks.band.map(mark => row({...mark, alpha: 0.25})),
    )
    this.fill(
      "line",
      marks.line.map(mark => ({...row(mark), dash: DASHES[mark.dash ?? "solid"], width: mark.width ?? 2})),
    )
    this.fill(
      "title",
      marks.title.map(mark => ({...row(mark), x: mark.x[0], y: mark.y[0], text: mark.text, anchor: mark.anchor})),
    )
    this.fill(
      "dots",
      marks.dots.flatMap(mark =>
        Array.from(mark.x, (x, at) => {
          const {size = 4, marker = "circle", fill = 1} = mark
          const dot = row({...mark, x, y: mark.y[at]})
          return {...dot, size, marker, fill: fill * dot.alpha}
        }),
      ),
    )
    const pointable = plots.moving ? [] : marks.line.filter(mark => mark.tip)
    this.fill(
      "target",
      pointable.map(({x, y, tip, source}) => ({x, y, tip, source})),
    )
  }

  // The axis moves only when it is too small or too roomy, or it would shake with every iteration.
  fitHeight() {
    const {marks, zero, reach} = this.look
    let [low, high] = zero ? [0, reach ?? 0] : [Infinity, -Infinity]
    for (const {kind, y, outside, source} of marks) {
      if (outside || (kind == "band" && source != null)) continue
      for (const value of y) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)]
    }
    const span = high - low
    const [start, end] = this.height ?? []
    const fits = start < low && high + span / 15 < end && end - start < 1.5 * span
    if (span > 0 && !fits) this.height = [low - span / 25, high + span / 6]
    return this.height ?? [0, 1]
  }

  get handles() {
    return (this.look.handles ?? []).map(handle => (handle.name == this.held?.name ? this.held : handle))
  }

  // The handle under the pointer, and which of its ends go along.
  gripAt(x) {
    const reach = (GRIP * (this.span[1] - this.span[0])) / this.figure.inner_width
    for (const handle of this.handles) {
      const near = handle.span.map(end => Math.abs(end - x) < reach)
      if (near.includes(true)) return {handle, near}
      if (handle.span[0] < x && x < handle.span[1]) return {handle, near: [true, true]}
    }
  }

  move({x}) {
    this.host.style.cursor = this.gripAt(x) ? "ew-resize" : ""
  }

  grab(first) {
    const [start, end] = this.span
    const {handle, near} = this.gripAt(first.x) ?? {}
    return ({sx}) => {
      const moved = ((sx - first.sx) * (end - start)) / this.figure.inner_width
      if (!handle) return this.shared && this.show(start - moved, end - start)
      const span = handle.span.map((at, side) => at + moved * near[side]).sort((a, b) => a - b)
      this.send({name: handle.name, span}, "drag")
      Object.assign(this, {held: {...handle, span}, settled: false}).plots.draw(this)
    }
  }

  zoom(factor, {x}) {
    const [start, end] = this.span
    this.show(x - (x - start) / factor, (end - start) / factor)
    return true
  }

  show(start, width) {
    const [first, last] = this.look.x
    if (width < (last - first) / MOST_ZOOM) return
    start = clamp(start, first, last - width)
    this.plots.see(this.shared, width < 0.999 * (last - first) ? [start, start + width] : null)
  }

  tap({x}) {
    if (Number.isFinite(x)) this.send(x, "tap")
  }
}
