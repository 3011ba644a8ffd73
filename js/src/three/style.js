// A part's colour and opacity in 32 bits, which reach the shader as four bytes. The low three are
// the colour as sRGB. The top one holds a flag for having a colour, over seven bits of transparency.

const HAS_COLOR = 1 << 31;
const TRANSPARENCY_SHIFT = 24;
const INVISIBLE = 127;
const TRANSPARENCY_BITS = INVISIBLE << TRANSPARENCY_SHIFT;

/** As the file draws it. */
export const PLAIN = 0;

/**
 * @param {number | null} hex
 * @param {number} opacity
 */
export function styleOf(hex, opacity) {
  return (hex === null ? 0 : HAS_COLOR | hex) | (Math.round((1 - opacity) * INVISIBLE) << TRANSPARENCY_SHIFT);
}

/** @param {number} style */
export function isFaded(style) {
  return (style & TRANSPARENCY_BITS) !== 0;
}

/** Unpacks the attribute `partStyle` into `vPartColor`, whose alpha is the flag, and `vPartOpacity`. */
export const UNPACK_GLSL = `
  float partTopByte = round(partStyle.a * 255.0);
  vPartColor = vec4(partStyle.bgr, step(${INVISIBLE + 1}.0, partTopByte));
  vPartOpacity = 1.0 - mod(partTopByte, ${INVISIBLE + 1}.0) / ${INVISIBLE}.0;`;
