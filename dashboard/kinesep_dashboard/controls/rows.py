"""A list of named things, each with a tick box, a name to edit and a few buttons."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import param
from panel.reactive import ReactiveHTML

from .. import style

LONGEST_NAME = 60
CSS = f"""
.row {{ font: 13px/1.35 {style.FONT} }}
.row {{ display: flex; flex-wrap: wrap; gap: 2px 6px; align-items: center; padding: 4px 6px;
  border-left: 4px solid transparent; border-bottom: {style.BORDER} }}
.current {{ background: rgba(127, 138, 150, 0.16) }}
.name {{ flex: 1; width: 40px; font: inherit; font-weight: 700; color: inherit; background: none;
  border: {style.BORDER}; border-radius: 4px; padding: 3px 5px }}
.detail {{ flex-basis: 100%; opacity: 0.7; font-size: 11.5px; overflow-wrap: anywhere }}
button {{ font: inherit; font-size: 12px; color: var(--mui-palette-primary-main); cursor: pointer;
  background: none; border: 1px solid; border-radius: 6px; padding: 2px 7px }}
"""
# Rows are updated in place, or a name being typed would be lost. Text never goes in as markup.
_SHOW = """
const add = (parent, tag, fields) => parent.appendChild(
    Object.assign(document.createElement(tag), fields))
const old = new Map([...rows.children].map(row => [row.key, row]))
data.items.forEach((item, index) => {
    const tell = (action, value) => {
        data.recent = [...data.recent.slice(-20), [item.key, action, value, Math.random()]]
    }
    let row = old.get(item.key)
    old.delete(item.key)
    if (row && row.buttons.length != item.buttons.length) row = row.remove()
    if (!row) {
        row = add(rows, "div", {key: item.key})
        row.tick = add(row, "input", {type: "checkbox"})
        row.tick.onchange = () => {
            // A list that was already on its way must not take the click back.
            clearTimeout(row.unanswered)
            row.unanswered = setTimeout(() => {
                row.unanswered = null
                row.tick.checked = row.ticked
            }, 5000)
            tell("tick", row.tick.checked)
        }
        row.field = add(row, "input", {className: "name", maxLength: data.longest})
        row.field.onchange = () => {
            if (row.field.value.trim() || item.blank) tell("rename", row.field.value)
            else row.field.value = row.shown
        }
        row.field.onkeydown = event => event.stopPropagation()
        row.buttons = item.buttons.map(() => add(row, "button", {}))
        row.buttons.forEach(button => { button.onclick = () => tell(button.textContent, null) })
        row.detail = add(row, "div", {className: "detail"})
    }
    if (rows.children[index] !== row) rows.insertBefore(row, rows.children[index])
    row.className = item.current ? "row current" : "row"
    row.style.borderLeftColor = item.colour ?? ""
    row.ticked = item.ticked
    if (!row.unanswered || row.tick.checked === item.ticked) {
        clearTimeout(row.unanswered)
        row.unanswered = null
        row.tick.checked = item.ticked
    }
    row.tick.ariaLabel = `Tick ${item.name || item.blank}`
    row.field.placeholder = item.blank ?? ""
    if (row.shown !== item.name) row.shown = row.field.value = item.name
    row.buttons.forEach((button, at) => { button.textContent = item.buttons[at] })
    row.detail.textContent = item.detail ?? ""
})
old.forEach(row => row.remove())
"""


class Rows(ReactiveHTML):
    """One model for the whole list: a widget for each button would take seconds to appear.

    An item has a `key`, `name`, `ticked` and `buttons`, and may have a `detail`, a `colour`,
    `current`, and a `blank` that stands in for an empty name.
    """

    items: Any = param.List()
    # The last few actions, not just one: a busy notebook keeps only the newest value of a property.
    recent: Any = param.List()
    longest = param.Integer(LONGEST_NAME)

    _template = '<div id="rows"></div>'
    _scripts: ClassVar = {"items": _SHOW, "render": "self.items()"}

    def __init__(self, name: str, actions: Mapping[str, Callable[..., object]]) -> None:
        """`tick` and `rename` get the key and the new value; a button's action gets the key."""
        super().__init__(css_classes=[name], stylesheets=[CSS], margin=0, **style.WIDE)
        self._actions = actions
        style.without_delay(self)
        self.param.watch(self._act, "recent")

    def _act(self, event: Any) -> None:
        done = {stamp for *_, stamp in event.old}
        for key, action, value, stamp in event.new:
            is_listed = any(item["key"] == key for item in self.items)
            if stamp not in done and action in self._actions and is_listed:
                self._actions[action](key, *([] if value is None else [value]))
