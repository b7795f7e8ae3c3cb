// Labelled images side by side, all showing the same part of the plane. Zooming crops each alike.

import {clamp, Figure, GRIP} from "kinesep/figure"

const SPACING = 8
const SMALLEST_SIDE = 4
const PLAIN = "#B8C0C8"

// The largest grid of `count` tiles, each `aspect` times as wide as high, centred in a box.
function arrange(count, aspect, width, height, columns) {
  const widthFor = across =>
    Math.max(Math.min(width / across - SPACING, (height / Math.ceil(count / across) - SPACING) * aspect), 1)
  if (!columns) {
    columns = count
    for (let across = count - 1; across > 0; across--) if (widthFor(across) > widthFor(columns)) columns = across
  }
  const [dw, rows] = [widthFor(columns), Math.ceil(count / columns)]
  const dh = dw / aspect
  return Array.from({length: count}, (_, at) => ({
    x: width / 2 + ((at % columns) - columns / 2) * (dw + SPACING) + SPACING / 2,
    y: height / 2 - (Math.floor(at / columns) - rows / 2) * (dh + SPACING) - SPACING / 2,
    dw,
    dh,
  }))
}

export class Tiles extends Figure {
  get shared() {
    return `image ${this.look.shape}`
  }

  // A magnification and a centre, the latter in fractions of the height and the width.
  get view() {
    return this.plots.views.get(this.shared) ?? {zoom: 1, centre: [0.5, 0.5]}
  }

  // The first row and column in view, and how many there are.
  get crop() {
    const {zoom, centre} = this.view
    return this.look.shape.map((side, axis) => {
      const size = Math.max(Math.round(side / zoom), 1)
      return {start: clamp(Math.round(centre[axis] * side - size / 2), 0, side - size), size}
    })
  }

  begin(send) {
    super.begin(send)
    this.path = []
  }

  hasSources() {
    return this.look?.labels.length
  }

  prepare() {
    const classOf = name => this.model(name).data_source.data.image[0].constructor
    this.arrays = {values: classOf("layer0"), rgba: classOf("rgba")}
    this.cut = new WeakMap()
    new ResizeObserver(() => this.plots.draw(this)).observe(this.host)
  }

  draw() {
    const {
      look,
      figure,
      plots,
      crop: [rows, columns],
    } = this
    const {clientWidth: width, clientHeight: height} = this.host
    if (!width || !height) return
    figure.x_range.setv({start: 0, end: width})
    figure.y_range.setv({start: 0, end: height})
    // A single row has no pixel shape to keep, and would be too thin to see.
    const aspect = rows.size > 1 ? (look.aspect * columns.size) / rows.size : 4
    const places = (this.places = arrange(look.titles.length, aspect, width, height, look.columns))

    const scaled = look.layers.filter(layer => layer.palette != "rgba")
    const layers = {layer0: scaled[0], layer1: scaled[1], rgba: look.layers.find(layer => !scaled.includes(layer))}
    for (const [name, layer] of Object.entries(layers)) this.drawLayer(name, layer)

    const alphas = places.map((_, at) => (look.labels.length ? plots.emphasis(look.labels[at]) : 0.6))
    const colours = places.map((_, at) => look.colours[at] ?? PLAIN)
    const borders = places.map(({x, y, dw, dh}, at) => ({
      left: x,
      right: x + dw,
      top: y,
      bottom: y - dh,
      colour: colours[at],
      alpha: alphas[at],
      width: 3,
    }))
    const titles = places.map(({x, y}, at) => ({x, y, text: look.titles[at], colour: colours[at], anchor: "top_left"}))
    for (const {
      box: [down, across],
      colour,
      title,
    } of this.boxes) {
      const [corner, far] = [0, 1].map(end => this.onTile(places[0], down[end], across[end]))
      borders.push({left: corner.x, right: far.x, top: corner.y, bottom: far.y, colour, alpha: 1, width: title ? 2 : 1})
      titles.push({...corner, text: title, colour, anchor: "bottom_left"})
    }
    look.sides?.forEach((text, at) => {
      const {x, y, dw, dh} = places[0]
      titles.push({x: x + at * dw, y: y - dh / 2, text, colour: PLAIN, anchor: at ? "center_right" : "center_left"})
    })
    this.fill("borders", borders)
    this.fill(
      "titles",
      titles.filter(title => title.text),
    )
    const inView = look.pixel?.every(
      (at, axis) => at >= this.crop[axis].start && at < this.crop[axis].start + this.crop[axis].size,
    )
    this.fill("pixel", inView ? places.map(place => this.onTile(place, look.pixel[0] + 0.5, look.pixel[1] + 0.5)) : [])
    if (this.sketching != look.sketch) this.path = []
    this.sketching = look.sketch
    this.fill("sketch", this.path)
    const valued = scaled.map((layer, at) => !layer.under_all && this.model(`layer${at}`))
    const pointable = look.sketch || look.boxes || plots.moving ? [] : valued.filter(Boolean)
    const hover = this.model("hover")
    if (`${hover.renderers}` != `${pointable}`) hover.renderers = pointable
  }

  drawLayer(name, layer) {
    if (!layer) return this.fill(name, [])
    const images = this.images(layer)
    const places = layer.under_all ? this.places : this.places.slice(layer.first ?? 0).slice(0, images.length)
    if (name != "rgba") {
      const blank = layer.blank ?? (name == "layer0" ? "black" : "#00000000")
      const scale = {palette: this.plots.palettes[layer.palette], low: layer.low, high: layer.high, nan_color: blank}
      this.model(name).glyph.color_mapper.setv(scale)
    }
    this.fill(
      name,
      places.map((place, at) => ({name: layer.name, image: images[layer.under_all ? 0 : at], ...place})),
    )
  }

  images({planes, palette}) {
    const [rows, columns] = this.crop
    const crop = JSON.stringify(this.crop)
    if (this.cut.get(planes)?.crop != crop) {
      const [height, width] = this.look.shape
      const Kind = this.arrays[palette == "rgba" ? "rgba" : "values"]
      const images = Array.from({length: planes.shape[0]}, (_, plane) => {
        const image = new Kind(rows.size * columns.size, [rows.size, columns.size])
        for (let row = 0; row < rows.size; row++) {
          const first = (plane * height + rows.start + row) * width + columns.start
          image.set(planes.subarray(first, first + columns.size), row * columns.size)
        }
        return image
      })
      this.cut.set(planes, {crop, images})
    }
    return this.cut.get(planes).images
  }

  // Between the figure and the image, in which pixel 0 spans 0 to 1.
  onTile({x, y, dw, dh}, row, column) {
    const [rows, columns] = this.crop
    return {x: x + (dw * (column - columns.start)) / columns.size, y: y - (dh * (row - rows.start)) / rows.size}
  }

  inImage(point, place = this.places[0]) {
    const shares = [(place.y - point.y) / place.dh, (point.x - place.x) / place.dw]
    return this.crop.map(({start, size}, axis) => start + shares[axis] * size)
  }

  tileAt({x, y}) {
    return this.places?.findIndex(at => x >= at.x && x < at.x + at.dw && y <= at.y && y > at.y - at.dh) ?? -1
  }

  move(point) {
    const label = this.look.labels[this.tileAt(point)] ?? null
    if (label != null && label != this.plots.pointed) this.send(label, "point")
    this.plots.point(label)
    this.host.style.cursor = this.look.sketch ? "crosshair" : this.gripAt(point) ? "move" : ""
  }

  tap(point) {
    const {path, look} = this
    const place = this.places?.[this.tileAt(point)]
    if (look.sketch == "Polygon") {
      const closes = [path[0], path.at(-1)].some(end => end && Math.hypot(end.x - point.x, end.y - point.y) < 8)
      this.trace(closes ? path : [...path, point], closes && path.length > 2)
    } else if (place && look.pixel) {
      this.send(this.inImage(point, place).map(Math.floor), "tap")
    }
  }

  doubleTap(point) {
    this.look.sketch == "Polygon" ? this.tap(point) : super.doubleTap()
  }

  trace(path, isDone) {
    const corners = path.map(point => this.inImage(point))
    if (isDone && path.length > 2)
      this.send(
        [1, 0].map(axis => corners.map(corner => corner[axis])),
        "outline",
      )
    this.path = isDone ? [] : path.map(({x, y}) => ({x, y}))
    this.plots.draw(this)
  }

  grab(first) {
    const {sketch} = this.look
    const grip = this.gripAt(first)
    const place = this.places?.[this.tileAt(first)]
    const view = this.view
    if (sketch == "Box")
      return ({x, y}, done) => this.trace([first, {x, y: first.y}, {x, y}, {x: first.x, y}, first], done)
    if (sketch == "Lasso")
      return (point, done) => this.trace([...(this.path.length ? this.path : [first]), point], done)
    if (grip) return point => this.moveBox(grip, this.inImage(first), this.inImage(point))
    if (place && !sketch) return ({x, y}) => this.show(view, [(y - first.y) / place.dh, (first.x - x) / place.dw])
  }

  get boxes() {
    return (this.look.boxes ?? []).map(handle => (`${handle.name}` == `${this.held?.name}` ? this.held : handle))
  }

  // The box under the pointer, and which of its edges go along. An edge comes before an inside.
  gripAt(point) {
    if (!this.places?.length) return
    const at = this.inImage(point)
    const reach = (GRIP * this.crop[1].size) / this.places[0].dw
    const grips = this.boxes
      .filter(({box}) => box.every(([first, stop], axis) => at[axis] > first - reach && at[axis] < stop + reach))
      .map(handle => ({
        handle,
        near: handle.box.map((ends, axis) => {
          const within = Math.min(reach, (ends[1] - ends[0]) / 4)
          return [at[axis] < ends[0] + within, at[axis] > ends[1] - within]
        }),
      }))
    const inside = grips[0] && {
      handle: grips[0].handle,
      near: [
        [true, true],
        [true, true],
      ],
    }
    return grips.find(({near}) => near.flat().includes(true)) ?? inside
  }

  moveBox({handle, near}, from, to) {
    const box = handle.box.map((ends, axis) => {
      const [one, other] = ends.map((end, side) => end + Math.round(to[axis] - from[axis]) * near[axis][side])
      const first = clamp(Math.min(one, other), 0, this.look.shape[axis] - 1)
      return [first, clamp(Math.max(one, other), first + 1, this.look.shape[axis])]
    })
    if (`${box}` == `${(this.held ?? handle).box}`) return
    this.send({name: handle.name, box}, "drag")
    Object.assign(this, {held: {...handle, box}, settled: false}).plots.draw(this)
  }

  // The point under the pointer stays where it is.
  zoom(factor, point) {
    const place = this.places?.[this.tileAt(point)]
    if (!place) return false
    const {zoom: before, centre} = this.view
    const zoom = clamp(before * factor, 1, Math.max(...this.look.shape, SMALLEST_SIDE) / SMALLEST_SIDE)
    const shares = [(place.y - point.y) / place.dh, (point.x - place.x) / place.dw]
    this.show(
      {zoom, centre},
      shares.map(share => (share - 0.5) * (zoom / before - 1)),
    )
    return true
  }

  // Shifted by fractions of the view, stopping at the edge of the image.
  show({zoom, centre}, shift) {
    const moved = centre.map((at, axis) => clamp(at + shift[axis] / zoom, 0.5 / zoom, 1 - 0.5 / zoom))
    this.plots.see(this.shared, zoom > 1.001 ? {zoom, centre: moved} : null)
  }
}
