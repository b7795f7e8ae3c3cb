// The page around the elements: header, theme, keys, and the banner for a lost server.

import {make} from "kinesep/controls"
import {Link} from "kinesep/link"
import {Plots} from "kinesep/plots"
import {Tree} from "kinesep/tree"

const THEME = "kinesep theme"
const SILENT = {
  served:
    "The server is not answering. If it is still running, it keeps your work for an hour, " +
    "and this page comes back by itself.",
  notebook:
    "The kernel is not answering: it is busy with another cell, or this explorer was closed " +
    "or shown elsewhere. After a reload, run a cell that holds only the explorer's name.",
}

export function render({model}) {
  const root = make(null, "div", {className: "kinesep"})
  const plots = new Plots(JSON.parse(model.templates), root)
  const banner = make(null, "div", {className: "banner problem offline", role: "alert", hidden: true})
  banner.textContent = model.served ? SILENT.served : SILENT.notebook
  const holder = make(null, "div", {className: "holder"})
  let unsaved = false
  let lost = false

  const link = new Link(
    model,
    frame => {
      unsaved = frame.unsaved
      plots.move(frame.moving)
      tree.apply(frame)
    },
    silent => {
      banner.hidden = !silent && !lost
    },
  )
  const tree = new Tree(holder, link, plots)

  const darken = dark => {
    root.classList.toggle("dark", dark)
    plots.recolour(dark)
  }
  if (model.served) {
    document.body.style.margin = 0
    root.append(header(root, darken))
    addEventListener("beforeunload", event => unsaved && !lost && event.preventDefault())
    model.document.on_event("connection_lost", () => {
      if (!lost) reloadWhenReachable()
      banner.hidden = !(lost = true)
    })
  } else {
    darken(document.body.dataset.jpThemeLight == "false")
  }
  root.append(banner, holder)

  const onKey = event => {
    const isTyping = event.composedPath()[0].matches("input[type=text], textarea")
    const key = event.key.toLowerCase()
    if ((event.ctrlKey || event.metaKey) && !isTyping && (key == "z" || key == "y")) {
      root.querySelector(key == "y" || event.shiftKey ? ".redo" : ".undo")?.click()
      event.preventDefault()
    }
    event.stopPropagation() // or a notebook would take the keys for its own commands
  }
  ;(model.served ? document : root).addEventListener("keydown", onKey)
  model.on("remove", () => {
    link.close()
    plots.close()
  })
  return root
}

function header(root, darken) {
  const bar = make(null, "header")
  const fold = make(bar, "button", {textContent: "☰", ariaLabel: "Show or hide the sidebar"})
  fold.onclick = () => root.classList.toggle("folded")
  make(bar, "h1", {textContent: "Kinesep"})
  const theme = make(bar, "button", {textContent: "◐", ariaLabel: "Dark mode"})
  const show = () => {
    theme.ariaPressed = localStorage.getItem(THEME) == "dark"
    darken(theme.ariaPressed == "true")
  }
  theme.onclick = () => {
    localStorage.setItem(THEME, theme.ariaPressed == "true" ? "light" : "dark")
    show()
  }
  show()
  return bar
}

// It asks for a script, since asking for the page would start a session each time.
async function reloadWhenReachable() {
  const script = document.querySelector("script[src*='bokeh']").src
  for (;;) {
    await new Promise(resume => setTimeout(resume, 2000))
    const reply = await fetch(script, {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (reply?.ok) return location.reload()
  }
}
