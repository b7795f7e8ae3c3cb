// The conversation with stream.py: inputs out, frames in, and files both ways.

import {unpack} from "kinesep/frames"

const BEAT_MS = 1000
const SILENT_BEATS = 5
// JupyterLab redraws its kernel's status with each message that is sent.
const CONFIRMED_AT_ONCE = 4
const PART_BYTES = 3 * 2 ** 20
const UPLOAD_LIMIT_BYTES = 2 ** 30
const TOKEN = `kinesep token ${location.pathname}`

export class Link {
  constructor(model, onFrame, onSilence) {
    Object.assign(this, {model, onFrame, onSilence, number: 0, heard: 0, painted: 0, unanswered: 0})
    this.browser = Math.random().toString(36).slice(2)
    this.hello = (model.served && sessionStorage.getItem(TOKEN)) || ""
    model.on("msg:custom", buffer => this.receive(unpack(buffer)))
    this.timer = setInterval(() => this.beat(), BEAT_MS)
    this.beat()
  }

  close() {
    clearInterval(this.timer)
  }

  // Gives the number that a frame's `heard` reaches once this has been dealt with.
  send(message) {
    this.number += 1
    this.post(message)
    return this.number
  }

  post(message = {}) {
    const {browser, number, painted, hello} = this
    this.confirmed = painted
    this.model.send_msg({browser, number, painted, ...(this.heard ? {} : {hello}), ...message})
  }

  beat() {
    this.onSilence(this.unanswered++ >= SILENT_BEATS)
    this.send({})
  }

  receive(frame) {
    if (frame.browser != this.browser) return
    this.heard = frame.heard
    this.unanswered = 0
    if (frame.token) sessionStorage.setItem(TOKEN, frame.token)
    if (frame.file) this.collect(frame.file)
    this.onSilence(false)
    this.onFrame(frame)
    this.waiting?.()
    // A frame counts as painted one task after the animation frame that follows it.
    const confirm = () =>
      setTimeout(() => {
        this.painted = Math.max(this.painted, frame.number)
        if (this.painted - this.confirmed >= CONFIRMED_AT_ONCE) this.post()
      })
    document.hidden ? confirm() : requestAnimationFrame(confirm)
  }

  // A file with a part missing is dropped, never saved short.
  collect({name, size, start, content}) {
    if (start == 0) this.file = {parts: [], size: 0}
    if (this.file?.size != start) return
    this.file.parts.push(new Blob([content]))
    if ((this.file.size += content.length) < size) return
    const href = URL.createObjectURL(new Blob(this.file.parts))
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60000)
    this.file = null
  }

  // One at a time, since the server collects the parts of one upload only.
  upload(files, key, onProgress) {
    this.uploads = Promise.allSettled([this.uploads]).then(() => this.sendFiles(files, key, onProgress))
    return this.uploads
  }

  async sendFiles(files, key, onProgress) {
    const total = files.reduce((sum, file) => sum + file.size, 0)
    if (total > UPLOAD_LIMIT_BYTES) throw Error("1 GB at most")
    let done = 0
    for (const file of files) {
      for (let start = 0; start < file.size; start += PART_BYTES) {
        const part = file.slice(start, start + PART_BYTES)
        const number = this.send({name: file.name, part: await base64(part)})
        onProgress((done += part.size) / total)
        // Small files need not wait for each other.
        while (this.heard < number - (part.size < PART_BYTES ? 16 : 1)) {
          await new Promise(resume => {
            this.waiting = resume
          })
        }
      }
    }
    this.send({key, act: "files"})
  }
}

function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1))
    reader.onerror = () => reject(Error("Unreadable"))
    reader.readAsDataURL(blob)
  })
}
