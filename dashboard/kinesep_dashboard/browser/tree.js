// Keeps the page's elements as the frames describe them.

import {CONTROLS} from "kinesep/controls"

export class Tree {
  constructor(holder, link, plots) {
    Object.assign(this, {holder, link, plots, nodes: new Map(), unanswered: new Set()})
  }

  apply({changed, gone, heard}) {
    // First, so that their plots are free for what comes.
    for (const key of gone) {
      const node = this.nodes.get(key)
      this.nodes.delete(key)
      this.unanswered.delete(node)
      node.release?.()
      node.element.remove()
    }
    const touched = new Set()
    for (const [key, changes] of Object.entries(changed)) {
      const node = this.nodes.get(key) ?? this.create(key, changes.kind)
      Object.assign(node.look, changes)
      touched.add(node)
    }
    // A control that was used shows the server's value only once the server has heard of that.
    for (const node of this.unanswered) {
      if (node.sent <= heard && this.unanswered.delete(node)) touched.add(node)
    }
    for (const [key, changes] of Object.entries(changed)) {
      if (changes.children?.length) this.arrange(this.nodes.get(key))
    }
    if (!this.holder.firstChild) this.holder.append(this.nodes.get("").element)
    for (const node of touched) node.show(node.look, !this.unanswered.has(node))
  }

  create(key, kind) {
    const node = {look: {}}
    const send = (value, act = "input") => {
      if (this.nodes.get(key) != node || !node.look.acts?.includes(act)) return
      node.sent = this.link.send({key, act, value})
      this.unanswered.add(node)
    }
    const tools = {
      send,
      look: node.look,
      plots: this.plots,
      upload: (...given) => this.link.upload(given[0], key, given[1]),
    }
    Object.assign(node, kind in CONTROLS ? CONTROLS[kind](tools) : this.plots.take(kind, send))
    this.nodes.set(key, node)
    return node
  }

  // What is in its place stays untouched, and so keeps the focus.
  arrange({element, look}) {
    look.children.forEach((key, at) => {
      const child = this.nodes.get(key).element
      if (element.children[at] != child) element.insertBefore(child, element.children[at] ?? null)
    })
  }
}
