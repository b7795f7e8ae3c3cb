// The browser's own controls, one function for each kind in screen/elements.py.
// Each gives its `element`, and `show(look, settled)`. Text never goes in as markup.

export function make(parent, tag, fields = {}) {
  const element = Object.assign(document.createElement(tag), fields)
  return parent ? parent.appendChild(element) : element
}

function put(element, fields) {
  for (const [name, value] of Object.entries(fields)) {
    if (element[name] !== value) element[name] = value
  }
}

function dress(element, kind, {css, style}) {
  put(element, {className: `${kind} ${css ?? ""}`.trim()})
  Object.assign(element.style, style)
}

function labelled(tag, fields) {
  const element = make(null, "div")
  const caption = make(element, "span", {className: "caption"})
  const input = make(element, tag, fields)
  const label = (kind, look) => {
    dress(element, kind, look)
    put(caption, {textContent: look.label})
    put(input, {ariaLabel: look.label, disabled: look.enabled === false})
  }
  return {element, caption, input, label}
}

function fill(element, {min, max}, from, to) {
  const share = value => `${(100 * (value - min)) / (max - min || 1)}%`
  element.style.setProperty("--from", share(from))
  element.style.setProperty("--to", share(to))
}

export const CONTROLS = {
  box() {
    const element = make(null, "div")
    return {element, show: look => dress(element, "", look)}
  },

  text() {
    const element = make(null, "div")
    const [title, detail] = [make(element, "b"), (element.append(" "), make(element, "small"))]
    const show = look => {
      dress(element, "text", look)
      put(title, {textContent: look.title})
      put(detail, {textContent: look.detail})
      if (look.css.startsWith("heading")) element.title = `${look.title} ${look.detail}`
    }
    return {element, show}
  },

  markup() {
    const element = make(null, "div")
    const show = look => {
      dress(element, "", look)
      if (element.shown !== look.html) element.innerHTML = element.shown = look.html
    }
    return {element, show}
  },

  code() {
    const {element, input, label} = labelled("textarea", {readOnly: true, spellcheck: false})
    const copy = make(element, "button", {textContent: "Copy", className: "tiny"})
    input.onfocus = () => input.select()
    // The clipboard's own interface is closed to a page that is served without TLS.
    copy.onclick = () => {
      input.select()
      document.execCommand("copy")
    }
    const show = look => {
      label("code", look)
      put(input, {textContent: look.lines.trimEnd(), rows: look.lines.split("\n").length + 1})
    }
    return {element, show}
  },

  button({send, look}) {
    const element = make(null, "button")
    element.onclick = event => (look.once && event.detail > 1) || send(look.label)
    const show = () => {
      dress(element, "", look)
      put(element, {textContent: look.label, disabled: !look.enabled})
      put(element, {ariaPressed: look.pressed?.toString() ?? null, ariaExpanded: look.expanded?.toString() ?? null})
    }
    return {element, show}
  },

  select({send}) {
    const {element, input, label} = labelled("select")
    input.onchange = () => send(input.value)
    let listed
    const show = (look, settled) => {
      label("field", look)
      if (listed != look.options) input.replaceChildren(...look.options.map(name => new Option(name, name)))
      listed = look.options
      if (settled) put(input, {value: look.value})
    }
    return {element, show}
  },

  checkbox({send}) {
    const element = make(null, "label")
    const input = make(element, "input", {type: "checkbox", onchange: () => send(input.checked)})
    const caption = make(element, "span", {className: "caption"})
    const show = (look, settled) => {
      dress(element, "check", look)
      put(caption, {textContent: look.css == "bare" ? "" : look.label})
      put(input, {ariaLabel: look.label, disabled: !look.enabled, ...(settled && {checked: look.value})})
    }
    return {element, show}
  },

  slider({send, look}) {
    const {element, input, label} = labelled("input", {type: "range"})
    const paint = () => fill(element, look, look.min, input.valueAsNumber)
    input.oninput = () => {
      send(input.valueAsNumber)
      paint()
    }
    const show = (_, settled) => {
      label("slider", look)
      put(input, {min: `${look.min}`, max: `${look.max}`, step: `${look.step}`})
      if (settled && !input.matches(":active")) put(input, {valueAsNumber: look.value})
      paint()
    }
    return {element, show}
  },

  span({send, look}) {
    const {element, input, label} = labelled("input", {type: "range"})
    const inputs = [input, make(element, "input", {type: "range"})]
    const ends = () => inputs.map(one => one.valueAsNumber)
    const paint = () => fill(element, look, Math.min(...ends()), Math.max(...ends()))
    element.oninput = () => {
      send(ends())
      paint()
    }
    const show = (_, settled) => {
      label("slider span", look)
      const isHeld = !settled || inputs.some(one => one.matches(":active"))
      inputs.forEach((one, at) => {
        put(one, {min: `${look.min}`, max: `${look.max}`, ariaLabel: `${look.label}, ${at ? "last" : "first"}`})
        if (!isHeld) put(one, {valueAsNumber: look.value[at]})
      })
      paint()
    }
    return {element, show}
  },

  entry({send, look}) {
    const {element, input, label} = labelled("input", {type: "text", spellcheck: false})
    let isTyped = false
    const enter = () => {
      isTyped = false
      send(input.value)
    }
    const nudge = steps => {
      const value = Number(input.value.replace(",", ".")) + steps * look.step
      if (!look.step || Number.isNaN(value)) return
      input.value = Number(value.toPrecision(10))
      enter()
    }
    input.oninput = () => {
      isTyped = true
    }
    input.onblur = () => isTyped && !look.again && enter()
    input.onkeydown = ({key}) => {
      if (key == "Enter" && (isTyped || look.again)) enter()
      if (key == "ArrowUp" || key == "ArrowDown") nudge(key == "ArrowUp" ? 1 : -1)
    }
    const show = (_, settled) => {
      label("field", look)
      put(input, {placeholder: look.blank ?? (look.again ? look.label : "")})
      element.classList.toggle("bare", Boolean(look.again || look.css == "name"))
      if (settled && !isTyped && !look.again) put(input, {value: look.value})
      if (look.step && !element.querySelector("button")) {
        make(element, "button", {textContent: "−", ariaLabel: "Less", tabIndex: -1, onclick: () => nudge(-1)})
        make(element, "button", {textContent: "+", ariaLabel: "More", tabIndex: -1, onclick: () => nudge(1)})
      }
    }
    return {element, show}
  },

  upload({upload, look}) {
    const element = make(null, "div", {className: "upload"})
    const input = make(element, "input", {type: "file", multiple: true, hidden: true})
    const button = make(element, "button", {onclick: () => input.click()})
    const say = words => {
      button.textContent = words
    }
    input.onchange = () => {
      const files = [...input.files]
      input.value = "" // so that the same file can be chosen again
      upload(files, share => say(`${Math.round(100 * share)}%`)).then(
        () => say(look.label),
        error => say(error.message),
      )
    }
    return {element, show: () => say(look.label)}
  },

  colour_bar({plots}) {
    const element = make(null, "div", {className: "colour-bar"})
    const show = ({palette, ticks}) => {
      const stops = plots.palettes[palette].filter((_, at) => at % 15 == 0)
      element.style.backgroundImage = `linear-gradient(to top, ${stops})`
      element.replaceChildren(...ticks.map(tick => make(null, "small", {textContent: tick})))
    }
    return {element, show}
  },
}
