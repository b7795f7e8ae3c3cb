// Unpacks what frames.py packs.

const ARRAYS = {float32: Float32Array, float64: Float64Array, uint32: Uint32Array, uint8: Uint8Array}

export function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true)
  const header = new TextDecoder().decode(new Uint8Array(buffer, 8, length))
  return JSON.parse(header, (_, value) => {
    if (!value?.$array) return value
    const size = value.shape.reduce((product, side) => product * side, 1)
    const array = new ARRAYS[value.$array](buffer, 8 + length + value.start, size)
    return Object.assign(array, {shape: value.shape})
  })
}
